// Packs, unpacks and combines. One thread alone updates each word of the target, in the order of
// its moves, so nothing is atomic and the bits never vary.
//
// A *lane* is one word of one item, and an item is a move or a group of moves with one destination.
// The constants and `Job` are those of src/moves/launch.rs.

constexpr u32 THREADS = 256;
constexpr u32 LOADS = 4; // What a thread has in flight, to cover the latency of memory.
constexpr u32 HUB_LANES = 8;

struct Job {
    const char* source;
    char* target;
    char* fetched; // May be null.
    u64 unit;      // Bytes an index.
    Divisor by_width;
    u32 width; // Words an item.
    u32 first; // The first move, or group.
    u32 lanes;
    u32 grain;         // Consecutive moves that count as one item, for wider words.
    const u32* starts; // Group g has the entries starts[g] .. starts[g + 1].
    Places from;       // By move, or by entry.
    Places to;         // By move, or by group.
    Places moves;      // By entry.
};

template <class T>
struct Lane {
    u32 item, word;

    static DEVICE Lane of(const Job& job, u32 lane) {
        const u32 nth = job.by_width.quotient(lane);
        return {job.first + nth * job.grain, lane - nth * job.width};
    }

    DEVICE T source(const Job& job, u32 index) const {
        return reinterpret_cast<const T*>(job.source + index * job.unit)[word];
    }

    DEVICE T& target(const Job& job, u32 index) const {
        return reinterpret_cast<T*>(job.target + index * job.unit)[word];
    }

    DEVICE T& fetched(const Job& job, u32 move) const {
        return reinterpret_cast<T*>(job.fetched + move * job.unit)[word];
    }
};

// Moves whose destinations all differ.
template <class T, class Op>
DEVICE void move_each(const Job& job) {
    const u32 base = blockIdx.x * (THREADS * LOADS) + threadIdx.x;
    if (job.fetched || base + (LOADS - 1) * THREADS >= job.lanes) {
#pragma unroll 1
        for (u32 nth = base; nth < job.lanes && nth < base + LOADS * THREADS; nth += THREADS) {
            const auto lane = Lane<T>::of(job, nth);
            T& target = lane.target(job, job.to.at(lane.item));
            const T old = target;
            target = Op::apply(old, lane.source(job, job.from.at(lane.item)));
            if (job.fetched) lane.fetched(job, lane.item) = old;
        }
        return;
    }

    // All loads come first, because the compiler may not lift one above a store.
    Lane<T> lanes[LOADS];
    u32 moves[LOADS], from[LOADS], to[LOADS];
    T values[LOADS];
#pragma unroll
    for (u32 i = 0; i < LOADS; ++i) {
        lanes[i] = Lane<T>::of(job, base + i * THREADS);
        moves[i] = lanes[i].item;
    }
    job.from.at(moves, from);
    job.to.at(moves, to);
#pragma unroll
    for (u32 i = 0; i < LOADS; ++i) {
        values[i] = Op::apply(lanes[i].target(job, to[i]), lanes[i].source(job, from[i]));
    }
#pragma unroll
    for (u32 i = 0; i < LOADS; ++i) lanes[i].target(job, to[i]) = values[i];
}

// Short groups, a thread to a lane.
template <class T, class Op>
DEVICE void move_groups(const Job& job) {
    const u32 thread = blockIdx.x * THREADS + threadIdx.x;
    if (thread >= job.lanes) return;
    const auto lane = Lane<T>::of(job, thread);
    const u32 start = job.starts[lane.item], end = job.starts[lane.item + 1];
    T& target = lane.target(job, job.to.at(lane.item));
    const bool needs_all = Op::reads_destination || job.fetched;
    T value = needs_all ? target : T{};
#pragma unroll 1
    for (u32 entry = needs_all ? start : end - 1; entry < end; ++entry) {
        const T arriving = lane.source(job, job.from.at(entry));
        if (job.fetched) lane.fetched(job, job.moves.at(entry)) = value;
        value = Op::apply(value, arriving);
    }
    target = value;
}

// Long groups, the longest first. All threads of a block load a tile of HUB_LANES lanes, and then
// one thread a lane combines it in order.
template <class T, class Op>
DEVICE void move_hubs(const Job& job) {
    constexpr u32 SPAN = THREADS / HUB_LANES;
    constexpr u32 TILE = SPAN * LOADS;
    // 32 threads load 8 entries of 4 lanes, which fills whole sectors of memory whether it is a
    // group's sources that are adjacent, or those of neighbouring groups.
    constexpr u32 BURST = 8;
    __shared__ T tile[HUB_LANES][TILE + 1]; // One more, to put the rows in different banks.
    __shared__ u32 lengths[HUB_LANES];

    const u32 base = blockIdx.x * HUB_LANES;
    const u32 row = threadIdx.x / BURST % HUB_LANES;
    const u32 column = threadIdx.x % BURST + threadIdx.x / (BURST * HUB_LANES) * BURST;
    const auto loaded = Lane<T>::of(job, base + row);
    const bool loads = base + row < job.lanes;
    const u32 start = loads ? job.starts[loaded.item] : 0;
    const u32 length = loads ? job.starts[loaded.item + 1] - start : 0;
    if (column == 0) lengths[row] = length;

    // These share a warp, so that the serial part issues each instruction once.
    const bool combines = threadIdx.x < HUB_LANES && base + threadIdx.x < job.lanes;
    const auto combined = Lane<T>::of(job, base + threadIdx.x);
    T* const target = combines ? &combined.target(job, job.to.at(combined.item)) : nullptr;
    T value = combines ? *target : T{};
    __syncthreads();

    for (u64 done = 0; done < lengths[0]; done += TILE) {
        if (done + column < length) {
            // Past the group's end, its last entry is loaded again, and never combined.
            const u32 first = u32(done) + column, left = length - 1 - first;
            u32 entries[LOADS], from[LOADS];
            T arriving[LOADS];
#pragma unroll
            for (u32 i = 0; i < LOADS; ++i) entries[i] = start + first + min(i * SPAN, left);
            job.from.at(entries, from);
#pragma unroll
            for (u32 i = 0; i < LOADS; ++i) arriving[i] = loaded.source(job, from[i]);
#pragma unroll
            for (u32 i = 0; i < LOADS; ++i) tile[row][column + i * SPAN] = arriving[i];
        }
        __syncthreads();

        if (combines && done < lengths[threadIdx.x]) {
            const u64 left = lengths[threadIdx.x] - done;
            const u32 count = left < TILE ? u32(left) : TILE;
            T* const values = tile[threadIdx.x];
            if (job.fetched) {
#pragma unroll 1
                for (u32 i = 0; i < count; ++i) {
                    const T old = value;
                    value = Op::apply(old, values[i]);
                    values[i] = old;
                }
            } else {
#pragma unroll 4
                for (u32 i = 0; i < count; ++i) value = Op::apply(value, values[i]);
            }
        }
        __syncthreads();

        // A thread reads only the cells that it fills next, so no third barrier is needed.
#pragma unroll 1
        for (u32 cell = column; job.fetched && cell < TILE && done + cell < length; cell += SPAN) {
            loaded.fetched(job, job.moves.at(start + u32(done) + cell)) = tile[row][cell];
        }
    }
    if (combines) *target = value;
}

#define MOVE_KERNEL(form, name, Op, ...)                                                           \
    extern "C" __global__ void __launch_bounds__(THREADS) form##_##name(const Job job) {           \
        move_##form<__VA_ARGS__, Op>(job);                                                         \
    }

// The element type comes last, as it may hold a comma.
#define MOVE_KERNELS(name, Op, ...)                                                                \
    MOVE_KERNEL(each, name, Op, __VA_ARGS__)                                                       \
    MOVE_KERNEL(groups, name, Op, __VA_ARGS__)                                                     \
    MOVE_KERNEL(hubs, name, Op, __VA_ARGS__)

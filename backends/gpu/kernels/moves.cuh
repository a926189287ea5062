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
    const Job& job;
    u32 item, word;

    DEVICE Lane(const Job& of, u32 lane) : job(of) {
        const u32 nth = job.by_width.quotient(lane);
        item = job.first + nth * job.grain;
        word = lane - nth * job.width;
    }

    DEVICE const T* source(u32 k) const {
        return reinterpret_cast<const T*>(job.source + job.from.at(k) * job.unit) + word;
    }

    DEVICE T* target() const {
        return reinterpret_cast<T*>(job.target + job.to.at(item) * job.unit) + word;
    }

    DEVICE T* fetched(u32 move) const {
        return reinterpret_cast<T*>(job.fetched + move * job.unit) + word;
    }
};

// Moves whose destinations all differ.
template <class T, class Op>
DEVICE void move_each(const Job& job) {
    const u32 base = blockIdx.x * (THREADS * LOADS) + threadIdx.x;
    T* target[LOADS] = {};
    T arriving[LOADS] = {};
    T old[LOADS] = {};
    // All loads come first, because the compiler may not lift one above a store.
#pragma unroll
    for (u32 i = 0; i < LOADS; ++i) {
        if (base + i * THREADS >= job.lanes) break;
        const Lane<T> lane(job, base + i * THREADS);
        target[i] = lane.target();
        arriving[i] = *lane.source(lane.item);
        if (Op::reads_destination || job.fetched) old[i] = *target[i];
    }
#pragma unroll
    for (u32 i = 0; i < LOADS; ++i) {
        if (base + i * THREADS >= job.lanes) break;
        *target[i] = Op::apply(old[i], arriving[i]);
        if (job.fetched) {
            const Lane<T> lane(job, base + i * THREADS);
            *lane.fetched(lane.item) = old[i];
        }
    }
}

// Short groups, a thread to a lane.
template <class T, class Op>
DEVICE void move_groups(const Job& job) {
    const u32 thread = blockIdx.x * THREADS + threadIdx.x;
    if (thread >= job.lanes) return;
    const Lane<T> lane(job, thread);
    const u32 end = job.starts[lane.item + 1];
    T* const target = lane.target();
    if (!Op::reads_destination && !job.fetched) {
        *target = *lane.source(end - 1);
        return;
    }
    T value = *target;
    for (u32 entry = job.starts[lane.item]; entry < end; ++entry) {
        const T arriving = *lane.source(entry);
        if (job.fetched) *lane.fetched(job.moves.at(entry)) = value;
        value = Op::apply(value, arriving);
    }
    *target = value;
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
    const Lane<T> loaded(job, base + row);
    const bool loads = base + row < job.lanes;
    const u32 start = loads ? job.starts[loaded.item] : 0;
    const u32 length = loads ? job.starts[loaded.item + 1] - start : 0;
    if (column == 0) lengths[row] = length;

    // These share a warp, so that the serial part issues each instruction once.
    const bool combines = threadIdx.x < HUB_LANES && base + threadIdx.x < job.lanes;
    T* const target = combines ? Lane<T>(job, base + threadIdx.x).target() : nullptr;
    T value = combines ? *target : T{};
    __syncthreads();

    for (u64 done = 0; done < lengths[0]; done += TILE) {
        T arriving[LOADS] = {};
#pragma unroll
        for (u32 i = 0; i < LOADS; ++i) {
            const u64 nth = done + column + i * SPAN;
            if (nth < length) arriving[i] = *loaded.source(start + u32(nth));
        }
#pragma unroll
        for (u32 i = 0; i < LOADS; ++i) tile[row][column + i * SPAN] = arriving[i];
        __syncthreads();

        if (combines && done < lengths[threadIdx.x]) {
            const u64 left = lengths[threadIdx.x] - done;
            const u32 count = left < TILE ? u32(left) : TILE;
            T* const values = tile[threadIdx.x];
            if (job.fetched) {
                for (u32 i = 0; i < count; ++i) {
                    const T old = value;
                    value = Op::apply(old, values[i]);
                    values[i] = old;
                }
            } else {
#pragma unroll 8
                for (u32 i = 0; i < count; ++i) value = Op::apply(value, values[i]);
            }
        }
        __syncthreads();

        // A thread reads only the cells that it fills next, so no third barrier is needed.
#pragma unroll 1
        for (u32 cell = column; job.fetched && cell < TILE && done + cell < length; cell += SPAN) {
            *loaded.fetched(job.moves.at(start + u32(done) + cell)) = tile[row][cell];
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

// The kernels that `comm_core::backend::fft::stockham` describes and plans, in the precision
// `Real`.

using Value = Complex<Real>;

// A value of a work buffer, which one instruction can move.
struct alignas(2 * sizeof(Real)) Whole {
    Value value;
};

DEVICE Value operator+(Value a, Value b) { return {a.re + b.re, a.im + b.im}; }
DEVICE Value operator-(Value a, Value b) { return {a.re - b.re, a.im - b.im}; }
DEVICE Value operator*(Value a, Real b) { return {a.re * b, a.im * b}; }
DEVICE Value conjugate(Value a) { return {a.re, -a.im}; }
DEVICE Value times_i(Value a) { return {-a.im, a.re}; }

DEVICE Value operator*(Value a, Value b) {
    return {a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
}

template <class Work>
DEVICE void for_each_thread(u32 threads, Work work) {
    const u64 all = u64(gridDim.x) * blockDim.x;
    for (u64 t = u64(blockIdx.x) * blockDim.x + threadIdx.x; t < threads; t += all) {
        work(u32(t));
    }
}

enum Flag : u32 {
    FROM_REAL = 1,
    FROM_HALF = 2,
    CONJUGATE_FIRST = 4,
    WEIGH = 8,
    CONJUGATE_LAST = 16,
    TO_REAL = 32,
};

struct Weave {
    u32 threads, flags, width, rows, filled, len;
    u32 source_block, source_row, target_block, target_row;
};

DEVICE Value load(const Weave& job, const Real* source, u32 block, u32 row, u32 column) {
    const bool is_half = job.flags & FROM_HALF, is_mirrored = is_half && row > job.len / 2;
    const u32 stored = is_mirrored ? job.len - row : row;
    const u64 at = u64(block) * job.source_block + u64(stored) * job.source_row + column;
    if (job.flags & FROM_REAL) {
        return {source[at], 0};
    }
    if (is_half && (row == 0 || 2 * row == job.len)) {
        return {source[2 * at], 0};
    }
    const Value value = {source[2 * at], source[2 * at + 1]};
    return is_mirrored ? conjugate(value) : value;
}

extern "C" __global__ void fft_weave(Weave job, f64 factor, const Real* source,
                                     const Whole* weights, Real* target) {
    for_each_thread(job.threads, [&](u32 t) {
        const u32 line = t / job.width, column = t % job.width;
        const u32 block = line / job.rows, row = line % job.rows;
        Value value = {0, 0};
        if (row < job.filled) {
            value = load(job, source, block, row, column);
            value = job.flags & CONJUGATE_FIRST ? conjugate(value) : value;
            value = job.flags & WEIGH ? value * weights[row].value : value;
            value = (job.flags & CONJUGATE_LAST ? conjugate(value) : value) * Real(factor);
        }
        const u64 at = u64(block) * job.target_block + u64(row) * job.target_row + column;
        if (job.flags & TO_REAL) {
            target[at] = value.re;
        } else {
            target[2 * at] = value.re;
            target[2 * at + 1] = value.im;
        }
    });
}

// The DFT of `x`, in which e^(-2 pi i r / RADIX) is `roots[r * turn]`.
template <u32 RADIX>
DEVICE void small_dft(const Value (&x)[RADIX], Value (&y)[RADIX], const Whole* roots, u32 turn) {
    if constexpr (RADIX == 2) {
        y[0] = x[0] + x[1];
        y[1] = x[0] - x[1];
    } else if constexpr (RADIX == 4) {
        const Value even = x[0] - x[2], odd = times_i(x[1] - x[3]);
        y[0] = (x[0] + x[2]) + (x[1] + x[3]);
        y[1] = even - odd;
        y[2] = (x[0] + x[2]) - (x[1] + x[3]);
        y[3] = even + odd;
    } else {
        // Results k and RADIX - k share their products.
        y[0] = x[0];
        for (u32 k = 1; k <= RADIX / 2; k++) {
            Value even = x[0], odd = {0, 0};
            for (u32 r = 1; r <= RADIX / 2; r++) {
                const Value root = roots[r * k % RADIX * turn].value;
                even = even + (x[r] + x[RADIX - r]) * root.re;
                odd = odd + (x[r] - x[RADIX - r]) * root.im;
            }
            y[0] = y[0] + (x[k] + x[RADIX - k]);
            y[k] = even + times_i(odd);
            y[RADIX - k] = even - times_i(odd);
        }
    }
}

struct Butterfly {
    u32 threads, part, stride, root_step, root_turn, unused[5];
};

template <u32 RADIX>
DEVICE void butterfly(const Butterfly& job, const Whole* source, const Whole* roots,
                      Whole* target) {
    for_each_thread(job.threads, [&](u32 t) {
        const u32 u = t % job.part, first = (t - u) * RADIX;
        const u32 p = u / job.stride, q = u % job.stride;
        Value x[RADIX], y[RADIX];
        for (u32 r = 0; r < RADIX; r++) {
            x[r] = source[first + r * job.part + u].value;
        }
        small_dft<RADIX>(x, y, roots, job.root_turn);
        for (u32 k = 0; k < RADIX; k++) {
            const Value value = k == 0 ? y[0] : y[k] * roots[p * k * job.root_step].value;
            target[first + (p * RADIX + k) * job.stride + q] = {value};
        }
    });
}

#define BUTTERFLY(radix)                                                                           \
    extern "C" __global__ void fft_butterfly_##radix(Butterfly job, f64, const Whole* source,      \
                                                     const Whole* roots, Whole* target) {          \
        butterfly<radix>(job, source, roots, target);                                              \
    }

BUTTERFLY(2)
BUTTERFLY(3)
BUTTERFLY(4)
BUTTERFLY(5)
BUTTERFLY(7)

struct Pointwise {
    u32 threads, conjugate, unused[8];
};

extern "C" __global__ void fft_scale(Pointwise job, f64 factor, Real* x) {
    for_each_thread(job.threads, [&](u32 t) { x[t] *= Real(factor); });
}

extern "C" __global__ void fft_multiply(Pointwise job, f64, Value* x, const Value* y) {
    for_each_thread(job.threads,
                    [&](u32 t) { x[t] = x[t] * (job.conjugate ? conjugate(y[t]) : y[t]); });
}

// The part of CUDA and HIP that the emulation knows, as plain C++. There is no dynamic shared
// memory, and no warp: its size differs between vendors anyway.

#include <math.h>
#include <stddef.h>

#define __global__ EMULATED_KERNEL
#define __device__
#define __host__
#define __constant__
#define __forceinline__ inline
#define __launch_bounds__(...)
#define __align__(bytes) alignas(bytes)
// One block runs at a time.
#define __shared__ static

struct dim3 {
    unsigned x, y, z;
};

#pragma GCC visibility push(hidden)
extern dim3 threadIdx, blockIdx, blockDim, gridDim;
void __syncthreads();
#pragma GCC visibility pop

inline void __threadfence() {}

namespace emulated {

template <class To, class From>
To bits(From from) {
    return __builtin_bit_cast(To, from);
}

template <class T>
struct Same {
    using Type = T;
};

} // namespace emulated

inline long long __double_as_longlong(double x) { return emulated::bits<long long>(x); }
inline double __longlong_as_double(long long x) { return emulated::bits<double>(x); }
inline int __float_as_int(float x) { return emulated::bits<int>(x); }
inline float __int_as_float(int x) { return emulated::bits<float>(x); }
inline unsigned __float_as_uint(float x) { return emulated::bits<unsigned>(x); }
inline float __uint_as_float(unsigned x) { return emulated::bits<float>(x); }
inline int __clz(int x) { return x ? __builtin_clz(x) : 32; }
inline int __clzll(long long x) { return x ? __builtin_clzll(x) : 64; }
inline int __popc(unsigned x) { return __builtin_popcount(x); }
inline int __popcll(unsigned long long x) { return __builtin_popcountll(x); }

inline unsigned long long __umul64hi(unsigned long long a, unsigned long long b) {
    return static_cast<unsigned __int128>(a) * b >> 64;
}

inline float sqrt(float x) { return sqrtf(x); }
inline float fabs(float x) { return fabsf(x); }
inline float fma(float a, float b, float c) { return fmaf(a, b, c); }
inline float min(float a, float b) { return fminf(a, b); }
inline float max(float a, float b) { return fmaxf(a, b); }
inline double min(double a, double b) { return fmin(a, b); }
inline double max(double a, double b) { return fmax(a, b); }

template <class T>
T min(T a, T b) {
    return b < a ? b : a;
}

template <class T>
T max(T a, T b) {
    return b > a ? b : a;
}

// Threads switch only at barriers, so every update is atomic.
#define EMULATED_ATOMIC(name, result)                                                              \
    template <class T>                                                                             \
    T name(T* address, typename emulated::Same<T>::Type b) {                                       \
        const T a = *address;                                                                      \
        *address = result;                                                                         \
        return a;                                                                                  \
    }

EMULATED_ATOMIC(atomicAdd, (a + b))
EMULATED_ATOMIC(atomicMin, min(a, b))
EMULATED_ATOMIC(atomicMax, max(a, b))
EMULATED_ATOMIC(atomicAnd, (a & b))
EMULATED_ATOMIC(atomicOr, (a | b))
EMULATED_ATOMIC(atomicExch, b)

namespace emulated {

// What a module exports for each kernel; `Entry` in src/kernel.rs.
struct Entry {
    void (*call)(const char* arguments);
    size_t count;
    size_t sizes[64];
};

// Arguments lie one after another, each at a multiple of 8 bytes.
template <class T>
__attribute__((no_sanitize("address", "undefined"))) T next_argument(const char*& arguments) {
    T value;
    __builtin_memcpy(static_cast<void*>(&value), arguments, sizeof value);
    arguments += (sizeof value + 7) / 8 * 8;
    return value;
}

template <auto kernel, class... Parameters>
constexpr Entry entry(void (*)(Parameters...)) {
    // Braces evaluate from left to right, which a call need not.
    struct Call {
        explicit Call(Parameters... values) { kernel(values...); }
    };
    const auto call = []([[maybe_unused]] const char* arguments) {
        Call{next_argument<Parameters>(arguments)...};
    };
    return {call, sizeof...(Parameters), {sizeof(Parameters)...}};
}

} // namespace emulated

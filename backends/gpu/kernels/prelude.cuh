// What every program starts with. Run-time compilers have no standard headers, so the files of a
// program are joined rather than included.

#define DEVICE __device__ __forceinline__

using i8 = signed char;
using i16 = short;
using i32 = int;
using i64 = long long;
using u8 = unsigned char;
using u16 = unsigned short;
using u32 = unsigned int;
using u64 = unsigned long long;
using f32 = float;
using f64 = double;

template <class Real>
struct Complex {
    Real re, im;
};

// Divides by multiplying, since a GPU has no instruction for it.
struct Divisor {
    u64 reciprocal; // 2^64 / divisor, rounded up; 0 stands for a divisor of 1.

    DEVICE u32 quotient(u32 n) const {
        const u64 low = (reciprocal & 0xffffffffu) * n;
        return reciprocal == 0 ? n : u32(((reciprocal >> 32) * n + (low >> 32)) >> 32);
    }
};

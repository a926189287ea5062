// The ops, bit for bit as the host has them. `a` is the destination, and `b` arrives.

struct alignas(16) u128 {
    u64 low, high;
};

template <class Value, class Location>
struct Loc {
    Value value;
    Location location;
};

// Its padding is a field, so that it travels with the winner.
template <class Value>
struct PaddedLoc {
    Value value;
    i32 location, padding;
};

// Integers get here unsigned. These keep the narrow ones from becoming a signed `int`.
DEVICE u32 promoted(u8 a) { return a; }
DEVICE u32 promoted(u16 a) { return a; }
template <class T>
DEVICE T promoted(T a) {
    return a;
}

template <class Real>
DEVICE Complex<Real> operator+(Complex<Real> a, Complex<Real> b) {
    return {a.re + b.re, a.im + b.im};
}

template <class Real>
DEVICE Complex<Real> operator*(Complex<Real> a, Complex<Real> b) {
    return {a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
}

template <class T>
DEVICE bool is_nan(T a) {
    return !(a <= a);
}

template <class Pair>
DEVICE Pair winner(Pair a, Pair b, bool b_is_better) {
    if (a.value == b.value || (is_nan(a.value) && is_nan(b.value))) {
        if (b.location < a.location) a.location = b.location;
        return a;
    }
    return b_is_better || is_nan(b.value) ? b : a;
}

struct Replace {
    static constexpr bool reads_destination = false;

    template <class T>
    static DEVICE T apply(T, T b) {
        return b;
    }
};

#define OP(Name, result)                                                                           \
    struct Name {                                                                                  \
        static constexpr bool reads_destination = true;                                            \
                                                                                                   \
        template <class T>                                                                         \
        static DEVICE T apply(T a, T b) {                                                          \
            return T(result);                                                                      \
        }                                                                                          \
    }

OP(Sum, (a + b));
OP(Prod, (promoted(a) * promoted(b)));
OP(Min, (b < a || is_nan(b) ? b : a));
OP(Max, (b > a || is_nan(b) ? b : a));
OP(LogicalAnd, (a != 0 && b != 0));
OP(LogicalOr, (a != 0 || b != 0));
OP(LogicalXor, ((a != 0) != (b != 0)));
OP(BitAnd, (a & b));
OP(BitOr, (a | b));
OP(BitXor, (a ^ b));
OP(MinLoc, winner(a, b, b.value < a.value));
OP(MaxLoc, winner(a, b, b.value > a.value));

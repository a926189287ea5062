// The arithmetic of f64, on 32-bit words. It needs no optional feature, and no driver can fuse it,
// reorder it or flush its subnormals, so it gives the host's bits.

// The low word, then the high one.
alias Wide = vec2u;

fn is_zero(a: Wide) -> bool {
    return (a.x | a.y) == 0u;
}

fn is_less(a: Wide, b: Wide) -> bool {
    return a.y < b.y || (a.y == b.y && a.x < b.x);
}

fn plus(a: Wide, b: Wide) -> Wide {
    let low = a.x + b.x;
    return Wide(low, a.y + b.y + u32(low < a.x));
}

fn negated(a: Wide) -> Wide {
    return plus(~a, Wide(1u, 0u));
}

// Shifts may be by any number of bits.
fn left(a: Wide, by: u32) -> Wide {
    let bits = by % 32u;
    let near = Wide(a.x << bits, (a.y << bits) | ((a.x >> 1u) >> (31u - bits)));
    return select(select(near, Wide(0u, near.x), by >= 32u), Wide(), by >= 64u);
}

fn right(a: Wide, by: u32) -> Wide {
    let bits = by % 32u;
    let near = Wide((a.x >> bits) | ((a.y << 1u) << (31u - bits)), a.y >> bits);
    return select(select(near, Wide(near.y, 0u), by >= 32u), Wide(), by >= 64u);
}

// Sets the last bit if any that falls off is set.
fn right_sticky(a: Wide, by: u32) -> Wide {
    let kept = right(a, by);
    return kept | Wide(u32(any(left(kept, by) != a)), 0u);
}

fn leading_zeros(a: Wide) -> u32 {
    return select(countLeadingZeros(a.y), 32u + countLeadingZeros(a.x), a.y == 0u);
}

fn times(a: u32, b: u32) -> Wide {
    let parts = vec4u(a & 0xffffu, a >> 16u, b & 0xffffu, b >> 16u);
    let outer = Wide(parts.x * parts.z, parts.y * parts.w);
    let inner = plus(Wide(parts.x * parts.w, 0u), Wide(parts.y * parts.z, 0u));
    return plus(outer, left(inner, 16u));
}

const FINITE = 0u;
const INFINITE = 1u;
const NAN = 2u;

// The exponent of the last bit of an f64, and one that no result reaches.
const SUBNORMAL = -1074;
const UNBOUNDED = -9999;

// If finite, it is significand * 2^exponent, and the significand is 0 or has exactly 53 bits.
struct Number {
    significand: Wide,
    exponent: i32,
    negative: bool,
    kind: u32,
}

// The significand may be as large as 2^53.
fn normal(significand: Wide, exponent: i32, negative: bool) -> Number {
    let zeros = leading_zeros(significand);
    let moved = right(left(significand, zeros), 11u);
    return Number(moved, exponent + 11 - i32(zeros), negative, FINITE);
}

fn number_of_f64(bits: Wide) -> Number {
    let biased = (bits.y >> 20u) & 0x7ffu;
    let fraction = Wide(bits.x, bits.y & 0xfffffu);
    let significand = fraction | Wide(0u, u32(biased != 0u) << 20u);
    var number = normal(significand, i32(max(biased, 1u)) - 1075, bits.y >= 0x80000000u);
    number.kind = select(FINITE, select(NAN, INFINITE, is_zero(fraction)), biased == 0x7ffu);
    return number;
}

fn number_of_f32(bits: u32) -> Number {
    let biased = (bits >> 23u) & 0xffu;
    let fraction = bits & 0x7fffffu;
    let significand = Wide(fraction | (u32(biased != 0u) << 23u), 0u);
    var number = normal(significand, i32(max(biased, 1u)) - 150, bits >= 0x80000000u);
    number.kind = select(FINITE, select(NAN, INFINITE, fraction == 0u), biased == 0xffu);
    return number;
}

// The bits of the absolute value of an f64 that is not a NaN.
fn magnitude_bits(a: Number) -> Wide {
    if a.kind != FINITE {
        return Wide(0u, 0x7ff00000u);
    }
    if a.exponent < SUBNORMAL || is_zero(a.significand) {
        return right(a.significand, u32(SUBNORMAL - a.exponent));
    }
    return plus(a.significand, Wide(0u, u32(a.exponent - SUBNORMAL) << 20u));
}

// Rounds value * 2^exponent to 53 bits, none below 2^least. If that is SUBNORMAL, it can overflow.
// The value is 0 or has 53 bits or more; if its last bit is sticky, 55 or more.
fn rounded(value: Wide, exponent: i32, negative: bool, least: i32) -> Number {
    // Two bits are kept below the last: the half, and whether anything follows it.
    let zeros = leading_zeros(value);
    let last = max(exponent + 11 - i32(zeros), least);
    let quarters = right_sticky(left(value, zeros), u32(last - 2 - exponent) + zeros);
    let is_odd = (quarters.x >> 2u) & 1u;
    var number = normal(right(plus(quarters, Wide(1u + is_odd, 0u)), 2u), last, negative);
    let overflows = least == SUBNORMAL && number.exponent > 971 && !is_zero(value);
    number.kind = select(FINITE, INFINITE, overflows);
    return number;
}

fn product(a: Number, b: Number, least: i32) -> Number {
    let x = left(a.significand, 11u);
    let y = left(b.significand, 11u);
    let lows = times(x.x, y.x);
    let first = plus(times(x.y, y.x), Wide(lows.y, 0u));
    let second = plus(times(x.x, y.y), Wide(first.x, 0u));
    let high = plus(plus(times(x.y, y.y), Wide(first.y, 0u)), Wide(second.y, 0u));
    let sticky = Wide(u32((lows.x | second.x) != 0u), 0u);
    let exponent = a.exponent + b.exponent + 42;
    var number = rounded(high | sticky, exponent, a.negative != b.negative, least);
    let kind = max(a.kind, b.kind);
    if kind != FINITE {
        number.kind = select(kind, NAN, is_zero(x) || is_zero(y));
    }
    return number;
}

// Of two finite numbers that are not negative.
fn sum_of_positives(a: Number, b: Number) -> Number {
    let zero = vec2(is_zero(a.significand), is_zero(b.significand));
    let counted = select(vec2i(a.exponent, b.exponent), vec2i(UNBOUNDED), zero);
    let top = max(counted.x, counted.y);
    let x = right_sticky(left(a.significand, 10u), u32(top - counted.x));
    let y = right_sticky(left(b.significand, 10u), u32(top - counted.y));
    return rounded(plus(x, y), top - 10, false, UNBOUNDED);
}

// Of a finite number, a bit at a time.
fn square_root(a: Number) -> Number {
    let shift = 10 + (a.exponent & 1);
    var unread = left(a.significand, u32(shift));
    var root = Wide();
    var rest = Wide();
    for (var bit = 0; bit < 56; bit++) {
        rest = left(rest, 2u) | Wide(unread.y >> 30u, 0u);
        unread = left(unread, 2u);
        let trial = left(root, 2u) | Wide(1u, 0u);
        let fits = !is_less(rest, trial);
        rest = select(rest, plus(rest, negated(trial)), fits);
        root = left(root, 1u) | Wide(u32(fits), 0u);
    }
    let sticky = Wide(u32(!is_zero(rest)), 0u);
    return rounded(root | sticky, (a.exponent - shift) / 2 - 24, false, UNBOUNDED);
}

fn modulus(re: Number, im: Number) -> Number {
    let square = sum_of_positives(product(re, re, UNBOUNDED), product(im, im, UNBOUNDED));
    let root = square_root(square);
    var number = rounded(root.significand, root.exponent, false, SUBNORMAL);
    number.kind = max(number.kind, max(re.kind, im.kind));
    return number;
}

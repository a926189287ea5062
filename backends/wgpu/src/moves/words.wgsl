// Integer arithmetic and all comparisons, on the words of a value, the lowest first. Words that a
// value does not fill are 0 when it is loaded, and ignored when it is stored.

alias Value = vec4u;

const SIGN = 0x80000000u;

fn add(a: Value, b: Value) -> Value {
    let low = a.x + b.x;
    return Value(low, a.y + b.y + u32(low < a.x), 0u, 0u);
}

fn multiply(a: Value, b: Value) -> Value {
    let x = vec2u(a.x & 0xffffu, a.x >> 16u);
    let y = vec2u(b.x & 0xffffu, b.x >> 16u);
    let middle = x.y * y.x + ((x.x * y.x) >> 16u);
    let carry = (x.x * y.y + (middle & 0xffffu)) >> 16u;
    let high = x.y * y.y + (middle >> 16u) + carry;
    return Value(a.x * b.x, high + a.x * b.y + a.y * b.x, 0u, 0u);
}

fn truth(value: Value) -> bool {
    return (value.x | value.y) != 0u;
}

fn flag(holds: bool) -> Value {
    return Value(u32(holds), 0u, 0u, 0u);
}

fn below(a: vec2u, b: vec2u) -> bool {
    return a.y < b.y || (a.y == b.y && a.x < b.x);
}

// The number that a value or a pair starts with, shifted to the top of 64 bits.
fn number(value: Value) -> vec2u {
    let narrow = vec2u(0u, value.x << (32u - 8u * min(NUMBER_BYTES, 4u)));
    return select(narrow, value.xy, NUMBER_BYTES == 8u);
}

fn is_nan(value: Value) -> bool {
    let infinity = vec2u(0u, select(0x7f800000u, 0x7ff00000u, NUMBER_BYTES == 8u));
    return REAL && below(infinity, number(value) & vec2u(~0u, ~SIGN));
}

// An unsigned integer that is ordered as the number is. Both zeros have the same one.
fn key(value: Value) -> vec2u {
    let bits = number(value);
    if !REAL {
        return bits ^ vec2u(0u, select(0u, SIGN, SIGNED));
    }
    return select(bits | vec2u(0u, SIGN), ~bits, below(vec2u(0u, SIGN), bits));
}

// Whether `a` is strictly the better: a NaN, or else the smaller or the `larger`.
fn beats(a: Value, b: Value, larger: bool) -> bool {
    let ordered = select(below(key(a), key(b)), below(key(b), key(a)), larger);
    return !is_nan(b) && (is_nan(a) || ordered);
}

fn extreme(a: Value, b: Value, larger: bool) -> Value {
    return select(a, b, is_nan(b) || beats(b, a, larger));
}

// `LOCATION` has all bits set in the words that hold a pair's location.
fn extreme_pair(a: Value, b: Value, larger: bool) -> Value {
    if beats(b, a, larger) {
        return b;
    }
    if beats(a, b, larger) || !below(location_key(b), location_key(a)) {
        return a;
    }
    return (a & ~LOCATION) | (b & LOCATION);
}

fn location_key(pair: Value) -> vec2u {
    let words = pair & LOCATION;
    return select(vec2u(0u, words.y | words.z), words.zw, LOCATION.w != 0u) ^ vec2u(0u, SIGN);
}

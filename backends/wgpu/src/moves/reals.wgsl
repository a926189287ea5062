// Floating-point arithmetic. A real number is the first part of a complex one.

alias Value = vec2<Word>;

// The result of an operation, behind a choice that the compiler cannot see through, so that it
// neither fuses that operation with the next nor reorders them.
fn rounded(result: Word) -> Word {
    return select(Word(), result, job.zero == 0u);
}

fn add(a: Value, b: Value) -> Value {
    return Value(rounded(a.x + b.x), 0);
}

fn multiply(a: Value, b: Value) -> Value {
    return Value(rounded(a.x * b.x), 0);
}

fn multiply_complex(a: Value, b: Value) -> Value {
    let re = rounded(a.x * b.x) - rounded(a.y * b.y);
    let im = rounded(a.x * b.y) + rounded(a.y * b.x);
    return Value(rounded(re), rounded(im));
}

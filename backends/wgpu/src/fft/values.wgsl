// Complex arithmetic in the precision `Real`, and the numbering of invocations.

alias Value = vec2<Real>;

fn times(a: Value, b: Value) -> Value {
    return Value(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x);
}

fn conjugate_if(a: Value, condition: bool) -> Value {
    return Value(a.x, select(a.y, -a.y, condition));
}

struct Invocation {
    @builtin(workgroup_id) group: vec3<u32>,
    @builtin(num_workgroups) groups: vec3<u32>,
    @builtin(local_invocation_index) local: u32,
}

fn number(at: Invocation) -> u32 {
    return (at.group.y * at.groups.x + at.group.x) * WORKGROUP + at.local;
}

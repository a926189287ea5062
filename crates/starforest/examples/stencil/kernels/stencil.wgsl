const GROUP = 256u;

@group(0) @binding(0) var<storage, read_write> x: array<f32>;
@group(0) @binding(1) var<storage, read> y: array<f32>;
@group(0) @binding(2) var<storage, read_write> sums: array<f32>;

var<workgroup> squares: array<f32, GROUP>;

@compute @workgroup_size(GROUP)
fn stencil(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    let i = group.x * GROUP + lane;
    squares[lane] = 0.0;
    if i < arrayLength(&x) {
        x[i] += (y[i] + y[i + 2]) * 0.5;
        squares[lane] = y[i + 1] * y[i + 1];
    }
    // A fixed tree, so that the sum has the same bits on every run.
    for (var span = GROUP / 2; span > 0; span /= 2) {
        workgroupBarrier();
        if lane < span {
            squares[lane] += squares[lane + span];
        }
    }
    if lane == 0 {
        sums[group.x] = squares[0];
    }
}

constexpr unsigned GROUP = 256;

extern "C" __global__ void stencil(float* x, const float* y, float* sums, size_t n) {
    __shared__ float squares[GROUP];
    const unsigned lane = threadIdx.x;
    const size_t i = size_t(blockIdx.x) * GROUP + lane;
    squares[lane] = 0;
    if (i < n) {
        x[i] += (y[i] + y[i + 2]) / 2;
        squares[lane] = y[i + 1] * y[i + 1];
    }
    // A fixed tree, so that the sum has the same bits on every run.
    for (unsigned half = GROUP / 2; half > 0; half /= 2) {
        __syncthreads();
        if (lane < half) {
            squares[lane] += squares[lane + half];
        }
    }
    if (lane == 0) {
        sums[blockIdx.x] = squares[0];
    }
}

// Sums leaves into roots in no fixed order. A null list stands for 0, 1, 2, ...

#define ADD(block)                                                                                 \
    extern "C" __global__ void add_##block(                                                        \
        const double *__restrict__ leaves, double *roots, const unsigned *__restrict__ leaf_of,    \
        const unsigned *__restrict__ root_of, unsigned values) {                                   \
        const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;                                  \
        if (i >= values)                                                                           \
            return;                                                                                \
        const unsigned edge = i / block, k = i % block;                                            \
        const size_t leaf = leaf_of ? leaf_of[edge] : edge, root = root_of ? root_of[edge] : edge; \
        atomicAdd(&roots[root * block + k], leaves[leaf * block + k]);                             \
    }

ADD(1)
ADD(3)
ADD(5)

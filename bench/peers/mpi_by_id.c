// A hand-written gather in ID order: Gatherv into a kept buffer, then a permutation that was worked
// out once. It reads at random and writes in order, which is the faster way round.

#include <stdint.h>
#include <string.h>

#include "peer.h"

enum { BLOCK = 3 };

typedef struct {
    int rank, count, total;
    int *counts, *starts; // In doubles.
    uint32_t *source;     // Where each ID's values lie in the buffer.
    double *buffer;
} Gather;

// The IDs of all ranks are 0 to total - 1.
Gather *by_id_create(const uint64_t *ids, int count) {
    Gather *gather = allocate(1, sizeof *gather);
    int size;
    MPI_Comm_rank(MPI_COMM_WORLD, &gather->rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    gather->count = count;
    gather->counts = allocate(size, sizeof(int));
    gather->starts = allocate(size, sizeof(int));
    MPI_Gather(&count, 1, MPI_INT, gather->counts, 1, MPI_INT, 0, MPI_COMM_WORLD);
    for (int rank = 0; rank < size; rank++) {
        gather->starts[rank] = gather->total;
        gather->total += gather->counts[rank];
    }
    uint64_t *all = allocate(gather->total, sizeof *all);
    MPI_Gatherv(ids, count, MPI_UINT64_T, all, gather->counts, gather->starts, MPI_UINT64_T, 0,
                MPI_COMM_WORLD);
    gather->source = allocate(gather->total, sizeof(uint32_t));
    for (int i = 0; i < gather->total; i++)
        gather->source[all[i]] = i;
    free(all);
    for (int rank = 0; rank < size; rank++) {
        gather->counts[rank] *= BLOCK;
        gather->starts[rank] *= BLOCK;
    }
    gather->buffer = allocate((size_t)gather->total * BLOCK, sizeof(double));
    return gather;
}

void by_id_destroy(Gather *gather) {
    free(gather->counts);
    free(gather->starts);
    free(gather->source);
    free(gather->buffer);
    free(gather);
}

void by_id_gather(Gather *gather, const double *items, double *restrict ordered) {
    MPI_Gatherv(items, gather->count * BLOCK, MPI_DOUBLE, gather->buffer, gather->counts,
                gather->starts, MPI_DOUBLE, 0, MPI_COMM_WORLD);
    const double *restrict buffer = gather->buffer;
    const uint32_t *source = gather->source;
    const size_t total = gather->total;
    for (size_t i = 0; i < total; i++)
        memcpy(ordered + i * BLOCK, buffer + (size_t)source[i] * BLOCK, BLOCK * sizeof(double));
}

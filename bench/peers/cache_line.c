// The floor of the smallest exchanges: one cache line's trip from one rank's core to the other's.

#include <stdatomic.h>
#include <stdint.h>

#include "peer.h"

enum { ALIGNMENT = 128 };

typedef struct {
    MPI_Win window;
    _Atomic uint64_t *trips_made;
    uint64_t trip;
    uint64_t rank;
} Line;

Line *line_create(void) {
    Line *line = allocate(1, sizeof *line);
    int rank, unit;
    MPI_Aint size;
    char *base;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Win_allocate_shared(rank == 0 ? 2 * ALIGNMENT : 0, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &base,
                            &line->window);
    MPI_Win_shared_query(line->window, 0, &size, &unit, &base);
    line->trips_made = (_Atomic uint64_t *)(base + -(uintptr_t)base % ALIGNMENT);
    line->rank = rank;
    if (rank == 0)
        atomic_store(line->trips_made, 0);
    MPI_Barrier(MPI_COMM_WORLD);
    return line;
}

void line_destroy(Line *line) {
    MPI_Win_free(&line->window);
    free(line);
}

// The ranks take turns to write, each once it has seen the other's last write.
void line_trip(Line *line) {
    const uint64_t trip = line->trip++;
    if (trip % 2 == line->rank)
        atomic_store_explicit(line->trips_made, trip + 1, memory_order_release);
    else
        while (atomic_load_explicit(line->trips_made, memory_order_acquire) <= trip) {
        }
}

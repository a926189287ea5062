// What all peers share. Each .c file here becomes a library that the benchmark loads after MPI has
// started, linked with PETSc or FFTW if it includes them. Peers run on MPI_COMM_WORLD.

#pragma once

#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

// Zeroed memory, or the end of the job.
static inline void *allocate(size_t count, size_t size) {
    void *memory = calloc(count ? count : 1, size);
    if (!memory) {
        fprintf(stderr, "a peer cannot allocate %zu items of %zu bytes\n", count, size);
        MPI_Abort(MPI_COMM_WORLD, 1);
        abort();
    }
    return memory;
}

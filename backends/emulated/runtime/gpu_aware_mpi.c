// Preloaded, this makes any MPI take the emulated driver's pointers, as a GPU-aware one takes
// CUDA's. Like such an MPI, it knows nothing of streams, so a missing wait gives a wrong result.

#include <mpi.h>
#include <stdint.h>

// `TAG` in src/memory.rs.
static void* reachable(const void* pointer) {
    const uintptr_t address = (uintptr_t)pointer, tag = 0xD1CE;
    return (void*)(address >> 48 == tag ? address ^ tag << 48 : address);
}

int MPIX_Query_emulated_support(void) { return 1; }

int MPI_Isend(const void* from, int count, MPI_Datatype type, int peer, int tag, MPI_Comm comm,
              MPI_Request* request) {
    return PMPI_Isend(reachable(from), count, type, peer, tag, comm, request);
}

int MPI_Irecv(void* to, int count, MPI_Datatype type, int peer, int tag, MPI_Comm comm,
              MPI_Request* request) {
    return PMPI_Irecv(reachable(to), count, type, peer, tag, comm, request);
}

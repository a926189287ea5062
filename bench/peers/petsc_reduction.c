// (r,u), (w,u) and the 2-norm of r, as PETSc's own pipelined solvers take them.

#include <petscvec.h>

#include "petsc_peer.h"

typedef struct {
    Vec r, u, w;
} Vectors;

// Copies of the arrays, in PETSc's own aligned memory.
Vectors *peer_create(int n, const double *r, const double *u, const double *w) {
    start_petsc();
    Vectors *vectors = allocate(1, sizeof *vectors);
    Vec *const copies[] = {&vectors->r, &vectors->u, &vectors->w};
    const double *const arrays[] = {r, u, w};
    for (int k = 0; k < 3; k++) {
        PetscScalar *values;
        CHECK(VecCreateMPI(PETSC_COMM_WORLD, n, PETSC_DETERMINE, copies[k]));
        CHECK(VecGetArrayWrite(*copies[k], &values));
        CHECK(PetscArraycpy(values, arrays[k], n));
        CHECK(VecRestoreArrayWrite(*copies[k], &values));
    }
    return vectors;
}

void peer_destroy(Vectors *vectors) {
    CHECK(VecDestroy(&vectors->r));
    CHECK(VecDestroy(&vectors->u));
    CHECK(VecDestroy(&vectors->w));
    free(vectors);
}

void peer_reduce(Vectors *v, double results[3]) {
    CHECK(VecDotBegin(v->r, v->u, &results[0]));
    CHECK(VecDotBegin(v->w, v->u, &results[1]));
    CHECK(VecNormBegin(v->r, NORM_2, &results[2]));
    CHECK(PetscCommSplitReductionBegin(PetscObjectComm((PetscObject)v->r)));
    CHECK(VecDotEnd(v->r, v->u, &results[0]));
    CHECK(VecDotEnd(v->w, v->u, &results[1]));
    CHECK(VecNormEnd(v->r, NORM_2, &results[2]));
}

// What the PETSc peers share.

#pragma once

#include <petscsys.h>

#include "peer.h"

#define CHECK(call) PetscCallAbort(MPI_COMM_WORLD, call)

// Call before anything else of PETSc's. It is never finalised, since the next suite may need it.
static inline void start_petsc(void) {
    if (!PetscInitializeCalled) {
        CHECK(PetscOptionsSetValue(NULL, "-no_signal_handler", NULL));
        CHECK(PetscInitializeNoArguments());
    }
}

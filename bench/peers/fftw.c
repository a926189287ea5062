// FFTW-MPI on a cube of complex doubles: FFTW_MEASURE, transposed output, its own aligned arrays,
// and whichever of in place and out of place proves the faster.

#include <fftw3-mpi.h>

#include "peer.h"

typedef struct {
    fftw_complex *field, *spectrum;
    fftw_plan forward, inverse;
} Cube;

void cube_forward(Cube *cube) { fftw_execute(cube->forward); }

void cube_round_trip(Cube *cube) {
    fftw_execute(cube->forward);
    fftw_execute(cube->inverse);
}

void cube_free(Cube *cube) {
    fftw_destroy_plan(cube->forward);
    fftw_destroy_plan(cube->inverse);
    if (cube->spectrum != cube->field) {
        fftw_free(cube->spectrum);
    }
    fftw_free(cube->field);
    free(cube);
}

static Cube *plan(ptrdiff_t n, int in_place) {
    ptrdiff_t planes, first_plane, rows, first_row;
    ptrdiff_t len = fftw_mpi_local_size_3d_transposed(n, n, n, MPI_COMM_WORLD, &planes,
                                                      &first_plane, &rows, &first_row);
    Cube *cube = allocate(1, sizeof *cube);
    cube->field = fftw_alloc_complex(len);
    cube->spectrum = in_place ? cube->field : fftw_alloc_complex(len);
    unsigned flags = FFTW_MEASURE | FFTW_DESTROY_INPUT;
    cube->forward = fftw_mpi_plan_dft_3d(n, n, n, cube->field, cube->spectrum, MPI_COMM_WORLD,
                                         FFTW_FORWARD, flags | FFTW_MPI_TRANSPOSED_OUT);
    cube->inverse = fftw_mpi_plan_dft_3d(n, n, n, cube->spectrum, cube->field, MPI_COMM_WORLD,
                                         FFTW_BACKWARD, flags | FFTW_MPI_TRANSPOSED_IN);
    if (!cube->forward || !cube->inverse) {
        fprintf(stderr, "FFTW cannot plan a cube of side %td\n", n);
        MPI_Abort(MPI_COMM_WORLD, 1);
    }
    for (ptrdiff_t i = 0; i < len; i++) {
        cube->field[i][0] = cube->field[i][1] = 0;
    }
    return cube;
}

Cube *cube_new(size_t n) {
    fftw_mpi_init();
    Cube *cubes[2] = {plan(n, 0), plan(n, 1)};
    double best[2] = {1e9, 1e9};
    for (int turn = 0; turn < 12; turn++) {
        double start = MPI_Wtime();
        cube_round_trip(cubes[turn % 2]);
        double seconds = MPI_Wtime() - start;
        best[turn % 2] = seconds < best[turn % 2] ? seconds : best[turn % 2];
    }
    MPI_Allreduce(MPI_IN_PLACE, best, 2, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    int faster = best[1] < best[0];
    cube_free(cubes[!faster]);
    return cubes[faster];
}

fftw_complex *cube_field(Cube *cube) { return cube->field; }

fftw_complex *cube_spectrum(Cube *cube) { return cube->spectrum; }

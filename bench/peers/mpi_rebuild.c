// A hand-written reneighbouring, as in molecular dynamics: migrate atoms, send ghost lists, then
// exchange. Counts go by Alltoall, buffers are kept, and ghosts are received where they belong.

#include <stdint.h>
#include <string.h>

#include "peer.h"

enum { BLOCK = 3, TAG = 11 };

typedef struct {
    double x[BLOCK];
    uint64_t id;
} Atom;

// `Step` of src/suites/rebuild.rs.
typedef struct {
    size_t atoms, pairs, exchanges;
    const uint32_t *destinations;
    const uint32_t (*ghost_pairs)[2]; // An atom after the migration, and a rank.
    const double *old_x;
    const uint64_t *old_ids;
    double *x, *force, *ghost_x;
    uint64_t *ids;
} Step;

// Counts and their running sums, for each rank.
typedef struct {
    int *count, *start;
} Split;

typedef struct {
    int rank, size, pending;
    Split out, in;
    int *next;
    MPI_Request *requests;
    uint32_t *list;
    Atom *leaving, *arriving;
    double *buffer;
} Kept;

// No rank ever sends or receives more than `room` atoms or ghosts.
Kept *rebuild_create(size_t room) {
    Kept *kept = allocate(1, sizeof *kept);
    MPI_Comm_rank(MPI_COMM_WORLD, &kept->rank);
    MPI_Comm_size(MPI_COMM_WORLD, &kept->size);
    const int entries = kept->size + 1;
    int *tables = kept->next = allocate(5 * entries, sizeof(int));
    kept->out = (Split){tables + entries, tables + 2 * entries};
    kept->in = (Split){tables + 3 * entries, tables + 4 * entries};
    kept->requests = allocate(2 * kept->size, sizeof(MPI_Request));
    kept->list = allocate(room, sizeof(uint32_t));
    kept->leaving = allocate(room, sizeof(Atom));
    kept->arriving = allocate(room, sizeof(Atom));
    kept->buffer = allocate(room * BLOCK, sizeof(double));
    return kept;
}

void rebuild_destroy(Kept *kept) {
    free(kept->next);
    free(kept->requests);
    free(kept->list);
    free(kept->leaving);
    free(kept->arriving);
    free(kept->buffer);
    free(kept);
}

static void trade_counts(Kept *kept) {
    MPI_Alltoall(kept->out.count, 1, MPI_INT, kept->in.count, 1, MPI_INT, MPI_COMM_WORLD);
    for (int rank = 0; rank < kept->size; rank++) {
        kept->next[rank] = kept->out.start[rank];
        kept->out.start[rank + 1] = kept->out.start[rank] + kept->out.count[rank];
        kept->in.start[rank + 1] = kept->in.start[rank] + kept->in.count[rank];
    }
}

static void receive(Kept *kept, Split split, void *items, size_t unit) {
    for (int rank = 0; rank < kept->size; rank++)
        if (split.count[rank])
            MPI_Irecv((char *)items + split.start[rank] * unit, split.count[rank] * unit, MPI_BYTE,
                      rank, TAG, MPI_COMM_WORLD, &kept->requests[kept->pending++]);
}

static void send(Kept *kept, Split split, const void *items, size_t unit) {
    for (int rank = 0; rank < kept->size; rank++)
        if (split.count[rank])
            MPI_Isend((const char *)items + split.start[rank] * unit, split.count[rank] * unit,
                      MPI_BYTE, rank, TAG, MPI_COMM_WORLD, &kept->requests[kept->pending++]);
}

static void finish(Kept *kept) {
    MPI_Waitall(kept->pending, kept->requests, MPI_STATUSES_IGNORE);
    kept->pending = 0;
}

static void migrate(Kept *kept, const Step *step) {
    const uint32_t *destinations = step->destinations, here = kept->rank;
    const size_t atoms = step->atoms;
    size_t left = 0;
    memset(kept->out.count, 0, kept->size * sizeof(int));
    for (size_t i = 0; i < atoms; i++)
        if (destinations[i] != here) {
            kept->out.count[destinations[i]]++;
            kept->list[left++] = i;
        }
    trade_counts(kept);
    receive(kept, kept->in, kept->arriving, sizeof(Atom));
    for (size_t k = 0; k < left; k++) {
        const size_t i = kept->list[k];
        Atom *atom = &kept->leaving[kept->next[destinations[i]]++];
        memcpy(atom->x, step->old_x + i * BLOCK, sizeof atom->x);
        atom->id = step->old_ids[i];
    }
    send(kept, kept->out, kept->leaving, sizeof(Atom));

    // The stretches between those that leave are copied while the messages travel.
    size_t held = 0;
    for (size_t k = 0, first = 0; k <= left; k++) {
        const size_t end = k < left ? kept->list[k] : atoms, len = end - first;
        memcpy(step->x + held * BLOCK, step->old_x + first * BLOCK, len * BLOCK * sizeof(double));
        memcpy(step->ids + held, step->old_ids + first, len * sizeof(uint64_t));
        held += len;
        first = end + 1;
    }
    finish(kept);
    for (int k = 0; k < kept->in.start[kept->size]; k++, held++) {
        memcpy(step->x + held * BLOCK, kept->arriving[k].x, BLOCK * sizeof(double));
        step->ids[held] = kept->arriving[k].id;
    }
}

void rebuild_step(Kept *kept, const Step *step) {
    migrate(kept, step);

    const size_t pairs = step->pairs, unit = BLOCK * sizeof(double);
    memset(kept->out.count, 0, kept->size * sizeof(int));
    for (size_t k = 0; k < pairs; k++)
        kept->out.count[step->ghost_pairs[k][1]]++;
    trade_counts(kept);
    for (size_t k = 0; k < pairs; k++)
        kept->list[kept->next[step->ghost_pairs[k][1]]++] = step->ghost_pairs[k][0];

    const uint32_t *list = kept->list;
    double *restrict buffer = kept->buffer, *restrict force = step->force;
    const double *x = step->x;
    for (size_t exchange = 0; exchange < step->exchanges; exchange++) {
        receive(kept, kept->in, step->ghost_x, unit);
        for (size_t k = 0; k < pairs; k++)
            memcpy(buffer + k * BLOCK, x + (size_t)list[k] * BLOCK, unit);
        send(kept, kept->out, buffer, unit);
        finish(kept);

        receive(kept, kept->out, buffer, unit);
        send(kept, kept->in, step->ghost_x, unit);
        finish(kept);
        for (size_t k = 0; k < pairs; k++)
            for (int axis = 0; axis < BLOCK; axis++)
                force[(size_t)list[k] * BLOCK + axis] += buffer[k * BLOCK + axis];
    }
}

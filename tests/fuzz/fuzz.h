/* A libFuzzer target for every entry point of the core. Run it with `make fuzz`.
 *
 * An input picks a scenario and its data. The scenario runs on every vector path, where its results
 * must be the same, and then again with one allocation failing or with the watch stopping it. */
#ifndef FUZZ_H
#define FUZZ_H

#include <assert.h>

#include "cure.h"

/* The fuzzer's bytes, followed by endless ones that depend on them, so that short inputs can make
 * deep trees. */
typedef struct {
    const uint8_t *next, *end;
    uint64_t state;
} input;

size_t draw(input *from, size_t low, size_t high); /* Both ends are included. */
int32_t *draw_numbers(input *from, size_t count, int32_t low, int32_t high);
cure_space draw_space(input *from);
size_t draw_row_count(input *from, cure_space space);
double draw_unit(input *from); /* A power of two, to scale a whole problem by. */

/* Rows that meet the core's preconditions, and rows of any bits. */
double *draw_points(input *from, size_t n_points, size_t n_features, double unit);
double *draw_any_rows(input *from, size_t n_rows, size_t n_features, double unit);

typedef struct {
    input input;
    cure_vector_path path;
    cure_watch watch;
    uint64_t digest; /* Of all results so far. */
} run;

void record(run *current, double result);

/* Never fails, and is freed when the run ends. Exactly sized, so that overruns are caught. */
void *buffer(size_t count, size_t item_bytes);

/* Lists of a drawn length, for two or more points. */
cure_status draw_lists(run *current, cure_space space, const double *points, size_t n_points,
                       cure_lists *lists);

/* Brute force. The paths must agree, so only one of them needs these slow checks. */
static inline bool needs_oracle(const run *current) { return current->path == CURE_PORTABLE; }

typedef struct {
    double gap;
    int32_t point;
} neighbor;

/* Sets as a name for each member, which is the slow and obvious way. */
static inline void rename_all(int32_t *names, size_t count, int32_t old_name, int32_t new_name) {
    for (size_t i = 0; i < count; i++) names[i] = names[i] == old_name ? new_name : names[i];
}

double distance_of(cure_space space, double gap);

/* The first point that comes after `previous`, in order of gap to the query and then of index. */
neighbor next_nearest(cure_space space, const double *points, size_t n_points, const double *query,
                      neighbor previous);
#define NO_NEIGHBOR ((neighbor){-1, -1})

/* Asserts that `merges` is the whole tree of the weighted points. */
void replay(cure_space space, cure_rules rules, const cure_clusters *points, const double *merges);

cure_status fuzz_merging(run *current);
cure_status fuzz_searching(run *current);
cure_status fuzz_graph(run *current);
cure_status fuzz_tree(run *current);
cure_status fuzz_joining(run *current);
cure_status fuzz_rows(run *current);

#endif

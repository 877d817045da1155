/* What the checks of the searches share. */
#include <math.h>
#include <string.h>

#include "fuzz.h"

typedef struct {
    cure_index *index;
    cure_scan *scan; /* If p is 2. */
    cure_space space;
    const double *points;
    size_t n_points;
    double unit;
} problem;

static inline neighbor nearest_to(const problem *task, const double *query) {
    return next_nearest(task->space, task->points, task->n_points, query, NO_NEIGHBOR);
}

cure_status check_labels(run *current, const problem *task);

/* What a matrix set holds, and the estimates that follow from it directly. See matrix_set.h. */
#ifndef CURE_MATRIX_STATE_H
#define CURE_MATRIX_STATE_H

#include "merge/active.h"
#include "merge/matrix.h"

/* A small cluster has at most so many founders, and averages their rows whenever it needs to. */
enum { CURE_FEW_FOUNDERS = 16 };

typedef struct {
    int32_t next; /* The next founder of its cluster, or CURE_NONE. */
    int32_t size;
} cure_founder;

/* What the set knows about a cluster besides its record. */
typedef struct {
    int32_t first_founder, last_founder; /* Columns. */
    size_t n_founders;
    double variance, slack;
    double *averages; /* If it is not small, the average gap from its founders to each column. */
} cure_summary;

/* Working memory for one thread's searches. */
typedef struct {
    float *gaps;   /* From the searcher's nearest representative to each column. */
    float *bounds; /* On the gaps to the small clusters that own the columns. */
    cure_hits *hits;
    size_t *seen_in, n_searches; /* By record, the last search that considered it. */
    double *terms;               /* One for each representative. */
} cure_matrix_scratch;

typedef struct cure_matrix_set {
    cure_active_set active;
    cure_matrix matrix;
    const double *points;    /* The columns' coordinates. */
    cure_summary *summaries; /* By record. */

    /* By column. A small cluster owns its founders and scattered points. Take any point's
     * least gap to those columns, and subtract the discount: no representative has a smaller gap.
     */
    cure_founder *founders;
    float *radii;  /* For a scattered point, the gap to its mean. */
    float *owners; /* An id, or infinity. Floats compare in the same vectors as estimates. */
    float *discounts;

    int32_t *big; /* The records of the clusters that are not small. */
    size_t n_big;
    cure_pool member_pool, row_pool;
    float *member_gaps; /* For picking scattered points: one for each member of any cluster. */
    cure_matrix_scratch scratch;
} cure_matrix_set;

static inline const double *cure_column_point(const cure_matrix_set *set, int32_t column) {
    return set->points + (size_t)column * set->active.space.n_features;
}

/* The average gap from a cluster's founders to a column, read from the column's row. */
static inline double cure_average_gap(const cure_matrix_set *set, const cure_cluster *cluster,
                                      int32_t column) {
    const cure_summary *summary = &set->summaries[cluster->place];
    if (summary->averages) return summary->averages[column];
    const float *row = cure_matrix_row(&set->matrix, column);
    double total = 0;
    for (int32_t founder = summary->first_founder; founder != CURE_NONE;
         founder = set->founders[founder].next) {
        total += (double)set->founders[founder].size * row[founder];
    }
    return total / cluster->size;
}

#endif

#include "merge/matrix_search.h"

#include "kernels/kernels.h"

enum { MOST_RIVALS = 64 };

typedef struct {
    const cure_cluster *cluster;
    int32_t own_column, their_column;
    double least; /* Its gap is at least this, in the matrix's unit. */
} rival;

typedef struct {
    const cure_matrix_set *set;
    const cure_cluster *searcher;
    cure_matrix_scratch *scratch;
    cure_watch *watch;
    double most; /* The closest cluster's gap is at most this, in the matrix's unit. */
    rival *rivals;
    size_t n_rivals;
    cure_pair closest; /* Among the rivals that have been measured. */
} matrix_search;

static const cure_summary *summary_of(const cure_matrix_set *set, const cure_cluster *cluster) {
    return &set->summaries[cluster->place];
}

double cure_estimate_between_means(const cure_matrix_set *set, const cure_cluster *a,
                                   const cure_cluster *b) {
    /* Between small clusters, only the rows of `a` are read, which a search has in the cache. */
    const cure_summary *of_a = summary_of(set, a), *of_b = summary_of(set, b);
    bool walks_b = of_a->averages && of_b->n_founders < of_a->n_founders;
    const cure_cluster *walked = walks_b ? b : a, *other = walks_b ? a : b;
    double total = 0;
    for (int32_t founder = summary_of(set, walked)->first_founder; founder != CURE_NONE;
         founder = set->founders[founder].next) {
        total += set->founders[founder].size * cure_average_gap(set, other, founder);
    }
    return total / walked->size - of_a->variance - of_b->variance;
}

static double measure(const matrix_search *search, const rival *pair) {
    const cure_matrix_set *set = search->set;
    const double *own = cure_column_point(set, pair->own_column),
                 *own_mean = search->searcher->mean;
    const double *theirs = cure_column_point(set, pair->their_column);
    const double *their_mean = pair->cluster->mean, shrink = set->active.rules.shrink;
    double gap = 0;
    for (size_t i = 0; i < set->active.space.n_features; i++) {
        double difference = cure_shrink(own[i], own_mean[i], shrink) -
                            cure_shrink(theirs[i], their_mean[i], shrink);
        gap += difference * difference;
    }
    return gap;
}

static void measure_rivals(matrix_search *search) {
    for (const rival *each = search->rivals; each < search->rivals + search->n_rivals; each++) {
        if (each->least > search->most) continue;
        if (!cure_spend(search->watch, search->set->active.space.n_features)) break;
        cure_pair *closest = &search->closest;
        double gap = measure(search, each);
        if (gap < closest->gap || (gap == closest->gap && each->cluster->id < closest->older)) {
            closest->gap = gap;
            closest->older = each->cluster->id;
        }
    }
    search->n_rivals = 0;
}

/* Returns the least of the searcher's terms, which it leaves in the scratch: for each scattered
 * point, a b times how much farther it is from the other's mean than from its own. */
static double find_terms(const matrix_search *search, const cure_cluster *other) {
    const cure_matrix_set *set = search->set;
    const int32_t *own = search->searcher->members;
    double a = set->active.rules.shrink, variance = summary_of(set, other)->variance;
    double least = INFINITY, *terms = search->scratch->terms;
    for (size_t i = 0; i < cure_count_scattered(search->searcher, &set->active.rules); i++) {
        terms[i] =
            a * (1 - a) * (cure_average_gap(set, other, own[i]) - variance - set->radii[own[i]]);
        least = terms[i] < least ? terms[i] : least;
    }
    return least;
}

/* The identities in matrix_set.h, applied to both sides, give the gap between two representatives:
 * b^2 gap(p, q) + (p's term) + (q's term) + a^2 (the gap between the means). */
static void consider(matrix_search *search, const cure_cluster *other) {
    const cure_matrix_set *set = search->set;
    const cure_cluster *searcher = search->searcher;
    const int32_t *own = searcher->members, *theirs = other->members;
    size_t n_own = cure_count_scattered(searcher, &set->active.rules);
    size_t n_theirs = cure_count_scattered(other, &set->active.rules);
    double a = set->active.rules.shrink, b = 1 - a, least_term = find_terms(search, other);
    double slack = summary_of(set, searcher)->slack + summary_of(set, other)->slack;
    double between_means = -1; /* Negative until it is first needed. */
    cure_spend(search->watch, n_own + n_theirs);
    for (size_t j = 0; j < n_theirs; j++) {
        int32_t q = theirs[j];
        double bound = b * (search->scratch->gaps[q] - a * set->radii[q]) + least_term;
        if (bound > CURE_RATE * search->most + slack) continue;
        if (between_means < 0)
            between_means = fmax(0, cure_estimate_between_means(set, searcher, other));
        if (bound + a * a * between_means > CURE_RATE * search->most + slack) continue;
        if (!cure_spend(search->watch, 4 * n_own)) return;

        double to_mean = cure_average_gap(set, searcher, q) - summary_of(set, searcher)->variance;
        double shared = a * b * (to_mean - set->radii[q]) + a * a * between_means;
        for (size_t i = 0; i < n_own; i++) {
            double estimate = b * b * cure_matrix_row(&set->matrix, own[i])[q] +
                              search->scratch->terms[i] + shared;
            if (estimate > CURE_RATE * search->most + slack) continue;
            search->most = fmin(search->most, CURE_RATE * (estimate + slack));
            search->rivals[search->n_rivals++] =
                (rival){other, own[i], q, (estimate - slack) / CURE_RATE};
            if (search->n_rivals == MOST_RIVALS) measure_rivals(search);
        }
    }
}

/* Considers the owners of the columns whose bounds are at most `limit`. */
static void consider_owners(matrix_search *search, size_t n_columns, float limit) {
    const cure_matrix_set *set = search->set;
    cure_matrix_scratch *scratch = search->scratch;
    double slack = summary_of(set, search->searcher)->slack;
    size_t n_hits = set->matrix.coding.kernels->select(scratch->bounds, 1, n_columns, &limit, NULL,
                                                       scratch->hits);
    for (const cure_hits *hit = scratch->hits; hit < scratch->hits + n_hits; hit++) {
        for (uint32_t bits = hit->bits; bits; bits &= bits - 1) {
            size_t column = hit->first + cure_lowest_bit(bits);
            if (scratch->bounds[column] > CURE_RATE * search->most + slack) continue;
            int32_t record = set->active.record_of[(int32_t)set->owners[column]];
            if (scratch->seen_in[record] == scratch->n_searches) continue;
            scratch->seen_in[record] = scratch->n_searches;
            consider(search, cure_in_record(&set->active, (size_t)record));
        }
    }
}

cure_pair cure_matrix_search(const cure_matrix_set *set, const cure_cluster *cluster,
                             cure_matrix_scratch *scratch, cure_watch *watch) {
    rival rivals[MOST_RIVALS];
    matrix_search search = {.set = set,
                            .searcher = cluster,
                            .scratch = scratch,
                            .watch = watch,
                            .most = INFINITY,
                            .rivals = rivals,
                            .closest = {INFINITY, CURE_NONE, cluster->id}};
    const cure_summary *summary = summary_of(set, cluster);
    /* All that are older than a starting cluster have their columns before its own. */
    size_t n_columns = summary->n_founders > 1
                           ? set->matrix.n_columns
                           : cure_round_up((size_t)summary->first_founder + 1, CURE_COLUMN_STEP);
    scratch->n_searches++;
    set->active.kernels->bound_columns(set, cluster, n_columns, scratch->gaps, scratch->bounds);
    cure_spend(watch, n_columns * cure_count_scattered(cluster, &set->active.rules) / 4);

    /* The lowest bound is likely to be the closest cluster's, whose gap then rules most out. */
    float lowest = set->matrix.coding.kernels->bound_rank(scratch->bounds, n_columns, 1);
    if (lowest < INFINITY) consider_owners(&search, n_columns, lowest);
    for (size_t i = 0; i < set->n_big; i++) {
        const cure_cluster *other = cure_in_record(&set->active, (size_t)set->big[i]);
        if (other->id < cluster->id) consider(&search, other);
    }
    if (lowest < INFINITY && !watch->stopped) {
        consider_owners(&search, n_columns, (float)(CURE_RATE * search.most + summary->slack));
    }
    measure_rivals(&search);
    return search.closest;
}

/* Codes of all the points in a k-d tree's slots, for p = 2. Where the tree rules out little, a
 * product of codes rules out more in less time. See product.h. */
#ifndef CURE_SLOT_CODES_H
#define CURE_SLOT_CODES_H

#include "kdtree/kdtree.h"
#include "product/product.h"

/* A sweep takes a run of slots at once: those below one node of this level. */
enum { CURE_RUN_LEVEL = 2, CURE_RUN = CURE_LANES * CURE_LANES * CURE_LANES };

static inline bool cure_can_code(cure_space space) {
    return space.p == 2 && space.n_features <= CURE_MAX_SCAN_FEATURES;
}

typedef struct {
    cure_coding coding;
    cure_codes slots;
    cure_arena arena;
} cure_slot_codes;

static inline bool cure_has_codes(const cure_slot_codes *codes) { return codes->slots.values; }

/* Working memory for one thread. */
typedef struct {
    cure_codes queries; /* The codes of one tile of queries. */
    cure_margin margins[CURE_LANES];
    double *point;
    float *estimates;
    cure_hits *hits;
} cure_sweep_scratch;

/* They start zeroed. Free their arena whatever the status. Slot i holds points[order[i]]. */
cure_status cure_slot_codes_fill(cure_slot_codes *codes, const cure_kdtree *tree,
                                 cure_vector_path path, const double *points,
                                 const cure_item *order, cure_watch *watch);

cure_sweep_scratch cure_sweep_scratch_allocate(size_t n_features, cure_arena *arena);

/* Makes a point in a tile one of the scratch's queries. */
void cure_encode_query(const cure_slot_codes *codes, const double *point, size_t query,
                       cure_sweep_scratch *scratch);

/* Codes the point that has been put in a slot. */
void cure_encode_slot(cure_slot_codes *codes, const cure_kdtree *tree, size_t slot,
                      cure_sweep_scratch *scratch);

#endif

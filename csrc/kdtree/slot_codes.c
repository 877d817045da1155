#include "kdtree/slot_codes.h"

#include "support/allocation.h"

cure_status cure_slot_codes_fill(cure_slot_codes *codes, const cure_kdtree *tree,
                                 cure_vector_path path, const double *points,
                                 const cure_item *order, cure_watch *watch) {
    int32_t *rows = cure_allocate(tree->n_slots, sizeof *rows);
    if (!rows) return CURE_NO_MEMORY;
    for (size_t slot = 0; slot < tree->n_slots; slot++) rows[slot] = (int32_t)order[slot].tag;
    cure_status status = cure_encode_columns(&codes->coding, &codes->slots, path, points, rows,
                                             tree->n_slots, tree->n_features, watch);
    cure_release(rows);
    return status;
}

cure_status cure_sweep_scratch_allocate(cure_sweep_scratch *scratch, size_t n_features) {
    size_t n_estimates = CURE_LANES * CURE_RUN;
    scratch->point = cure_allocate(n_features, sizeof(double));
    scratch->offsets = cure_allocate_offsets(n_features);
    scratch->estimates = cure_allocate(n_estimates, sizeof(float));
    scratch->hits = cure_allocate(n_estimates / CURE_COLUMN_STEP, sizeof(cure_hits));
    if (!scratch->point || !scratch->offsets || !scratch->estimates || !scratch->hits) {
        return CURE_NO_MEMORY;
    }
    return cure_allocate_rows(&scratch->queries, CURE_LANES, n_features);
}

void cure_slot_codes_free(cure_slot_codes *codes) {
    cure_coding_free(&codes->coding);
    cure_codes_free(&codes->slots);
    *codes = (cure_slot_codes){0};
}

void cure_sweep_scratch_free(cure_sweep_scratch *scratch) {
    cure_codes_free(&scratch->queries);
    cure_release(scratch->point);
    cure_release(scratch->offsets);
    cure_release(scratch->estimates);
    cure_release(scratch->hits);
}

void cure_encode_query(const cure_slot_codes *codes, const double *point, size_t query,
                       cure_sweep_scratch *scratch) {
    for (size_t i = 0; i < codes->coding.n_features; i++) scratch->point[i] = point[i * CURE_LANES];
    codes->coding.kernels->encode(&codes->coding, (cure_row){.values = scratch->point, .scale = 1},
                                  scratch->offsets, &scratch->queries, query);
    scratch->margins[query] = cure_margin_of(&codes->coding, &scratch->queries, query);
}

void cure_encode_slot(cure_slot_codes *codes, const cure_kdtree *tree, size_t slot,
                      cure_sweep_scratch *scratch) {
    cure_encode_query(codes, cure_kdtree_entry(tree, 0, slot, tree->n_features), 0, scratch);
    cure_copy_to_column(&codes->coding, &scratch->queries, &codes->slots, slot);
}

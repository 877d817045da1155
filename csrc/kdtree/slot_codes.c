#include "kdtree/slot_codes.h"

cure_status cure_slot_codes_fill(cure_slot_codes *codes, const cure_kdtree *tree,
                                 cure_vector_path path, const double *points,
                                 const cure_item *order, cure_watch *watch) {
    int32_t *rows = cure_take(&codes->arena, tree->n_slots, sizeof *rows);
    if (!rows) return CURE_NO_MEMORY;
    for (size_t slot = 0; slot < tree->n_slots; slot++) rows[slot] = (int32_t)order[slot].tag;
    return cure_encode_columns(&codes->coding, &codes->slots, path, points, rows, tree->n_slots,
                               tree->n_features, &codes->arena, watch);
}

cure_sweep_scratch cure_sweep_scratch_allocate(size_t n_features, cure_arena *arena) {
    size_t n_estimates = CURE_LANES * CURE_RUN;
    return (cure_sweep_scratch){
        .queries = cure_allocate_rows(CURE_LANES, n_features, arena),
        .point = cure_take(arena, n_features, sizeof(double)),
        .estimates = cure_take(arena, n_estimates, sizeof(float)),
        .hits = cure_take(arena, n_estimates / CURE_COLUMN_STEP, sizeof(cure_hits))};
}

void cure_encode_query(const cure_slot_codes *codes, const double *point, size_t query,
                       cure_sweep_scratch *scratch) {
    for (size_t i = 0; i < codes->coding.n_features; i++) scratch->point[i] = point[i * CURE_LANES];
    codes->coding.kernels->encode(&codes->coding, (cure_row){.values = scratch->point, .scale = 1},
                                  &scratch->queries, query);
    scratch->margins[query] = cure_margin_of(&codes->coding, &scratch->queries, query);
}

void cure_encode_slot(cure_slot_codes *codes, const cure_kdtree *tree, size_t slot,
                      cure_sweep_scratch *scratch) {
    cure_encode_query(codes, cure_kdtree_entry(tree, 0, slot, tree->n_features), 0, scratch);
    cure_copy_to_column(&codes->coding, &scratch->queries, &codes->slots, slot);
}

/* Compiles the kernels as the table VARIANT, with NORM and FEATURES as constants.
 * FEATURES is 0 for any number. Included once for each variant. */

#define PASTE(prefix, name) prefix##_##name
#define PREFIXED(prefix, name) PASTE(prefix, name)
#define OWN(name) PREFIXED(VARIANT, name)
#define GEOMETRY(space) ((geometry){NORM, FEATURES ? FEATURES : (space).n_features, (space).p})

#include "kernels/merge/variant.h"
#include "kernels/search/variant.h"

static const cure_kernels VARIANT = {&OWN(merge), &OWN(search)};

#undef VARIANT
#undef NORM
#undef FEATURES

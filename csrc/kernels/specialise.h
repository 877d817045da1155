/* Compiles the kernels for the including file's lane operations, behind the function KERNELS_FOR:
 * once for each norm, and for all but a general p once more for the plane, where loop overhead
 * would be most of the work. */
#include "kernels/distance.h"
#include "kdtree/walk.h"

#include "kernels/merge/closest.h"
#include "kernels/merge/columns.h"
#include "kernels/merge/scatter.h"
#include "kdtree/label.h"

#define VARIANT euclidean
#define NORM EUCLIDEAN
#define FEATURES 0
#include "kernels/variant.h"

#define VARIANT euclidean_plane
#define NORM EUCLIDEAN
#define FEATURES 2
#include "kernels/variant.h"

#define VARIANT manhattan
#define NORM MANHATTAN
#define FEATURES 0
#include "kernels/variant.h"

#define VARIANT manhattan_plane
#define NORM MANHATTAN
#define FEATURES 2
#include "kernels/variant.h"

#define VARIANT chebyshev
#define NORM CHEBYSHEV
#define FEATURES 0
#include "kernels/variant.h"

#define VARIANT chebyshev_plane
#define NORM CHEBYSHEV
#define FEATURES 2
#include "kernels/variant.h"

#define VARIANT minkowski
#define NORM MINKOWSKI
#define FEATURES 0
#include "kernels/variant.h"

const cure_kernels *KERNELS_FOR(cure_space space) {
    bool is_plane = space.n_features == 2;
    if (space.p == 2) return is_plane ? &euclidean_plane : &euclidean;
    if (space.p == 1) return is_plane ? &manhattan_plane : &manhattan;
    if (isinf(space.p)) return is_plane ? &chebyshev_plane : &chebyshev;
    return &minkowski;
}

/* The structures that the kernels work on. Include it before choosing an instruction set. */
#include "kdtree/index.h"
#include "kernels/kernels.h"
#include "merge/matrix_state.h"
#include "merge/tree_state.h"

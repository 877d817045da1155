/* The product's kernels for each instruction set. They have their own files, apart from those in
 * ../kernels, because they work on other types and need another extension of AVX-512. */
#ifndef CURE_PRODUCT_PATHS_H
#define CURE_PRODUCT_PATHS_H

#include <string.h>

#include "product/product.h"
#include "support/platform.h"

/* For sums to stay in registers, their loops must be unrolled, and GCC must see them as 32-bit
 * lanes: in the intrinsics' own type it copies each twice in every step. */
#if defined(__GNUC__) || defined(__clang__)
#define CURE_UNROLL _Pragma("GCC unroll 8")
#define CURE_INT32_VECTOR(like) int32_t __attribute__((vector_size(sizeof(like))))
#define CURE_VECTOR_CAST(type, vector) ((type)(vector))
#else
#define CURE_UNROLL
#define CURE_INT32_VECTOR(like) like
#define CURE_VECTOR_CAST(type, vector) (vector)
#endif

extern const cure_product_kernels cure_portable_product, cure_avx2_product, cure_vnni_product;

/* Wider registers would only wait for memory, so AVX-512 uses this too. */
void cure_avx2_measure(const double *const *queries, const double *const *points, size_t n_features,
                       double *gaps);

/* Adds the features from `first` on to the gaps, in order. */
CURE_INLINE void finish_gaps(const double *const *queries, const double *const *points,
                             size_t first, size_t n_features, double *gaps) {
    double sums[CURE_MEASURED_AT_ONCE];
    memcpy(sums, gaps, sizeof sums);
    for (size_t i = first; i < n_features; i++) {
        for (size_t j = 0; j < CURE_MEASURED_AT_ONCE; j++) {
            double difference = points[j][i] - queries[j][i];
            sums[j] += difference * difference;
        }
    }
    memcpy(gaps, sums, sizeof sums);
}

#endif

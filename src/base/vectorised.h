#ifndef KMCL_BASE_VECTORISED_H
#define KMCL_BASE_VECTORISED_H

#include <stdlib.h>

/* Compiles a function's loops for wider vectors too, chosen when the library loads. Its results
 * stay the same: nothing is reordered or fused. */
#if defined(__x86_64__) && defined(__GLIBC__) && !defined(__clang__)
#define KMCL_VECTORISED [[gnu::target_clones("avx512f", "avx2", "default")]]
#else
#define KMCL_VECTORISED
#endif

#endif

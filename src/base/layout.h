/* Reading host arrays of any type and stride. */
#ifndef KMCL_BASE_LAYOUT_H
#define KMCL_BASE_LAYOUT_H

#include <kmeans_cl/common.h>

/* Refuses an unknown type, no rows, no columns, or too many. `what` names the array. */
kmcl_status kmcl_layout_check(kmcl_layout layout, const char *what);

/* What `precision: auto` gives for a type. */
kmcl_type kmcl_natural_precision(kmcl_type type);

/* Whether rows of this type stay in it, and are widened where they are used. */
static inline bool kmcl_is_compact(kmcl_type type)
{
    return type == KMCL_FLOAT16 || type == KMCL_INT8 || type == KMCL_UINT8;
}

bool kmcl_layout_is_dense(kmcl_layout layout);

/* Converts `count` rows from `first` on into dense float32 or float64 rows, or rows of the
 * layout's own type. */
void kmcl_pack_rows(const void *values, kmcl_layout layout, size_t first, size_t count,
                    kmcl_type precision, void *packed);

/* Converts `count` values that lie `stride` bytes apart. */
void kmcl_read_doubles(const void *values, kmcl_type type, ptrdiff_t stride, size_t count,
                       double *doubles);

/* Of a float32 or float64 array. */
bool kmcl_all_finite(const void *values, kmcl_type precision, size_t count);

/* An element of a float32 or float64 array. */
static inline double kmcl_real_at(const void *values, kmcl_type precision, size_t index)
{
    return precision == KMCL_FLOAT32 ? ((const float *)values)[index]
                                     : ((const double *)values)[index];
}

static inline void kmcl_set_real(void *values, kmcl_type precision, size_t index, double value)
{
    if (precision == KMCL_FLOAT32)
        ((float *)values)[index] = (float)value;
    else
        ((double *)values)[index] = value;
}

#endif

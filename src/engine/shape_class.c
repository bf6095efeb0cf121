#include "engine/shape_class.h"

#include "base/sizes.h"

#include <stdio.h>

/* The least power of 2^bits that is not below `count`. */
static size_t ceiling(size_t count, size_t bits)
{
    return (size_t)1 << kmcl_round_up((size_t)kmcl_bit_length(count ? count - 1 : 0), bits);
}

kmcl_shape_class kmcl_shape_class_of(const kmcl_rows *rows, bool weighted, size_t clusters)
{
    kmcl_shape_class shapes;
    snprintf(shapes.name, sizeof shapes.name, "%s%s, up to %zu rows, %zu features, %zu clusters",
             weighted ? "weighted " : "", rows->precision == KMCL_FLOAT32 ? "float32" : "float64",
             ceiling(rows->count, 2), ceiling(rows->features, 1), ceiling(clusters, 1));
    return shapes;
}

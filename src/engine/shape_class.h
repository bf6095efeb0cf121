/* The shapes that share a winner of tuning. */
#ifndef KMCL_ENGINE_SHAPE_CLASS_H
#define KMCL_ENGINE_SHAPE_CLASS_H

#include "runtime/rows.h"

typedef struct kmcl_shape_class {
    char name[128];
} kmcl_shape_class;

/* Rows within a factor of 4, and features and clusters within a factor of 2. */
kmcl_shape_class kmcl_shape_class_of(const kmcl_rows *rows, bool weighted, size_t clusters);

#endif

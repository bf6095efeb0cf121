/* The winners of tuning on a context's device, kept in a file. */
#ifndef KMCL_RUNTIME_TUNING_H
#define KMCL_RUNTIME_TUNING_H

#include "runtime/context.h"

#include <kmeans_cl/strategy.h>

typedef struct kmcl_tuned {
    bool fused;
    kmcl_update_settings mass_update;
    kmcl_update_settings centroid_update;
} kmcl_tuned;

/* Reads the file, and sets the context's serial limit from it. It only saves time, so a failure
 * leaves a note and no more. */
void kmcl_tuning_load(kmcl_context *context);
void kmcl_tuning_release(kmcl_context *context);

/* False if there is no winner for that class of shapes, or its strategies are not registered. */
bool kmcl_tuning_find(kmcl_context *context, const char *shape_class, kmcl_tuned *tuned);

/* In the context and the file, where the other winners stay. */
kmcl_status kmcl_tuning_store(kmcl_context *context, const char *shape_class,
                              const kmcl_tuned *tuned, size_t serial_limit);

#endif

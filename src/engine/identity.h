/* All that decides a fit's result, the values of the rows aside. Ranks must agree in it, and a
 * checkpoint with its fit. */
#ifndef KMCL_ENGINE_IDENTITY_H
#define KMCL_ENGINE_IDENTITY_H

#include "config/table.h"
#include "runtime/rows.h"

constexpr int KMCL_TRAIT_BYTES = 48;
constexpr int KMCL_TRAIT_AFTER_VERSION = 1;
constexpr int KMCL_TRAITS = 7 + KMCL_KEY_PRECISION - KMCL_KEY_CLUSTERS;

/* Each trait has a name and a value for messages. */
typedef struct kmcl_identity {
    const char *names[KMCL_TRAITS];
    char values[KMCL_TRAITS][KMCL_TRAIT_BYTES];
} kmcl_identity;

kmcl_identity kmcl_identity_of(const kmcl_rows *rows, const kmcl_options *options,
                               const kmcl_fit_extras *extras);

/* Fails the job on every rank unless all have the same identity. */
void kmcl_check_ranks_alike(kmcl_job *job, const kmcl_rows *rows, const kmcl_options *options,
                            const kmcl_fit_extras *extras);

#endif

#include "engine/identity.h"

#include "base/hash.h"
#include "config/settings.h"
#include "runtime/ranks.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

typedef struct listing {
    kmcl_identity identity;
    size_t count;
} listing;

[[gnu::format(printf, 3, 4)]] static void add(listing *list, const char *name, const char *format,
                                              ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(list->identity.values[list->count], KMCL_TRAIT_BYTES, format, arguments);
    va_end(arguments);
    list->identity.names[list->count++] = name;
}

/* Alike however it was typed, and in any locale. */
static void add_number(listing *list, const char *name, double number)
{
    add(list, name, "%.15g", number);
    char *comma = strchr(list->identity.values[list->count - 1], ',');
    if (comma)
        *comma = '.';
}

static void add_checksum(listing *list, const char *name, bool given, uint64_t checksum)
{
    if (given)
        add(list, name, "checksum %s", kmcl_hex(checksum).digits);
    else
        add(list, name, "none");
}

static uint64_t checksum_of_start(const kmcl_model *start)
{
    const size_t values = kmcl_model_clusters(start) * kmcl_model_features(start);
    return kmcl_hash(KMCL_HASH_START, kmcl_model_centroids(start),
                     values * kmcl_type_size(kmcl_model_precision(start)));
}

static uint64_t checksum_of_scaling(kmcl_scaling scaling, size_t features)
{
    const size_t bytes = scaling.offset ? features * sizeof(double) : 0;
    return kmcl_hash(kmcl_hash(KMCL_HASH_START, scaling.offset, bytes), scaling.scale, bytes);
}

kmcl_identity kmcl_identity_of(const kmcl_rows *rows, const kmcl_options *options,
                               const kmcl_fit_extras *extras)
{
    listing list = {};
    add(&list, "version", "%s", kmcl_version());
    add(&list, "rows", "%zu", kmcl_total_rows(rows));
    add(&list, "features", "%zu", rows->features);
    add(&list, "precision", "%s", rows->precision == KMCL_FLOAT32 ? "float32" : "float64");
    add(&list, "weights", "%s", extras->weights ? "given" : "none");
    for (kmcl_key key = KMCL_KEY_CLUSTERS; key < KMCL_KEY_PRECISION; key++) {
        const char *name = kmcl_option_table[key].info.key;
        const char *value = kmcl_options_get(options, name);
        /* A start counts by its values, wherever its file lies. */
        if (key == KMCL_KEY_INIT && extras->start)
            value = "a given start";
        if (key == KMCL_KEY_TOL)
            add_number(&list, name, kmcl_settings_of(options, nullptr).tol);
        else
            add(&list, name, "%s", value ? value : "unset");
    }
    add_checksum(&list, "start", extras->start,
                 extras->start ? checksum_of_start(extras->start) : 0);
    add_checksum(&list, "scaling", extras->scaling.offset,
                 checksum_of_scaling(extras->scaling, rows->features));
    return list.identity;
}

void kmcl_check_ranks_alike(kmcl_job *job, const kmcl_rows *rows, const kmcl_options *options,
                            const kmcl_fit_extras *extras)
{
    if (!kmcl_ok(job) || !kmcl_is_shared(rows))
        return;
    const kmcl_identity own = kmcl_identity_of(rows, options, extras);
    const char *first = kmcl_collect_from_ranks(job, rows, own.values, sizeof own.values);
    for (size_t rank = 1; first && rank < kmcl_rank_count(rows); rank++)
        for (size_t i = 0; i < KMCL_TRAITS; i++) {
            const char *expected = first + i * KMCL_TRAIT_BYTES;
            const char *found = expected + rank * sizeof own.values;
            if (strcmp(expected, found) != 0)
                KMCL_JOB_FAIL(job, KMCL_ERROR_INPUT,
                              "the ranks differ in `%s`: %s on rank 0, but %s on rank %zu",
                              own.names[i], expected, found, rank);
        }
}

/* `max_cluster_size`: after each labeling, clusters with too many rows shed some to the nearest
 * centroids with room. docs/variants.md defines which. */
#ifndef KMCL_ENGINE_CAP_H
#define KMCL_ENGINE_CAP_H

#include "engine/archive.h"
#include "engine/pipeline.h"

typedef struct kmcl_cap {
    kmcl_problem *problem;
    kmcl_stages *stages;
    size_t most_rows;
    const char *labeling; /* the method that was asked for, or NULL */

    /* Each has room for this rank's rows. */
    int32_t *nearest;
    int32_t *labels; /* after the last labeling */
    uint64_t *shed;  /* the rows where those two differ */
    uint32_t *targets;
    int32_t *spare;

    /* Shedding can raise the inertia, so a run remembers its best labeling. */
    size_t labelings;
    size_t since_best;
    double lowest_inertia;
    cl_mem best_centroids;
} kmcl_cap;

/* Fails the job if that many clusters cannot hold the rows. */
void kmcl_check_cap(kmcl_job *job, const kmcl_rows *rows, size_t clusters, size_t most_rows);

/* NULL if the settings have no cap that a cluster could exceed. */
kmcl_cap *kmcl_cap_create(kmcl_job *job, kmcl_problem *problem, kmcl_stages *stages,
                          const kmcl_settings *settings);

/* Follows kmcl_assign_rows() with the same arguments, and corrects its labels, sums and record.
 * Set `labelings` to 0 before a run's first. */
void kmcl_enforce_cap(kmcl_job *job, kmcl_cap *cap, cl_mem centroids, cl_mem records, size_t slot);

void kmcl_archive_cap(kmcl_archive *archive, kmcl_cap *cap);

bool kmcl_cap_has_stalled(const kmcl_cap *cap);

/* Unless the last labeling was the best, puts the best one's centroids there and returns true. */
bool kmcl_cap_go_back(kmcl_job *job, const kmcl_cap *cap, cl_mem centroids);

#endif

/* The options that the engine reads, as typed values. */
#ifndef KMCL_CONFIG_SETTINGS_H
#define KMCL_CONFIG_SETTINGS_H

#include <kmeans_cl/model.h>
#include <kmeans_cl/strategy.h>

constexpr int KMCL_DEFAULT_CLUSTERS = 8;

typedef enum kmcl_init {
    KMCL_INIT_KMEANS_PLUS_PLUS,
    KMCL_INIT_PARALLEL,
    KMCL_INIT_RANDOM,
    KMCL_INIT_FILE,
} kmcl_init;

typedef enum kmcl_refine {
    KMCL_REFINE_AUTO,
    KMCL_REFINE_NONE,
    KMCL_REFINE_THOROUGH,
} kmcl_refine;

typedef enum kmcl_algorithm {
    KMCL_ALGORITHM_LLOYD,
    KMCL_ALGORITHM_MINIBATCH,
} kmcl_algorithm;

typedef enum kmcl_precision {
    KMCL_PRECISION_AUTO,
    KMCL_PRECISION_FLOAT32,
    KMCL_PRECISION_FLOAT64,
} kmcl_precision;

typedef enum kmcl_pipeline {
    KMCL_PIPELINE_AUTO,
    KMCL_PIPELINE_FUSED,
    KMCL_PIPELINE_THREE_STAGE,
} kmcl_pipeline;

typedef enum kmcl_resume {
    KMCL_RESUME_AUTO,
    KMCL_RESUME_ALWAYS,
    KMCL_RESUME_NEVER,
} kmcl_resume;

typedef struct kmcl_settings {
    size_t clusters;      /* 0: not set */
    size_t last_clusters; /* the end of a range that starts at `clusters`; else 0 */
    kmcl_init init;
    size_t n_init;
    kmcl_refine refine;
    size_t max_iter;
    double tol;
    uint64_t seed;
    kmcl_metric metric;
    kmcl_algorithm algorithm;
    size_t batch_size; /* 0: auto, as for the next two */
    size_t batches;
    size_t init_size;
    size_t max_cluster_size; /* 0: none */
    kmcl_precision precision;
    const char *device;
    size_t memory_limit; /* in bytes; 0: what the device has */
    kmcl_pipeline pipeline;
    kmcl_update_settings mass_update;
    kmcl_update_settings centroid_update;
    const char *labeling;   /* NULL: auto */
    const char *checkpoint; /* NULL: none */
    double checkpoint_interval;
    kmcl_resume resume;
    bool measurements;
} kmcl_settings;

/* Resolves `strategy` and, given a device, `per_device`. The strings belong to the options, which
 * may be NULL. */
kmcl_settings kmcl_settings_of(const kmcl_options *options, const kmcl_device_info *device);

/* Whether a selector fits: auto, cpu, gpu, PLATFORM:DEVICE, or part of the device's or its
 * platform's name in any case. */
bool kmcl_device_matches(const kmcl_device_info *device, const char *selector);

#endif

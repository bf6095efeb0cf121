/* Sample data: normal clouds around random centres. */
#ifndef KMCL_CLI_MIXTURE_H
#define KMCL_CLI_MIXTURE_H

#include <kmeans_cl/common.h>

typedef enum mixture_parameter {
    POINTS,
    FEATURES,
    CLUSTERS,
    SPREAD,
    SEED,
    PARAMETERS
} mixture_parameter;

typedef struct mixture {
    size_t points, features, clusters;
    double spread;
    uint64_t choices, centres, noise; /* where each stream of random numbers starts */
} mixture;

/* Sets the value of the parameter that a flag names, or prints why not. */
kmcl_status mixture_read_flag(const char *name, const char *text, double values[PARAMETERS]);

mixture mixture_of(const double values[PARAMETERS]);
double mixture_value(const mixture *data, size_t row, size_t feature);

#endif

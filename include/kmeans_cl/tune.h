/* Timing the strategies on a device, and remembering the winners. docs/strategies.md says where
 * they are kept, and when `auto` uses them. */
#ifndef KMEANS_CL_TUNE_H
#define KMEANS_CL_TUNE_H

#include <kmeans_cl/fit.h>
#include <kmeans_cl/strategy.h>

/* One way to run a fit. The names last as long as the process. */
typedef struct kmcl_trial {
    const char *pipeline; /* NULL: auto */
    kmcl_update_settings mass_update;
    kmcl_update_settings centroid_update;
    double seconds; /* of a short fit */
    /* Why it has no time: it cannot run, or gave other bytes. Valid during the callback. */
    const char *failure;
} kmcl_trial;

/* Called on the tuning thread after each trial. Return false to cancel. */
typedef bool (*kmcl_trial_callback)(const kmcl_trial *trial, void *user);

/* Tries the pipelines, registered strategies and launch sizes on fits of up to 30 iterations,
 * whatever the options say of those three. The first trial leaves them all at `auto`, and each
 * other is timed only if it gives the same bytes. The winner is stored for data of about this
 * shape, unless the call fails. `extras`, `report` and `winner` may be NULL. */
KMCL_API kmcl_status kmcl_tune(const kmcl_data *data, const kmcl_options *options,
                               const kmcl_fit_extras *extras, kmcl_trial_callback report,
                               void *user, kmcl_trial *winner);

/* The file that holds the device's winners, or will; NULL if the environment names no place. */
KMCL_API const char *kmcl_tuning_path(const kmcl_context *context);

/* Why that file was ignored when the context was made; NULL if it was not, or there was none. */
KMCL_API const char *kmcl_tuning_note(const kmcl_context *context);

#endif

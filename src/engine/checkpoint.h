/* Saving where a fit stands, and going on from there.
 *
 * A fit is a nest of loops: numbers of clusters, runs, trials, iterations. Each opens a section
 * with the variables that it carries from one round to the next. A checkpoint holds the sections
 * that are open. On resuming, each loop gets its variables back as it opens its section, and so
 * leads the next one to where it was. Nothing is kept for each row: labels are found again.
 *
 * All functions do nothing for a NULL checkpoint. */
#ifndef KMCL_ENGINE_CHECKPOINT_H
#define KMCL_ENGINE_CHECKPOINT_H

#include "config/settings.h"
#include "engine/archive.h"

typedef struct kmcl_checkpoint kmcl_checkpoint;

typedef struct kmcl_section {
    const char *name;
    void (*list)(kmcl_archive *archive, void *state);
    void *state;
    struct kmcl_section *outer;
} kmcl_section;

/* NULL if the settings name no file. Loads the file, or fails, as `resume` says. The arguments must
 * outlive it. */
kmcl_checkpoint *kmcl_checkpoint_open(kmcl_job *job, const kmcl_rows *rows,
                                      const kmcl_settings *settings, const kmcl_options *options,
                                      const kmcl_fit_extras *extras);
void kmcl_checkpoint_close(kmcl_checkpoint *checkpoint);

/* Returns true if this has restored the section's variables. */
bool kmcl_enter_section(kmcl_job *job, kmcl_checkpoint *checkpoint, kmcl_section *section);
void kmcl_leave_section(kmcl_checkpoint *checkpoint);

/* Whether the fit has yet to get back into this section, so that what leads up to it can be
 * skipped. If so, and it has a `list`, that may read some of its variables. */
bool kmcl_resumes_in(kmcl_job *job, kmcl_checkpoint *checkpoint, const kmcl_section *section);

/* Where the variables of all open sections belong together: saves them if the time has come. Ranks
 * need not call it equally often. */
void kmcl_offer_checkpoint(kmcl_job *job, kmcl_checkpoint *checkpoint);

#endif

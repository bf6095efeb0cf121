/* The command's part in checkpoints: where one goes, what the user hears, and its removal. */
#ifndef KMCL_CLI_CHECKPOINT_H
#define KMCL_CLI_CHECKPOINT_H

#include <kmeans_cl/fit.h>
#include <sys/types.h>

typedef struct checkpoint_use {
    const char *path;
    ino_t own; /* the file that this fit last saved or resumed from, or 0 */
} checkpoint_use;

/* Unless the options name a checkpoint, it goes in the output folder, if there is one. Sets the
 * callback and `user` of `extras`. */
kmcl_status checkpoint_arrange(checkpoint_use *use, kmcl_options *options, kmcl_fit_extras *extras);

/* Once the results are safe. One of them may have taken its place, and then stays. */
void checkpoint_remove(const checkpoint_use *use);

#endif

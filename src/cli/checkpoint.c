#include "cli/checkpoint.h"

#include "io/console.h"
#include "io/memory.h"

#include <sys/stat.h>
#include <unistd.h>

static ino_t file_at(const char *path)
{
    struct stat file;
    return stat(path, &file) == 0 ? file.st_ino : 0;
}

static void on_checkpoint(kmcl_checkpoint_event event, const char *reason, void *user)
{
    checkpoint_use *use = user;
    if (event == KMCL_CHECKPOINT_RESUMED)
        NOTE("resuming from %s", use->path);
    if (event == KMCL_CHECKPOINT_PASSED_OVER)
        NOTE("not resuming from %s: %s", use->path, reason);
    else
        use->own = file_at(use->path);
}

kmcl_status checkpoint_arrange(checkpoint_use *use, kmcl_options *options, kmcl_fit_extras *extras)
{
    const char *folder = kmcl_options_get(options, "output.dir");
    kmcl_status status = KMCL_OK;
    if (folder && !kmcl_options_get(options, "checkpoint")) {
        char *path = formatted("%s/checkpoint.safetensors", folder);
        status = checked(kmcl_options_set(options, "checkpoint", path));
        free(path);
    }
    *use = (checkpoint_use){.path = kmcl_options_get(options, "checkpoint")};
    extras->checkpoint = on_checkpoint;
    extras->user = use;
    return status;
}

void checkpoint_remove(const checkpoint_use *use)
{
    if (!use->path)
        return;
    char *draft = formatted("%s" KMCL_CHECKPOINT_DRAFT, use->path);
    unlink(draft);
    free(draft);
    if (use->own && use->own == file_at(use->path))
        unlink(use->path);
}

#include "cli/driver_cache.h"

#include "io/memory.h"

#include <errno.h>
#include <libgen.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

/* Or the nearest folder above it, if it is still to be made. Takes over the path. */
static bool is_writable(char *path)
{
    char *folder = path;
    while (access(folder, F_OK) != 0 && errno == ENOENT)
        folder = dirname(folder);
    const bool writable = access(folder, W_OK | X_OK) == 0;
    free(path);
    return writable;
}

void driver_cache_arrange(void)
{
    /* PoCL would compile each kernel again for its launch size, which gains nothing here. */
    setenv("POCL_WORK_GROUP_SPECIALIZATION", "0", 0);
    const char *caches = getenv("XDG_CACHE_HOME"), *home = getenv("HOME");
    char *usual = caches && *caches ? formatted("%s/pocl/kcache", caches)
                  : home            ? formatted("%s/.cache/pocl/kcache", home)
                                    : nullptr;
    if ((usual && is_writable(usual)) || getenv("POCL_CACHE_DIR"))
        return;
    const char *temporary = getenv("TMPDIR");
    char *own = formatted("%s/kmeans-cl-pocl-%u", temporary && *temporary ? temporary : P_tmpdir,
                          (unsigned)geteuid());
    mkdir(own, S_IRWXU);
    /* The cache holds code that this process will run. */
    struct stat folder;
    if (lstat(own, &folder) == 0 && folder.st_uid == geteuid() &&
        (folder.st_mode & (S_IFMT | S_IWGRP | S_IWOTH)) == S_IFDIR)
        setenv("POCL_CACHE_DIR", own, 1);
    free(own);
}

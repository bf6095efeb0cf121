#ifndef KMCL_BASE_FILES_H
#define KMCL_BASE_FILES_H

#include <string.h>
#include <sys/stat.h>

/* Makes the folders above a file. A failure shows when the file is written. */
static inline void kmcl_make_parents(char *path, mode_t mode)
{
    for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        mkdir(path, mode);
        *slash = '/';
    }
}

#endif

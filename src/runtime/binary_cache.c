/* An entry is a file named after its key: a checksum of the key and the binary, then the binary. */
#include "runtime/binary_cache.h"

#include "base/files.h"
#include "base/hash.h"
#include "base/sizes.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

constexpr size_t MAX_BINARY_BYTES = 256 * KMCL_MIB;

char *kmcl_cache_folder(void)
{
    static const char *const places[][2] = {
        {"KMEANS_CL_CACHE_DIR", ""},
        {"XDG_CACHE_HOME", "/kmeans-cl"},
        {"HOME", "/.cache/kmeans-cl"},
    };
    for (size_t i = 0; i < KMCL_COUNT(places); i++) {
        const char *parent = secure_getenv(places[i][0]);
        char *folder = nullptr;
        if (i == 0 && parent && !*parent)
            return nullptr;
        if (parent && *parent)
            return asprintf(&folder, "%s%s", parent, places[i][1]) < 0 ? nullptr : folder;
    }
    return nullptr;
}

static bool entry_path(const char *folder, uint64_t key, char path[PATH_MAX])
{
    return folder && snprintf(path, PATH_MAX, "%s/%016" PRIx64 ".bin", folder, key) < PATH_MAX;
}

unsigned char *kmcl_cache_load(const char *folder, uint64_t key, size_t *size)
{
    char path[PATH_MAX];
    FILE *file = entry_path(folder, key, path) ? fopen(path, "rbe") : nullptr;
    if (!file)
        return nullptr;
    unsigned char *binary = nullptr;
    uint64_t checksum = 0;
    struct stat status;
    /* A binary is code that this process will run, so another user's is not trusted. */
    if (fstat(fileno(file), &status) == 0 && (status.st_uid == geteuid() || status.st_uid == 0) &&
        (size_t)status.st_size > sizeof checksum && (size_t)status.st_size < MAX_BINARY_BYTES) {
        *size = (size_t)status.st_size - sizeof checksum;
        binary = malloc(*size);
    }
    if (binary &&
        !(fread(&checksum, sizeof checksum, 1, file) == 1 && fread(binary, *size, 1, file) == 1 &&
          checksum == kmcl_hash(key, binary, *size))) {
        free(binary);
        binary = nullptr;
    }
    fclose(file);
    return binary;
}

bool kmcl_replace_file(const char *path, const void *head, size_t head_size, const void *body,
                       size_t body_size)
{
    char draft[PATH_MAX + sizeof ".XXXXXX"];
    snprintf(draft, sizeof draft, "%.*s.XXXXXX", PATH_MAX, path);
    const int file = mkostemp(draft, O_CLOEXEC);
    if (file < 0)
        return false;
    /* A short write sets none itself. */
    errno = ENOSPC;
    const bool written = write(file, head, head_size) == (ssize_t)head_size &&
                         write(file, body, body_size) == (ssize_t)body_size;
    if (close(file) == 0 && written && rename(draft, path) == 0)
        return true;
    unlink(draft);
    return false;
}

void kmcl_cache_store(const char *folder, uint64_t key, const unsigned char *binary, size_t size)
{
    char path[PATH_MAX];
    if (!entry_path(folder, key, path))
        return;
    kmcl_make_parents(path, S_IRWXU);
    const uint64_t checksum = kmcl_hash(key, binary, size);
    kmcl_replace_file(path, &checksum, sizeof checksum, binary, size);
}

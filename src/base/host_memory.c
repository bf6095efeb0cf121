#include "base/host_memory.h"

#include "base/sizes.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

constexpr int KIB = 1024;
/* Before a block, for its size. */
constexpr int HEADER_BYTES = 128;
constexpr size_t HUGE_PAGE_BYTES = 2 * KMCL_MIB;
#define CONTROL_GROUPS "/sys/fs/cgroup"

/* What follows `key` on the first line that starts with it; NULL if none does. */
static const char *find_line(const char *path, const char *key, char line[PATH_MAX])
{
    FILE *file = fopen(path, "re");
    const char *rest = nullptr;
    while (file && !rest && fgets(line, PATH_MAX, file))
        if (strncmp(line, key, strlen(key)) == 0) {
            *strchrnul(line, '\n') = '\0';
            rest = line + strlen(key);
        }
    if (file)
        fclose(file);
    return rest;
}

static size_t find_number(const char *path, const char *key, size_t otherwise)
{
    char line[PATH_MAX];
    const char *text = find_line(path, key, line);
    char *end = nullptr;
    const size_t number = text ? strtoull(text, &end, 10) : 0;
    return end != text ? number : otherwise;
}

static size_t less(size_t limit, size_t used)
{
    return limit - kmcl_min(limit, used);
}

/* The limit may be that of any group from the process's own up. Cached files give way. */
static size_t left_in_control_group(void)
{
    char line[PATH_MAX];
    char *group = (char *)find_line("/proc/self/cgroup", "0::", line);
    size_t left = SIZE_MAX;
    while (group) {
        char path[PATH_MAX + 64];
        snprintf(path, sizeof path, CONTROL_GROUPS "%s/memory.max", group);
        const size_t limit = find_number(path, "", SIZE_MAX);
        snprintf(path, sizeof path, CONTROL_GROUPS "%s/memory.stat", group);
        if (limit != SIZE_MAX)
            left = kmcl_min(left, less(limit, find_number(path, "anon ", 0)));
        char *slash = strrchr(group, '/');
        if (!slash)
            break;
        *slash = '\0';
    }
    return left;
}

size_t kmcl_available_memory(void)
{
    size_t left = kmcl_times(find_number("/proc/meminfo", "MemAvailable:", SIZE_MAX), KIB);
    struct rlimit limit;
    if (getrlimit(RLIMIT_DATA, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY)
        left = kmcl_min(left,
                        less(limit.rlim_cur, find_number("/proc/self/status", "VmData:", 0) * KIB));
    return kmcl_min(left, left_in_control_group());
}

void *kmcl_with_huge_pages(void *memory, size_t bytes)
{
    const size_t skipped = -(uintptr_t)memory % HUGE_PAGE_BYTES;
    if (memory && bytes >= 2 * HUGE_PAGE_BYTES)
        madvise((char *)memory + skipped, (bytes - skipped) / HUGE_PAGE_BYTES * HUGE_PAGE_BYTES,
                MADV_HUGEPAGE);
    return memory;
}

const char *kmcl_spill_folder(void)
{
    const char *folder = getenv("TMPDIR");
    return folder && *folder ? folder : "/var/tmp";
}

/* With its space reserved, a full disk is an error here and not a signal later. */
static int open_spill_file(size_t bytes)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/kmeans-cl-XXXXXX", kmcl_spill_folder());
    const int file = mkostemp(path, O_CLOEXEC);
    if (file < 0)
        return -1;
    unlink(path);
    const int error = posix_fallocate(file, 0, (off_t)bytes);
    if (!error)
        return file;
    close(file);
    errno = error;
    return -1;
}

void *kmcl_map_block(size_t bytes, bool on_disk)
{
    bytes = kmcl_min(bytes, PTRDIFF_MAX / 2) + HEADER_BYTES;
    const int file = on_disk ? open_spill_file(bytes) : -1;
    if (on_disk && file < 0)
        return nullptr;
    char *block = mmap(nullptr, bytes, PROT_READ | PROT_WRITE,
                       on_disk ? MAP_SHARED : MAP_PRIVATE | MAP_ANONYMOUS, file, 0);
    const int error = errno;
    if (on_disk)
        close(file);
    else if (block != MAP_FAILED)
        madvise(block, bytes, MADV_HUGEPAGE);
    errno = error;
    if (block == MAP_FAILED)
        return nullptr;
    memcpy(block, &bytes, sizeof bytes);
    return block + HEADER_BYTES;
}

void kmcl_unmap_block(void *block)
{
    if (!block)
        return;
    char *start = (char *)block - HEADER_BYTES;
    size_t bytes = 0;
    memcpy(&bytes, start, sizeof bytes);
    munmap(start, bytes);
}

#include "scope.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef struct entry {
    void *item;
    void (*release)(void *item);
    struct entry *older;
} entry;

static entry *newest;

static void *allocated(void *memory)
{
    if (!memory) {
        fputs("the test ran out of memory\n", stderr);
        abort();
    }
    return memory;
}

void *scoped(void *item, void (*release)(void *item))
{
    entry *added = allocated(malloc(sizeof(entry)));
    *added = (entry){item, release, newest};
    newest = added;
    return item;
}

void *scoped_array(size_t count, size_t size)
{
    return scoped(allocated(calloc(count ? count : 1, size)), free);
}

char *scoped_text(const char *format, ...)
{
    char *text = nullptr;
    va_list arguments;
    va_start(arguments, format);
    const int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    return scoped(allocated(length < 0 ? nullptr : text), free);
}

static void remove_with_folder(void *path)
{
    unlink(path);
    *strrchr(path, '/') = '\0';
    rmdir(path);
}

const char *scoped_path(void)
{
    const char *base = getenv("TMPDIR");
    char *folder = mkdtemp(scoped_text("%s/kmeans-cl-test-XXXXXX", base ? base : "/tmp"));
    if (!folder)
        abort();
    return scoped(scoped_text("%s/file", folder), remove_with_folder);
}

void scope_end(void)
{
    while (newest) {
        entry *last = newest;
        newest = last->older;
        last->release(last->item);
        free(last);
    }
}

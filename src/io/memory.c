#include "io/memory.h"

#include "base/sizes.h"
#include "io/console.h"

#include <stdarg.h>
#include <sys/mman.h>
#include <unistd.h>

constexpr int MOST_ITEMS_LISTED = 24;
constexpr size_t HUGE_PAGE = 2 * KMCL_MIB;

void *allocated(void *pointer)
{
    if (!pointer) {
        console_message("error", "out of memory");
        exit(EXIT_FAILURE);
    }
    return pointer;
}

void *allocate(size_t count, size_t size)
{
    const size_t bytes = kmcl_clamp(kmcl_times(count, size), 1, PTRDIFF_MAX);
    char *memory = allocated(calloc(1, bytes));
    /* Faulting in small pages would cost as much as parsing the numbers that fill them. */
    if (bytes >= 4 * HUGE_PAGE)
        madvise(memory + -(uintptr_t)memory % HUGE_PAGE, bytes - HUGE_PAGE, MADV_HUGEPAGE);
    return memory;
}

void *grow(void *items, size_t *capacity, size_t count, size_t size)
{
    if (count <= *capacity)
        return items;
    *capacity = kmcl_max(count, 2 * *capacity);
    return allocated(reallocarray(items, *capacity, size));
}

char *formatted(const char *format, ...)
{
    char *text = nullptr;
    va_list arguments;
    va_start(arguments, format);
    const int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    return allocated(length < 0 ? nullptr : text);
}

void strings_add(strings *list, char *item)
{
    list->items = grow(list->items, &list->capacity, list->count + 1, sizeof(char *));
    list->items[list->count++] = item;
}

void strings_free(strings *list)
{
    for (size_t i = 0; i < list->count; i++)
        free(list->items[i]);
    free(list->items);
    *list = (strings){};
}

char *strings_join(const strings *list)
{
    char *text = nullptr;
    size_t size = 0;
    FILE *stream = allocated(open_memstream(&text, &size));
    const size_t listed = kmcl_min(list->count, MOST_ITEMS_LISTED);
    for (size_t i = 0; i < listed; i++) {
        fputs(i ? ", " : "", stream);
        print_inert(stream, list->items[i]);
    }
    if (listed < list->count)
        fprintf(stream, " and %zu more", list->count - listed);
    fclose(stream);
    return allocated(text);
}

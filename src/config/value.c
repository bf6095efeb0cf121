#include "config/value.h"

#include "base/sizes.h"
#include "base/status.h"

#include <stdlib.h>
#include <string.h>

kmcl_status kmcl_value_add_item(kmcl_value *value, const char *item, size_t length)
{
    const bool full = (value->count & (value->count - 1)) == 0;
    if (full) {
        char **items = reallocarray(value->items, kmcl_max(1, 2 * value->count), sizeof *items);
        if (!items)
            return KMCL_OUT_OF_MEMORY();
        value->items = items;
    }
    value->items[value->count] = strndup(item, length);
    if (!value->items[value->count])
        return KMCL_OUT_OF_MEMORY();
    value->count++;
    return KMCL_OK;
}

kmcl_status kmcl_value_join_items(kmcl_value *value)
{
    size_t bytes = 1;
    for (size_t i = 0; i < value->count; i++)
        bytes += strlen(value->items[i]) + 1;
    char *end = value->text = calloc(bytes, 1);
    if (!end)
        return KMCL_OUT_OF_MEMORY();
    for (size_t i = 0; i < value->count; i++)
        end = stpcpy(stpcpy(end, i ? "," : ""), value->items[i]);
    return KMCL_OK;
}

kmcl_status kmcl_value_copy(const kmcl_value *value, kmcl_value *copy)
{
    *copy = (kmcl_value){.layer = value->layer,
                         .integer = value->integer,
                         .last = value->last,
                         .number = value->number};
    for (size_t i = 0; i < value->count; i++)
        KMCL_TRY(kmcl_value_add_item(copy, value->items[i], strlen(value->items[i])));
    copy->text = value->text ? strdup(value->text) : nullptr;
    return copy->text || !value->text ? KMCL_OK : KMCL_OUT_OF_MEMORY();
}

void kmcl_value_clear(kmcl_value *value)
{
    for (size_t i = 0; i < value->count; i++)
        free(value->items[i]);
    free(value->items);
    free(value->text);
    *value = (kmcl_value){};
}

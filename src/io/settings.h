/* Reading options by key. NULL options are the defaults. */
#ifndef KMCL_IO_SETTINGS_H
#define KMCL_IO_SETTINGS_H

#include "io/memory.h"

#include <kmeans_cl/options.h>
#include <string.h>

static inline bool option_is(const kmcl_options *options, const char *key, const char *value)
{
    const char *actual = kmcl_options_get(options, key);
    return actual && strcmp(actual, value) == 0;
}

/* NULL for `auto`. */
static inline const char *option_chosen(const kmcl_options *options, const char *key)
{
    return option_is(options, key, "auto") ? nullptr : kmcl_options_get(options, key);
}

static inline strings option_list(const kmcl_options *options, const char *key)
{
    strings list = {};
    for (const char *item; (item = kmcl_options_get_item(options, key, list.count));)
        strings_add(&list, formatted("%s", item));
    return list;
}

#endif

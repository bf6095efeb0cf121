/* One key's value. */
#ifndef KMCL_CONFIG_VALUE_H
#define KMCL_CONFIG_VALUE_H

#include <kmeans_cl/common.h>

typedef struct kmcl_value {
    uint64_t layer;   /* 0: never set. A higher layer wins over a lower one. */
    char *text;       /* the normal spelling; NULL: the default */
    char **items;     /* of a list; for a name that may be a path, that path */
    size_t count;     /* of items */
    uint64_t integer; /* an integer or boolean, or the position of a choice; 0 for `auto` */
    uint64_t last;    /* the end of a range that starts at `integer`; else 0 */
    double number;
} kmcl_value;

/* Builds a list: add each item, then join them into its text. */
kmcl_status kmcl_value_add_item(kmcl_value *value, const char *item, size_t length);
kmcl_status kmcl_value_join_items(kmcl_value *value);

/* Fills a zeroed value, which the caller clears after a failure too. */
kmcl_status kmcl_value_copy(const kmcl_value *value, kmcl_value *copy);
void kmcl_value_clear(kmcl_value *value);

#endif

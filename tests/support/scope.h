/* Memory and handles that last until the running test ends, however it ends. */
#ifndef TESTS_SCOPE_H
#define TESTS_SCOPE_H

#include <stddef.h>

/* Returns `item`. */
void *scoped(void *item, void (*release)(void *item));

/* Zeroed. */
void *scoped_array(size_t count, size_t size);

[[gnu::format(printf, 1, 2)]] char *scoped_text(const char *format, ...);

/* Where a file can be made, in a new folder. Both are removed. */
const char *scoped_path(void);

/* Releases everything, the newest first. */
void scope_end(void);

#endif

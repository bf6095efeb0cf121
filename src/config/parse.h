/* Reading a key's value from text. */
#ifndef KMCL_CONFIG_PARSE_H
#define KMCL_CONFIG_PARSE_H

#include "config/table.h"
#include "config/value.h"

/* Fills a zeroed value, which the caller clears after a failure too. A path is taken as relative to
 * `folder`, which is empty or ends in a slash. */
kmcl_status kmcl_value_parse(kmcl_key key, const char *text, const char *folder, kmcl_value *value);

/* Sets a message that says what the key takes instead of `found`. */
void kmcl_explain_bad_value(kmcl_key key, const char *found);

#endif

/* JSON to and from text. When memory runs out, json_loadb() blames the text, and json_dumps()
 * may drop a key and report success. These report the lack of memory. */
#ifndef KMCL_BASE_JSON_H
#define KMCL_BASE_JSON_H

#include <kmeans_cl/common.h>

#include <jansson.h>

/* Fails with KMCL_ERROR_FILE and the parser's message if the text is not JSON. */
kmcl_status kmcl_json_parse(const char *text, size_t bytes, json_t **value);

/* For the caller to free; NULL if memory ran out or `value` is NULL. */
char *kmcl_json_text(const json_t *value, size_t flags);

#endif

/* What an options handle holds. */
#ifndef KMCL_CONFIG_OPTIONS_H
#define KMCL_CONFIG_OPTIONS_H

#include "config/table.h"
#include "config/value.h"

/* Each load is a layer, and so is each run of kmcl_options_set() calls between loads. That is how a
 * flag wins over a more specific key of the file. */
struct kmcl_options {
    uint64_t layer;
    kmcl_value values[KMCL_KEY_COUNT];
    kmcl_options *next; /* the `per_device` entries, whose `match` is their key `device` */
};

/* Sets the keys that YAML text names. `source` opens each message, and `folder` is as for
 * kmcl_value_parse(). A failure may leave some set. */
kmcl_status kmcl_yaml_read_config(kmcl_options *options, const char *text, size_t length,
                                  const char *source, const char *folder);

/* The same for text that is the value of one key. */
kmcl_status kmcl_yaml_read_value(kmcl_options *options, kmcl_key key, const char *text);

/* Takes over a parsed value. */
void kmcl_options_put(kmcl_options *options, kmcl_key key, kmcl_value value);

/* Sets a key from text that is not YAML; NULL is the default. */
kmcl_status kmcl_options_put_text(kmcl_options *options, kmcl_key key, const char *text,
                                  const char *folder);

constexpr size_t KMCL_MAX_CONFIG_BYTES = (size_t)256 * 1024;

#endif

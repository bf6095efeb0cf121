/* Settings, under the keys of the YAML config. Nested keys are dotted: "mass_update.strategy". */
#ifndef KMEANS_CL_OPTIONS_H
#define KMEANS_CL_OPTIONS_H

#include <kmeans_cl/common.h>

typedef struct kmcl_options kmcl_options;

/* Every key starts at its default. Functions that read options take NULL for the defaults. */
KMCL_API kmcl_status kmcl_options_create(kmcl_options **options);
KMCL_API kmcl_status kmcl_options_copy(const kmcl_options *options, kmcl_options **copy);
KMCL_API void kmcl_options_free(kmcl_options *options);

/* Sets a key from text, as a flag would: kmcl_options_set(options, "max_iter", "50"). In a key, `-`
 * stands for `_`. A NULL value is the default. What is set here wins over all that was loaded
 * before, `per_device` included. After a failure, here and in the loaders, the options are as they
 * were. */
KMCL_API kmcl_status kmcl_options_set(kmcl_options *options, const char *key, const char *value);

/* Set the keys that the YAML names. Paths in a file are relative to that file. */
KMCL_API kmcl_status kmcl_options_load_file(kmcl_options *options, const char *path);
KMCL_API kmcl_status kmcl_options_load_string(kmcl_options *options, const char *yaml);

/* A key's value in its normal spelling ("true", "300"), valid until the options change. NULL for
 * an unknown key or one with no value. */
KMCL_API const char *kmcl_options_get(const kmcl_options *options, const char *key);

/* The value taken as a path, so relative to the file that set it. It differs from
 * kmcl_options_get() only for `input.weights`, which may also name a column. */
KMCL_API const char *kmcl_options_get_path(const kmcl_options *options, const char *key);

/* An item of a key that holds a list; NULL past the last. */
KMCL_API const char *kmcl_options_get_item(const kmcl_options *options, const char *key,
                                           size_t index);

typedef enum kmcl_option_type {
    KMCL_OPTION_BOOLEAN,
    KMCL_OPTION_INTEGER,
    KMCL_OPTION_NUMBER,
    KMCL_OPTION_CHOICE,
    KMCL_OPTION_TEXT,
    KMCL_OPTION_PATH,
    KMCL_OPTION_LIST, /* a YAML sequence, or text with commas */
    KMCL_OPTION_YAML, /* nested settings, as YAML text */
} kmcl_option_type;

typedef struct kmcl_option_info {
    const char *key;
    kmcl_option_type type;
    const char *default_value; /* NULL: none */
    const char *help;
    const char *values; /* what it takes, in words: "auto, fused, three_stage" */
} kmcl_option_info;

/* A row of the option table; NULL past the last. */
KMCL_API const kmcl_option_info *kmcl_option_at(size_t index);

#endif

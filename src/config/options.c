#include "config/options.h"

#include "base/status.h"
#include "config/parse.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

kmcl_status kmcl_options_create(kmcl_options **options)
{
    KMCL_REQUIRE(options);
    *options = calloc(1, sizeof **options);
    if (!*options)
        return KMCL_OUT_OF_MEMORY();
    (*options)->layer = 1;
    return KMCL_OK;
}

void kmcl_options_free(kmcl_options *options)
{
    while (options) {
        kmcl_options *next = options->next;
        for (kmcl_key key = 0; key < KMCL_KEY_COUNT; key++)
            kmcl_value_clear(&options->values[key]);
        free(options);
        options = next;
    }
}

static kmcl_status copy_entries(const kmcl_options *options, kmcl_options **copy)
{
    for (; options; options = options->next, copy = &(*copy)->next) {
        KMCL_TRY(kmcl_options_create(copy));
        (*copy)->layer = options->layer;
        for (kmcl_key key = 0; key < KMCL_KEY_COUNT; key++)
            KMCL_TRY(kmcl_value_copy(&options->values[key], &(*copy)->values[key]));
    }
    return KMCL_OK;
}

kmcl_status kmcl_options_copy(const kmcl_options *options, kmcl_options **copy)
{
    KMCL_REQUIRE(copy);
    const kmcl_status status = options ? copy_entries(options, copy) : kmcl_options_create(copy);
    if (status != KMCL_OK) {
        kmcl_options_free(*copy);
        *copy = nullptr;
    }
    return status;
}

void kmcl_options_put(kmcl_options *options, kmcl_key key, kmcl_value value)
{
    kmcl_value_clear(&options->values[key]);
    options->values[key] = value;
    options->values[key].layer = options->layer;
    if (key == KMCL_KEY_PER_DEVICE) {
        kmcl_options_free(options->next);
        options->next = nullptr;
    }
}

kmcl_status kmcl_options_put_text(kmcl_options *options, kmcl_key key, const char *text,
                                  const char *folder)
{
    kmcl_value value = {};
    const kmcl_status status = text ? kmcl_value_parse(key, text, folder, &value) : KMCL_OK;
    if (status == KMCL_OK)
        kmcl_options_put(options, key, value);
    else
        kmcl_value_clear(&value);
    return status;
}

/* Changes that can fail half-way are made to a draft, which this adopts or drops. */
static kmcl_status settle(kmcl_options *options, kmcl_options *draft, kmcl_status status)
{
    if (status == KMCL_OK) {
        const kmcl_options old = *options;
        *options = *draft;
        *draft = old;
    }
    kmcl_options_free(draft);
    return status;
}

static bool is_yaml(kmcl_key key, const char *text)
{
    const kmcl_option_type type = kmcl_option_table[key].info.type;
    return type == KMCL_OPTION_YAML ||
           (type == KMCL_OPTION_LIST && text[0] == '[' && text[strlen(text) - 1] == ']');
}

kmcl_status kmcl_options_set(kmcl_options *options, const char *key, const char *value)
{
    KMCL_REQUIRE(options);
    KMCL_REQUIRE(key);
    const kmcl_key found = kmcl_key_named(key);
    if (found == KMCL_KEY_COUNT) {
        kmcl_explain_unknown_key(key);
        return KMCL_ERROR_OPTION;
    }
    if (!value || !is_yaml(found, value))
        return kmcl_options_put_text(options, found, value, "");
    kmcl_options *draft = nullptr;
    KMCL_TRY(kmcl_options_copy(options, &draft));
    return settle(options, draft, kmcl_yaml_read_value(draft, found, value));
}

static kmcl_status load(kmcl_options *options, const char *text, size_t length, const char *source,
                        const char *folder)
{
    kmcl_options *draft = nullptr;
    KMCL_TRY(kmcl_options_copy(options, &draft));
    draft->layer++;
    const kmcl_status status = kmcl_yaml_read_config(draft, text, length, source, folder);
    draft->layer++;
    return settle(options, draft, status);
}

kmcl_status kmcl_options_load_string(kmcl_options *options, const char *yaml)
{
    KMCL_REQUIRE(options);
    KMCL_REQUIRE(yaml);
    return load(options, yaml, strlen(yaml), "config", "");
}

kmcl_status kmcl_options_load_file(kmcl_options *options, const char *path)
{
    KMCL_REQUIRE(options);
    KMCL_REQUIRE(path);
    FILE *file = fopen(path, "rbe");
    if (!file)
        return KMCL_FAIL(KMCL_ERROR_FILE, "cannot read %s: %s", path, strerror(errno));

    const char *slash = strrchr(path, '/');
    char *folder = strndup(path, slash ? (size_t)(slash + 1 - path) : 0);
    char *text = malloc(KMCL_MAX_CONFIG_BYTES + 1);
    const size_t length = text ? fread(text, 1, KMCL_MAX_CONFIG_BYTES + 1, file) : 0;
    kmcl_status status = KMCL_OK;
    if (!folder || !text)
        status = KMCL_OUT_OF_MEMORY();
    else if (ferror(file))
        status = KMCL_FAIL(KMCL_ERROR_FILE, "cannot read %s: %s", path, strerror(errno));
    else
        status = load(options, text, length, path, folder);
    free(text);
    free(folder);
    fclose(file);
    return status;
}

static kmcl_key key_or_none(const char *name)
{
    return name ? kmcl_key_named(name) : KMCL_KEY_COUNT;
}

const char *kmcl_options_get(const kmcl_options *options, const char *key)
{
    const kmcl_key found = key_or_none(key);
    if (found == KMCL_KEY_COUNT)
        return nullptr;
    const char *text = options ? options->values[found].text : nullptr;
    return text ? text : kmcl_option_table[found].info.default_value;
}

const char *kmcl_options_get_path(const kmcl_options *options, const char *key)
{
    const kmcl_key found = key_or_none(key);
    if (options && found < KMCL_KEY_COUNT &&
        kmcl_option_table[found].syntax == KMCL_SYNTAX_NAME_OR_PATH && options->values[found].count)
        return options->values[found].items[0];
    return kmcl_options_get(options, key);
}

const char *kmcl_options_get_item(const kmcl_options *options, const char *key, size_t index)
{
    const kmcl_key found = key_or_none(key);
    if (!options || found == KMCL_KEY_COUNT ||
        kmcl_option_table[found].info.type != KMCL_OPTION_LIST)
        return nullptr;
    const kmcl_value *value = &options->values[found];
    return index < value->count ? value->items[index] : nullptr;
}

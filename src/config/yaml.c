/* YAML into options. */
#include "config/options.h"

#include "base/status.h"
#include "config/parse.h"

#include <stdio.h>
#include <string.h>
#include <yaml.h>

constexpr int MAX_DEPTH = 8;
constexpr int MAX_ANCHORS_AND_ALIASES = 64;
constexpr int MAX_DEVICE_ENTRIES = 64;
constexpr int KEY_BYTES = 128;

typedef struct reader {
    const char *text;
    size_t length;
    const char *source;
    const char *folder;
    yaml_document_t document;
    size_t line; /* of the fault, from 1 */
} reader;

/* The top level, or one `per_device` entry. */
typedef struct scope {
    kmcl_options *options;
    bool is_entry;
    size_t lines[KMCL_KEY_COUNT]; /* where each key was set */
} scope;

#define REFUSE(...) KMCL_FAIL(KMCL_ERROR_OPTION, __VA_ARGS__)

static size_t line_of_offset(const reader *r, size_t offset)
{
    size_t line = 1;
    for (size_t i = 0; i < offset && i < r->length; i++)
        line += r->text[i] == '\n';
    return line;
}

/* A cause of a syntax error that cannot be seen in an editor; NULL if there is none. */
static const char *invisible_fault(const reader *r)
{
    size_t i = 0;
    for (size_t line = 1; line < r->line && i < r->length; i++)
        line += r->text[i] == '\n';
    while (i < r->length && r->text[i] == ' ')
        i++;
    if (i < r->length && r->text[i] == '\t')
        return "the line is indented with a tab, but YAML takes only spaces";
    return memmem(r->text, r->length, "\xc2\xa0", 2)
               ? "not valid YAML, and it holds a non-breaking space: type a plain one"
               : nullptr;
}

static kmcl_status refuse_syntax(reader *r, const yaml_parser_t *parser)
{
    /* libyaml names no error at all when it cannot copy a tag. */
    if (parser->error == YAML_MEMORY_ERROR || parser->error == YAML_NO_ERROR)
        return KMCL_OUT_OF_MEMORY();
    if (parser->error == YAML_READER_ERROR) {
        r->line = line_of_offset(r, parser->problem_offset);
        return REFUSE("%s; a config is text saved as UTF-8", parser->problem);
    }
    r->line = parser->problem_mark.line + 1;
    if (invisible_fault(r))
        return REFUSE("%s", invisible_fault(r));
    if (!parser->context)
        return REFUSE("not valid YAML: %s; check the indentation and the space after each colon",
                      parser->problem);
    return REFUSE("not valid YAML: %s %s that starts in line %zu; put quotes around a value that "
                  "starts with punctuation",
                  parser->problem, parser->context, parser->context_mark.line + 1);
}

static bool names_a_node(const yaml_event_t *event)
{
    switch (event->type) {
    case YAML_ALIAS_EVENT:
        return true;
    case YAML_SCALAR_EVENT:
        return event->data.scalar.anchor != nullptr;
    case YAML_SEQUENCE_START_EVENT:
        return event->data.sequence_start.anchor != nullptr;
    case YAML_MAPPING_START_EVENT:
        return event->data.mapping_start.anchor != nullptr;
    default:
        return false;
    }
}

/* Runs before the document is built, which takes quadratic time in depth and in anchors. */
static kmcl_status check_limits(reader *r, yaml_parser_t *parser)
{
    size_t depth = 0;
    size_t named = 0;
    size_t documents = 0;
    for (yaml_event_type_t type = YAML_NO_EVENT; type != YAML_STREAM_END_EVENT;) {
        yaml_event_t event;
        if (!yaml_parser_parse(parser, &event))
            return refuse_syntax(r, parser);
        type = event.type;
        r->line = event.start_mark.line + 1;
        named += names_a_node(&event);
        const bool is_blank = type == YAML_SCALAR_EVENT && event.data.scalar.length == 0;
        yaml_event_delete(&event);

        const bool opens = type == YAML_SEQUENCE_START_EVENT || type == YAML_MAPPING_START_EVENT;
        documents += type == YAML_DOCUMENT_START_EVENT;
        depth += opens;
        depth -= type == YAML_SEQUENCE_END_EVENT || type == YAML_MAPPING_END_EVENT;
        if (documents > 1 && (opens || (type == YAML_SCALAR_EVENT && !is_blank)))
            return REFUSE("a second YAML document starts here, but a config is one");
        if (depth > MAX_DEPTH)
            return REFUSE("nested too deeply: the limit is %d levels", MAX_DEPTH);
        if (named > MAX_ANCHORS_AND_ALIASES)
            return REFUSE("too many anchors and aliases: the limit is %d", MAX_ANCHORS_AND_ALIASES);
    }
    return KMCL_OK;
}

static kmcl_status build_document(reader *r, yaml_parser_t *parser)
{
    return yaml_parser_load(parser, &r->document) ? KMCL_OK : refuse_syntax(r, parser);
}

static kmcl_status run_parser(reader *r, kmcl_status (*pass)(reader *, yaml_parser_t *))
{
    yaml_parser_t parser;
    if (!yaml_parser_initialize(&parser))
        return KMCL_OUT_OF_MEMORY();
    yaml_parser_set_input_string(&parser, (const unsigned char *)r->text, r->length);
    const kmcl_status status = pass(r, &parser);
    yaml_parser_delete(&parser);
    return status;
}

static const yaml_node_t *node_at(reader *r, int index)
{
    return yaml_document_get_node(&r->document, index);
}

/* NULL for a node that is not plain text. */
static const char *text_of(const yaml_node_t *node)
{
    if (node->type != YAML_SCALAR_NODE)
        return nullptr;
    const char *text = (const char *)node->data.scalar.value;
    return strlen(text) == node->data.scalar.length ? text : nullptr;
}

static bool is_null(const yaml_node_t *node)
{
    const char *text = text_of(node);
    return text && node->data.scalar.style == YAML_PLAIN_SCALAR_STYLE &&
           (!*text || strcmp(text, "~") == 0 || kmcl_same_word(text, "null"));
}

static kmcl_status refuse_node(kmcl_key key, const yaml_node_t *node)
{
    kmcl_explain_bad_value(key, node->type == YAML_SEQUENCE_NODE  ? "a list"
                                : node->type == YAML_MAPPING_NODE ? "a set of keys"
                                                                  : "text with a NUL character");
    return KMCL_ERROR_OPTION;
}

static kmcl_status read_list(reader *r, kmcl_options *options, kmcl_key key,
                             const yaml_node_t *list)
{
    kmcl_value *value = &options->values[key];
    kmcl_options_put(options, key, (kmcl_value){});
    size_t bytes = 0;
    for (const yaml_node_item_t *item = list->data.sequence.items.start;
         item < list->data.sequence.items.top; item++) {
        const yaml_node_t *node = node_at(r, *item);
        r->line = node->start_mark.line + 1;
        if (!text_of(node))
            return refuse_node(key, node);
        bytes += node->data.scalar.length;
        if (bytes > KMCL_MAX_CONFIG_BYTES)
            return REFUSE("aliases make this list longer than a config may be");
        KMCL_TRY(kmcl_value_add_item(value, text_of(node), node->data.scalar.length));
    }
    return kmcl_value_join_items(value);
}

/* The recursion ends with the keys: no section lies in a section, and no entry holds entries.
 * NOLINTBEGIN(misc-no-recursion) */
static kmcl_status read_mapping(reader *r, scope *s, const char *section,
                                const yaml_node_t *mapping);

static kmcl_status read_device_entries(reader *r, kmcl_options *options, const yaml_node_t *list)
{
    kmcl_options_put(options, KMCL_KEY_PER_DEVICE, (kmcl_value){});
    kmcl_options **link = &options->next;
    const yaml_node_item_t *first = list->data.sequence.items.start;
    for (const yaml_node_item_t *item = first; item < list->data.sequence.items.top; item++) {
        const yaml_node_t *node = node_at(r, *item);
        r->line = node->start_mark.line + 1;
        if (item - first == MAX_DEVICE_ENTRIES)
            return REFUSE("too many `per_device` entries: the limit is %d", MAX_DEVICE_ENTRIES);
        KMCL_TRY(kmcl_options_create(link));
        scope entry = {.options = *link, .is_entry = true};
        entry.options->layer = options->layer;
        if (node->type == YAML_MAPPING_NODE)
            KMCL_TRY(read_mapping(r, &entry, "", node));
        r->line = node->start_mark.line + 1;
        if (!entry.options->values[KMCL_KEY_DEVICE].text)
            return REFUSE("a `per_device` entry needs a `match`, as in {match: gpu, ...}");
        link = &entry.options->next;
    }
    return KMCL_OK;
}

static kmcl_status read_value(reader *r, kmcl_options *options, kmcl_key key,
                              const yaml_node_t *node)
{
    const kmcl_option_type type = kmcl_option_table[key].info.type;
    if (node->type == YAML_SEQUENCE_NODE && type == KMCL_OPTION_LIST)
        return read_list(r, options, key, node);
    if (node->type == YAML_SEQUENCE_NODE && type == KMCL_OPTION_YAML)
        return read_device_entries(r, options, node);
    if (!text_of(node))
        return refuse_node(key, node);
    if (node->data.scalar.style == YAML_LITERAL_SCALAR_STYLE && !*text_of(node))
        return REFUSE("a bare | means something else in YAML: write \"|\" in quotes");
    return kmcl_options_put_text(options, key, is_null(node) ? nullptr : text_of(node), r->folder);
}

static kmcl_status read_pair(reader *r, scope *s, const char *name, const yaml_node_t *node)
{
    const bool is_match = s->is_entry && kmcl_same_word(name, "match");
    const kmcl_key key = is_match ? KMCL_KEY_DEVICE : kmcl_key_named(name);
    if (key == KMCL_KEY_COUNT) {
        const bool is_section = kmcl_first_key_under(name) < KMCL_KEY_COUNT;
        if (is_section && node->type == YAML_MAPPING_NODE)
            return read_mapping(r, s, name, node);
        if (is_section && is_null(node))
            return KMCL_OK;
        kmcl_explain_unknown_key(name);
        return KMCL_ERROR_OPTION;
    }
    if (s->is_entry && !is_match && (key < KMCL_KEY_MEMORY_LIMIT || key > KMCL_KEY_LABELING))
        return REFUSE("a `per_device` entry cannot set `%s`: it takes `match` and the keys from "
                      "`memory_limit` to `labeling`",
                      name);
    if (s->lines[key])
        return REFUSE("`%s` is already set in line %zu", name, s->lines[key]);
    s->lines[key] = r->line;
    return read_value(r, s->options, key, node);
}

static kmcl_status read_mapping(reader *r, scope *s, const char *section,
                                const yaml_node_t *mapping)
{
    const yaml_node_pair_t *first = mapping->data.mapping.pairs.start;
    for (const yaml_node_pair_t *pair = first; pair < mapping->data.mapping.pairs.top; pair++) {
        const yaml_node_t *key = node_at(r, pair->key);
        const char *word = text_of(key);
        r->line = key->start_mark.line + 1;
        if (!word)
            return REFUSE("a key must be a word");
        if (strcmp(word, "<<") == 0)
            return REFUSE("YAML's merge key << is not supported: write the keys out");
        char name[KEY_BYTES];
        snprintf(name, sizeof name, "%s%s%s", section, *section ? "." : "", word);
        for (const yaml_node_pair_t *earlier = first; earlier < pair; earlier++) {
            const yaml_node_t *other = node_at(r, earlier->key);
            if (kmcl_same_word(word, text_of(other)))
                return REFUSE("`%s` is already set in line %zu", name, other->start_mark.line + 1);
        }
        KMCL_TRY(read_pair(r, s, name, node_at(r, pair->value)));
    }
    return KMCL_OK;
}
/* NOLINTEND(misc-no-recursion) */

/* `key` is KMCL_KEY_COUNT for a whole config. */
static kmcl_status read_root(reader *r, kmcl_options *options, kmcl_key key)
{
    const yaml_node_t *root = yaml_document_get_root_node(&r->document);
    r->line = root ? root->start_mark.line + 1 : 1;
    if (key < KMCL_KEY_COUNT)
        return root ? read_value(r, options, key, root)
                    : kmcl_options_put_text(options, key, "", "");
    if (!root || is_null(root))
        return KMCL_OK;
    if (root->type != YAML_MAPPING_NODE)
        return REFUSE("a config is made of `key: value` lines, with a space after the colon");
    return read_mapping(r, &(scope){.options = options}, "", root);
}

static kmcl_status read_text(reader *r, kmcl_options *options, kmcl_key key)
{
    if (r->length > KMCL_MAX_CONFIG_BYTES)
        return REFUSE("%s: too large for a config: the limit is %zu KiB", r->source,
                      KMCL_MAX_CONFIG_BYTES / 1024);
    kmcl_status status = run_parser(r, check_limits);
    if (status == KMCL_OK)
        status = run_parser(r, build_document);
    if (status == KMCL_OK) {
        status = read_root(r, options, key);
        yaml_document_delete(&r->document);
    }
    if (status == KMCL_ERROR_OPTION)
        kmcl_set_error("%s:%zu: %s", r->source, r->line, kmcl_last_error());
    return status;
}

kmcl_status kmcl_yaml_read_config(kmcl_options *options, const char *text, size_t length,
                                  const char *source, const char *folder)
{
    reader r = {.text = text, .length = length, .source = source, .folder = folder};
    return read_text(&r, options, KMCL_KEY_COUNT);
}

kmcl_status kmcl_yaml_read_value(kmcl_options *options, kmcl_key key, const char *text)
{
    const char *name = kmcl_option_table[key].info.key;
    reader r = {.text = text, .length = strlen(text), .source = name, .folder = ""};
    return read_text(&r, options, key);
}

#include "config/parse.h"

#include "base/sizes.h"
#include "base/status.h"
#include "config/settings.h"

#include <kmeans_cl/strategy.h>

#include <errno.h>
#include <inttypes.h>
#include <locale.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

constexpr int WORD_BYTES = 128;

typedef struct spelling {
    const char *typed;
    const char *normal;
} spelling;

static const spelling booleans[] = {
    {"true", "true"}, {"yes", "true"},  {"on", "true"}, {"1", "true"},      {"false", "false"},
    {"no", "false"},  {"off", "false"}, {"0", "false"}, {nullptr, nullptr},
};
static const spelling delimiters[] = {
    {"auto", "auto"}, {"comma", ","}, {"semicolon", ";"}, {"tab", "\t"},
    {"\\t", "\t"},    {"space", " "}, {nullptr, nullptr},
};
static const spelling decimal_marks[] = {
    {"auto", "auto"}, {"point", "."}, {"dot", "."},       {".", "."},
    {"comma", ","},   {",", ","},     {nullptr, nullptr},
};
static const spelling seedings[] = {
    {"kmeans++", "kmeans++"},  {"k-means++", "kmeans++"}, {"kmeans||", "kmeans||"},
    {"k-means||", "kmeans||"}, {"random", "random"},      {nullptr, nullptr},
};

static const char *normal_spelling(const spelling *known, const char *text)
{
    while (known->typed && !kmcl_same_word(known->typed, text))
        known++;
    return known->normal;
}

void kmcl_explain_bad_value(kmcl_key key, const char *found)
{
    const kmcl_option_info *info = &kmcl_option_table[key].info;
    const char *kind = info->type == KMCL_OPTION_INTEGER  ? "a whole number"
                       : info->type == KMCL_OPTION_NUMBER ? "a number such as 0.001"
                                                          : "a valid value";
    kmcl_set_error("`%s`: %s is not %s; it takes: %s", info->key, found, kind, info->values);
}

static kmcl_status refuse(kmcl_key key, const char *text)
{
    char quoted[WORD_BYTES];
    snprintf(quoted, sizeof quoted, *text ? "`%.80s`" : "empty text%s", text);
    kmcl_explain_bad_value(key, quoted);
    return KMCL_ERROR_OPTION;
}

static kmcl_status out_of_range(kmcl_key key, const char *text)
{
    const kmcl_option_info *info = &kmcl_option_table[key].info;
    return KMCL_FAIL(KMCL_ERROR_OPTION, "`%s`: %s is out of range; it takes: %s", info->key, text,
                     info->values);
}

static kmcl_status keep(kmcl_value *value, const char *text, size_t length)
{
    value->text = strndup(text, length);
    return value->text ? KMCL_OK : KMCL_OUT_OF_MEMORY();
}

/* Refuses `text` if it has no normal spelling. */
static kmcl_status keep_normal(kmcl_key key, const char *text, const char *normal,
                               kmcl_value *value)
{
    return normal ? keep(value, normal, strlen(normal)) : refuse(key, text);
}

/* Reads a decimal number in any locale. `digits` gets it without the `_` of 1_000. */
static kmcl_status read_number(kmcl_key key, const char *text, char digits[WORD_BYTES],
                               double *number)
{
    if (strlen(text) >= WORD_BYTES || text[strspn(text, "0123456789_+-.eE")])
        return refuse(key, text);
    char *end = digits;
    for (const char *letter = text; *letter; letter++)
        if (*letter != '_')
            *end++ = *letter;
    *end = '\0';

    locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    if (!plain)
        return KMCL_OUT_OF_MEMORY();
    *number = strtod_l(digits, &end, plain);
    freelocale(plain);
    if (end == digits || *end)
        return refuse(key, text);
    return isfinite(*number) && *number >= 0 ? KMCL_OK : out_of_range(key, text);
}

static kmcl_status parse_number(kmcl_key key, const char *text, kmcl_value *value)
{
    char digits[WORD_BYTES];
    KMCL_TRY(read_number(key, text, digits, &value->number));
    return keep(value, digits, strlen(digits));
}

/* 1.000 is a thousand to some and one to others. */
static bool may_be_grouped(const char *digits)
{
    const char *point = strchr(digits, '.');
    return point && strcmp(point, ".000") == 0;
}

static kmcl_status parse_integer(kmcl_key key, const char *text, kmcl_value *value)
{
    const kmcl_option *option = &kmcl_option_table[key];
    const char *initial = option->info.default_value;
    /* A default may be a word, such as `auto`. */
    if (initial && initial[0] > '9' && kmcl_same_word(text, initial))
        return keep(value, initial, strlen(initial));

    char digits[WORD_BYTES];
    double number = 0;
    KMCL_TRY(read_number(key, text, digits, &number));
    if (number != floor(number) || may_be_grouped(digits))
        return refuse(key, text);
    const bool only_digits = !strpbrk(digits, ".eE");
    errno = 0;
    if (only_digits)
        value->integer = strtoull(digits, nullptr, 10);
    else if (number < 0x1p53)
        value->integer = (uint64_t)number;
    else
        return out_of_range(key, text);
    if (errno || value->integer < option->minimum || value->integer > option->maximum)
        return out_of_range(key, text);
    return keep(value, digits, (size_t)snprintf(digits, sizeof digits, "%" PRIu64, value->integer));
}

/* The bytes in a unit such as MiB or MB; 0 if it is none. A lone prefix is binary. */
static double bytes_in(const char *unit)
{
    static const char prefixes[] = "KMGT";
    if (!*unit || kmcl_same_word(unit, "B"))
        return 1;
    const char *rest = unit + 1;
    const bool binary = !*rest || kmcl_same_word(rest, "i") || kmcl_same_word(rest, "iB");
    for (size_t i = 0; prefixes[i] && (binary || kmcl_same_word(rest, "B")); i++)
        if (kmcl_same_letters(unit, prefixes + i, 1))
            return pow(binary ? 1024 : 1000, (double)i + 1);
    return 0;
}

static kmcl_status parse_bytes(kmcl_key key, const char *text, kmcl_value *value)
{
    if (kmcl_same_word(text, "auto"))
        return keep_normal(key, text, "auto", value);
    const size_t length = strspn(text, "0123456789_+-.eE");
    const double unit = bytes_in(text + length + strspn(text + length, " "));
    char amount[WORD_BYTES];
    char digits[WORD_BYTES];
    double number = 0;
    snprintf(amount, sizeof amount, "%.*s", (int)kmcl_min(length, WORD_BYTES), text);
    const kmcl_status read = read_number(key, amount, digits, &number);
    if (read == KMCL_ERROR_MEMORY)
        return read;
    if (length >= WORD_BYTES || read != KMCL_OK || may_be_grouped(digits) || number * unit < 1 ||
        number * unit > 0x1p62)
        return refuse(key, text);
    value->integer = (uint64_t)(number * unit);
    return keep(value, text, strlen(text));
}

/* One end of a range, with any spaces around it. Returns what follows, or NULL if there is none. */
static const char *read_end(const char *text, uint64_t *number)
{
    char *end = nullptr;
    text += strspn(text, " ");
    if (*text < '0' || *text > '9')
        return nullptr;
    *number = strtoull(text, &end, 10);
    return end + strspn(end, " ");
}

static kmcl_status parse_range(kmcl_key key, const char *text, kmcl_value *value)
{
    const char *name = kmcl_option_table[key].info.key;
    const char *rest = read_end(text, &value->integer);
    rest = rest && strncmp(rest, "..", 2) == 0 ? read_end(rest + 2, &value->last) : nullptr;
    if (!rest || *rest)
        return refuse(key, text);
    if (value->integer > value->last)
        return KMCL_FAIL(KMCL_ERROR_OPTION,
                         "`%s`: the range %.80s is reversed; the smaller number comes first", name,
                         text);
    if (value->integer < 2)
        return KMCL_FAIL(
            KMCL_ERROR_OPTION,
            "`%s`: the range %.80s starts below 2, and a silhouette needs two clusters", name,
            text);
    if (value->last > KMCL_MAX_RANGE_END)
        return KMCL_FAIL(KMCL_ERROR_OPTION, "`%s`: the range %.80s ends above the limit of %d",
                         name, text, KMCL_MAX_RANGE_END);
    char normal[WORD_BYTES];
    snprintf(normal, sizeof normal, "%" PRIu64 "..%" PRIu64, value->integer, value->last);
    return keep(value, normal, strlen(normal));
}

static bool find_choice(const char *choices, const char *text, const char **choice,
                        uint64_t *position)
{
    *position = 0;
    for (*choice = choices; **choice; ++*position) {
        const size_t length = strcspn(*choice, ",");
        if (length == strlen(text) && kmcl_same_letters(*choice, text, length))
            return true;
        *choice += length + strspn(*choice + length, ", ");
    }
    return false;
}

static kmcl_status parse_choice(kmcl_key key, const char *text, kmcl_value *value)
{
    const char *choices = kmcl_option_table[key].info.values;
    const char *boolean = normal_spelling(booleans, text);
    const char *choice = nullptr;
    if (!find_choice(choices, text, &choice, &value->integer) &&
        !(boolean && find_choice(choices, boolean, &choice, &value->integer)))
        return refuse(key, text);
    return keep(value, choice, strcspn(choice, ","));
}

static kmcl_status parse_strategy(kmcl_key key, const char *text, kmcl_value *value)
{
    if (kmcl_same_word(text, "auto"))
        return keep_normal(key, text, "auto", value);
    for (size_t i = 0; kmcl_strategy_at(i); i++)
        if (kmcl_same_word(text, kmcl_strategy_at(i)->name)) {
            value->integer = i + 1;
            return keep_normal(key, text, kmcl_strategy_at(i)->name, value);
        }
    kmcl_set_error("`%s`: unknown strategy `%.80s`; it takes: auto",
                   kmcl_option_table[key].info.key, text);
    for (size_t i = 0; kmcl_strategy_at(i); i++)
        kmcl_set_error("%s, %s", kmcl_last_error(), kmcl_strategy_at(i)->name);
    return KMCL_ERROR_OPTION;
}

static kmcl_status parse_delimiter(kmcl_key key, const char *text, kmcl_value *value)
{
    const bool usable = strlen(text) == 1 && strchr("\t !#$%&'*,/:;<=>?@\\^_`|~", *text);
    return keep_normal(key, text, usable ? text : normal_spelling(delimiters, text), value);
}

/* No shell sees a config file, so `~/` is expanded here. */
static kmcl_status resolve_path(const char *text, const char *folder, char **path)
{
    const char *home = strncmp(text, "~/", 2) == 0 ? getenv("HOME") : nullptr;
    if (home) {
        folder = home;
        text++;
    } else if (*text == '/' || strcmp(text, "-") == 0) {
        folder = "";
    }
    if (asprintf(path, "%s%s", folder, text) >= 0)
        return KMCL_OK;
    *path = nullptr;
    return KMCL_OUT_OF_MEMORY();
}

static kmcl_status parse_init(const char *text, const char *folder, kmcl_value *value)
{
    const char *seeding = normal_spelling(seedings, text);
    if (!seeding) {
        value->integer = KMCL_INIT_FILE;
        return resolve_path(text, folder, &value->text);
    }
    value->integer = strcmp(seeding, "random") == 0     ? KMCL_INIT_RANDOM
                     : strcmp(seeding, "kmeans||") == 0 ? KMCL_INIT_PARALLEL
                                                        : KMCL_INIT_KMEANS_PLUS_PLUS;
    return keep(value, seeding, strlen(seeding));
}

static kmcl_status parse_name_or_path(const char *text, const char *folder, kmcl_value *value)
{
    char *path = nullptr;
    kmcl_status status = resolve_path(text, folder, &path);
    if (status == KMCL_OK)
        status = kmcl_value_add_item(value, path, strlen(path));
    free(path);
    return status == KMCL_OK ? keep(value, text, strlen(text)) : status;
}

static kmcl_status parse_list(const char *text, kmcl_value *value)
{
    do {
        text += strspn(text, " ");
        const size_t span = strcspn(text, ",");
        size_t length = span;
        while (length > 0 && text[length - 1] == ' ')
            length--;
        KMCL_TRY(kmcl_value_add_item(value, text, length));
        text += span;
    } while (*text++);
    return kmcl_value_join_items(value);
}

static kmcl_status parse_by_type(kmcl_key key, const char *text, const char *folder,
                                 kmcl_value *value)
{
    switch (kmcl_option_table[key].info.type) {
    case KMCL_OPTION_BOOLEAN:
        KMCL_TRY(keep_normal(key, text, normal_spelling(booleans, text), value));
        value->integer = strcmp(value->text, "true") == 0;
        return KMCL_OK;
    case KMCL_OPTION_INTEGER:
        return parse_integer(key, text, value);
    case KMCL_OPTION_NUMBER:
        return parse_number(key, text, value);
    case KMCL_OPTION_CHOICE:
        return parse_choice(key, text, value);
    case KMCL_OPTION_TEXT:
        return keep(value, text, strlen(text));
    case KMCL_OPTION_PATH:
        return resolve_path(text, folder, &value->text);
    case KMCL_OPTION_LIST:
        return parse_list(text, value);
    case KMCL_OPTION_YAML:
        break;
    }
    return refuse(key, text);
}

kmcl_status kmcl_value_parse(kmcl_key key, const char *text, const char *folder, kmcl_value *value)
{
    if (!*text)
        return refuse(key, text);
    switch (kmcl_option_table[key].syntax) {
    case KMCL_SYNTAX_BYTES:
        return parse_bytes(key, text, value);
    case KMCL_SYNTAX_COUNT_OR_RANGE:
        return (strstr(text, "..") ? parse_range : parse_integer)(key, text, value);
    case KMCL_SYNTAX_DECIMAL_MARK:
        return keep_normal(key, text, normal_spelling(decimal_marks, text), value);
    case KMCL_SYNTAX_DELIMITER:
        return parse_delimiter(key, text, value);
    case KMCL_SYNTAX_INIT:
        return parse_init(text, folder, value);
    case KMCL_SYNTAX_NAME_OR_PATH:
        return parse_name_or_path(text, folder, value);
    case KMCL_SYNTAX_STRATEGY:
        return parse_strategy(key, text, value);
    case KMCL_SYNTAX_OF_TYPE:
        break;
    }
    return parse_by_type(key, text, folder, value);
}

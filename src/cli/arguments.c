#include "cli/arguments.h"

#include "cli/preset.h"
#include "io/console.h"

#include <string.h>
#include <strings.h>

static bool is_switch(const char *name)
{
    return strcmp(name, "help") == 0 || strcmp(name, "json") == 0;
}

static bool is_flag(const char *word)
{
    return word[0] == '-' && word[1] != '\0';
}

static const short_flag *find_letter(const short_flag *letters, char letter)
{
    while (letters->letter && letters->letter != letter)
        letters++;
    return letters->letter ? letters : nullptr;
}

static bool is_truth_value(const char *word)
{
    static const char *const spellings[] = {"true", "false", "yes", "no",   "on",
                                            "off",  "1",     "0",   "auto", nullptr};
    size_t i = 0;
    while (spellings[i] && strcasecmp(word, spellings[i]) != 0)
        i++;
    return spellings[i] != nullptr;
}

const kmcl_option_info *option_of_flag(const char *name)
{
    char *key = formatted("%s", name);
    for (char *dash = key; (dash = strchr(dash, '-'));)
        *dash = '_';
    const kmcl_option_info *option = nullptr;
    for (size_t i = 0; (option = kmcl_option_at(i)) && strcasecmp(option->key, key) != 0;)
        i++;
    free(key);
    return option;
}

static bool is_boolean_key(const char *name)
{
    const kmcl_option_info *option = option_of_flag(name);
    return option && strstr(option->values, "true, false");
}

/* A value may start with a dash, as -200 does, but is no flag of the command's. */
static bool is_value(const char *word, const short_flag *letters)
{
    if (!word || !is_flag(word))
        return word != nullptr;
    return word[1] != '-' && !find_letter(letters, word[1]);
}

/* Adds the flag's long name. `*attached` is a value in the same word: --seed=1, -k3. */
static kmcl_status add_name(const char *word, const short_flag *letters, arguments *parsed,
                            const char **attached)
{
    if (word[1] == '-') {
        const char *equals = strchrnul(word, '=');
        strings_add(&parsed->names, allocated(strndup(word + 2, (size_t)(equals - word) - 2)));
        *attached = *equals ? equals + 1 : nullptr;
        return KMCL_OK;
    }
    const short_flag *flag = find_letter(letters, word[1]);
    if (!flag)
        return FAIL(KMCL_ERROR_OPTION, "unknown flag %s; see --help", word);
    strings_add(&parsed->names, formatted("%s", flag->name));
    *attached = word[2] ? word + 2 + (word[2] == '=') : nullptr;
    return KMCL_OK;
}

/* Moves `*words` on to the last word that the flag takes. */
static kmcl_status add_flag(char ***words, const short_flag *letters, arguments *parsed)
{
    const char *word = (*words)[0], *next = (*words)[1], *value = nullptr;
    TRY(add_name(word, letters, parsed, &value));
    const char *name = parsed->names.items[parsed->names.count - 1];
    if (is_switch(name) && value)
        return FAIL(KMCL_ERROR_OPTION, "--%s takes no value", name);
    if (is_switch(name) || (!value && is_boolean_key(name) && !(next && is_truth_value(next))))
        value = "true";
    if (!value && !is_value(next, letters))
        return FAIL(KMCL_ERROR_OPTION, "%s is unknown or lacks its value; see --help", word);
    strings_add(&parsed->values, formatted("%s", value ? value : *++*words));
    return KMCL_OK;
}

kmcl_status arguments_parse(char **words, const short_flag *letters, size_t most_operands,
                            arguments *parsed)
{
    *parsed = (arguments){};
    for (bool flags_ended = false; *words; words++) {
        if (!flags_ended && strcmp(*words, "--") == 0)
            flags_ended = true;
        else if (!flags_ended && is_flag(*words))
            TRY(add_flag(&words, letters, parsed));
        else if (parsed->operand_count < most_operands)
            parsed->operands[parsed->operand_count++] = *words;
        else
            return FAIL(KMCL_ERROR_OPTION, "unexpected argument '%s'; see --help", *words);
    }
    return KMCL_OK;
}

void arguments_free(arguments *parsed)
{
    strings_free(&parsed->names);
    strings_free(&parsed->values);
}

const char *arguments_flag(const arguments *parsed, const char *name)
{
    for (size_t i = parsed->values.count; i--;)
        if (strcmp(parsed->names.items[i], name) == 0)
            return parsed->values.items[i];
    return nullptr;
}

kmcl_status arguments_to_options(const arguments *parsed, kmcl_options **options)
{
    TRY(checked(kmcl_options_create(options)));
    if (built_in.yaml)
        TRY(checked(kmcl_options_load_string(*options, built_in.yaml)));
    for (const char *const *pair = built_in.paths; pair && *pair; pair += 2)
        TRY(checked(kmcl_options_set(*options, pair[0], pair[1])));
    for (size_t i = 0; i < parsed->values.count; i++)
        if (strcmp(parsed->names.items[i], "config") == 0 &&
            checked(kmcl_options_load_file(*options, parsed->values.items[i])) != KMCL_OK)
            return KMCL_ERROR_OPTION;
    for (size_t i = 0; i < parsed->values.count; i++) {
        const char *name = parsed->names.items[i];
        if (!is_switch(name) && strcmp(name, "config") != 0)
            TRY(checked(kmcl_options_set(*options, name, parsed->values.items[i])));
    }
    return KMCL_OK;
}

/* Reading the command line. */
#ifndef KMCL_CLI_ARGUMENTS_H
#define KMCL_CLI_ARGUMENTS_H

#include "io/memory.h"

#include <kmeans_cl/options.h>

constexpr int MOST_OPERANDS = 2;

typedef struct short_flag {
    char letter;
    const char *name;
} short_flag;

/* Flags under their long names, without the dashes. Those that take no value have "true". */
typedef struct arguments {
    const char *operands[MOST_OPERANDS];
    size_t operand_count;
    strings names, values;
} arguments;

/* `words` ends with NULL and `letters` with a zero letter. Free the result after a failure too. */
kmcl_status arguments_parse(char **words, const short_flag *letters, size_t most_operands,
                            arguments *parsed);
void arguments_free(arguments *parsed);

/* The last value of a flag, or NULL. */
const char *arguments_flag(const arguments *parsed, const char *name);

/* The config key that a flag's long name stands for, or NULL. */
const kmcl_option_info *option_of_flag(const char *name);

/* The preset, over it the config file if one is named, and over that every flag that is not the
 * command's own. */
kmcl_status arguments_to_options(const arguments *parsed, kmcl_options **options);

#endif

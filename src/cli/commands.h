/* The subcommands. Each has printed its message when it returns a failure. */
#ifndef KMCL_CLI_COMMANDS_H
#define KMCL_CLI_COMMANDS_H

#include "cli/arguments.h"

typedef struct command {
    const char *name;
    const char *purpose;
    const char *help;
    bool (*takes_key)(const char *key); /* the config keys that its help lists; may be NULL */
    const short_flag *letters;
    size_t most_operands;
    kmcl_status (*run)(const arguments *parsed);
} command;

extern const command fit_command, predict_command, tune_command, generate_command;
extern const command devices_command, strategies_command;

#endif

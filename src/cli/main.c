#include "base/sizes.h"
#include "cli/commands.h"
#include "cli/driver_cache.h"
#include "cli/launcher.h"
#include "cli/preset.h"
#include "io/console.h"
#include "io/interrupt.h"

#include <errno.h>
#include <string.h>

constexpr int EXIT_USAGE = 2;
constexpr int EXIT_INTERRUPTED = 130;

static const command *const commands[] = {&fit_command,        &predict_command, &devices_command,
                                          &strategies_command, &tune_command,    &generate_command};

static void print_overview(FILE *stream)
{
    fputs("Usage: kmeans-cl COMMAND [ARGUMENTS]\n\n"
          "Exact k-means on OpenCL devices.\n\nCommands:\n",
          stream);
    for (size_t i = 0; i < KMCL_COUNT(commands); i++)
        fprintf(stream, "  %-12s%s\n", commands[i]->name, commands[i]->purpose);
    fputs("\nExamples:\n"
          "  kmeans-cl generate -k 5 -o points.csv\n"
          "  kmeans-cl fit points.csv -k 5 -o out\n"
          "  kmeans-cl predict out/model.safetensors points.csv -o labelled\n\n"
          "`kmeans-cl COMMAND --help` lists a command's flags; --version gives the version.\n",
          stream);
}

static void print_help(const command *chosen)
{
    if (built_in.program)
        printf("Usage: %s [DATA] [-k N] [-o DIR] [--json] [--KEY VALUE ...]\n\n"
               "Runs `kmeans-cl fit` with this config built in:\n\n%s\n",
               built_in.program, built_in.yaml);
    else
        fputs(chosen->help, stdout);
    if (chosen->takes_key)
        fputs("\nConfig keys, each also a flag that wins over the file:\n", stdout);
    const kmcl_option_info *option = nullptr;
    for (size_t i = 0; chosen->takes_key && (option = kmcl_option_at(i)); i++) {
        if (!chosen->takes_key(option->key))
            continue;
        fputs("  --", stdout);
        for (const char *letter = option->key; *letter; letter++)
            putchar(*letter == '_' ? '-' : *letter);
        printf(" <%s>\n      %s", option->values, option->help);
        if (option->default_value)
            printf(" (default: %s)", option->default_value);
        putchar('\n');
    }
}

static kmcl_status run_command(const command *chosen, char **words)
{
    arguments parsed = {};
    kmcl_status status = chosen == &fit_command ? launcher_join() : KMCL_OK;
    if (status == KMCL_OK)
        status = arguments_parse(words, chosen->letters, chosen->most_operands, &parsed);
    if (status == KMCL_OK && arguments_flag(&parsed, "help"))
        print_help(chosen);
    else if (status == KMCL_OK)
        status = chosen->run(&parsed);
    arguments_free(&parsed);
    return status;
}

static const command *command_named(const char *name)
{
    for (size_t i = 0; name && i < KMCL_COUNT(commands); i++)
        if (strcmp(name, commands[i]->name) == 0)
            return commands[i];
    return nullptr;
}

static kmcl_status dispatch(char **words)
{
    const char *first = words[0];
    if (built_in.program && !(first && strcmp(first, "--version") == 0))
        return run_command(&fit_command, words);
    if (!first) {
        print_overview(stderr);
        return KMCL_ERROR_OPTION;
    }
    if (command_named(first))
        return run_command(command_named(first), words + 1);
    if (strcmp(first, "--version") == 0)
        printf("kmeans-cl %s\n", kmcl_version());
    else if (strcmp(first, "--help") != 0 && strcmp(first, "-h") != 0 && strcmp(first, "help") != 0)
        return FAIL(KMCL_ERROR_OPTION, "unknown command '%s'; `kmeans-cl --help` lists them",
                    first);
    else if (command_named(words[1]))
        print_help(command_named(words[1]));
    else
        print_overview(stdout);
    return KMCL_OK;
}

int main(int count, char **words)
{
    static char error_buffer[BUFSIZ];
    setvbuf(stderr, error_buffer, _IOLBF, sizeof error_buffer);
    interrupts_install();
    driver_cache_arrange();
    kmcl_status status = dispatch(words + (count > 0));
    if ((fflush(stdout) != 0 || ferror(stdout)) && status == KMCL_OK)
        status = FAIL(KMCL_ERROR_FILE, "cannot write to standard output: %s", strerror(errno));
    switch (launcher_leave(status)) {
    case KMCL_OK:
        return EXIT_SUCCESS;
    case KMCL_ERROR_OPTION:
        return EXIT_USAGE;
    case KMCL_CANCELLED:
        return EXIT_INTERRUPTED;
    default:
        return EXIT_FAILURE;
    }
}

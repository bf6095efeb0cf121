/* Sample data: normal clouds around random centres. */
#include "cli/commands.h"
#include "io/console.h"
#include "io/interrupt.h"
#include "io/npy.h"
#include "io/numbers.h"
#include "io/output.h"
#include "io/random.h"

#include <libgen.h>
#include <math.h>
#include <string.h>

#define MOST_POINTS 1e12
#define MOST_SEED 1e15
#define MOST_SPREAD 1e6
#define CSV_STEPS_PER_UNIT 1e4

enum {
    POINTS,
    FEATURES,
    CLUSTERS,
    SPREAD,
    SEED,
    PARAMETERS
};

static const struct {
    const char *name;
    double initial, least, most;
} parameters[PARAMETERS] = {
    [POINTS] = {"points", 1000, 1, MOST_POINTS},
    [FEATURES] = {"features", 2, 1, KMCL_MAX_FEATURES},
    [CLUSTERS] = {"clusters", 8, 1, KMCL_MAX_CLUSTERS},
    [SPREAD] = {"spread", 10, 0, MOST_SPREAD},
    [SEED] = {"seed", 0, 0, MOST_SEED},
};

typedef struct mixture {
    size_t points, features, clusters;
    double spread;
    uint64_t choices, centres, noise; /* where each stream of random numbers starts */
    bool npy;
} mixture;

static double normal(uint64_t stream, uint64_t index)
{
    const uint64_t counter = stream + 2 * index;
    return sqrt(-2 * log(uniform(counter))) * cos(2 * M_PI * uniform(counter + 1));
}

static void write_point(FILE *stream, const mixture *data, size_t row)
{
    const size_t cluster = scramble(data->choices + row) % data->clusters;
    char number[NUMBER_BYTES];
    for (size_t j = 0; j < data->features; j++) {
        const double value = data->spread * normal(data->centres, cluster * data->features + j) +
                             normal(data->noise, row * data->features + j);
        if (data->npy) {
            fwrite_unlocked(&(float){(float)value}, sizeof(float), 1, stream);
            continue;
        }
        format_number(round(value * CSV_STEPS_PER_UNIT) / CSV_STEPS_PER_UNIT, number);
        fputs_unlocked(number, stream);
        fputc_unlocked(j + 1 < data->features ? ',' : '\n', stream);
    }
}

static void write_mixture(FILE *stream, const void *content)
{
    const mixture *data = content;
    if (data->npy)
        npy_write_header(stream, KMCL_FLOAT32, data->points, data->features);
    for (size_t j = 0; j < data->features && !data->npy; j++)
        fprintf(stream, "x%zu%c", j + 1, j + 1 < data->features ? ',' : '\n');
    for (size_t i = 0; i < data->points && !ferror_unlocked(stream) && !interrupted(); i++)
        write_point(stream, data, i);
}

static kmcl_status read_parameter(const char *name, const char *text, double values[PARAMETERS])
{
    size_t index = 0;
    while (index < PARAMETERS && strcmp(name, parameters[index].name) != 0)
        index++;
    if (index == PARAMETERS)
        return FAIL(KMCL_ERROR_OPTION, "unknown flag --%s; see --help", name);
    const char *end = text + strlen(text);
    double *value = &values[index];
    if (parse_number(text, end, '.', value) != end || *value < parameters[index].least ||
        *value > parameters[index].most || (index != SPREAD && *value != floor(*value)))
        return FAIL(KMCL_ERROR_OPTION, "--%s takes a %snumber from %.0f to %.0f, not '%s'", name,
                    index == SPREAD ? "" : "whole ", parameters[index].least,
                    parameters[index].most, text);
    return KMCL_OK;
}

static kmcl_status write_file(const char *path, mixture *data)
{
    const char *extension = strrchr(path, '.');
    if (extension && strcasecmp(extension, ".gz") == 0)
        return FAIL(KMCL_ERROR_OPTION, "generate writes CSV and .npy; pipe the CSV through gzip");
    data->npy = extension && strcasecmp(extension, ".npy") == 0;
    char *folder = formatted("%s", path), *name = formatted("%s", path);
    output_set outputs = {.folder = dirname(folder)};
    output_add(&outputs, (output_file){basename(name), .write = write_mixture});
    kmcl_status status = output_check(&outputs, NULL, 0);
    if (status == KMCL_OK)
        status = output_write(&outputs, data);
    free(folder);
    free(name);
    return status;
}

static kmcl_status run_generate(const arguments *parsed)
{
    double values[PARAMETERS];
    for (size_t i = 0; i < PARAMETERS; i++)
        values[i] = parameters[i].initial;
    for (size_t i = 0; i < parsed->names.count; i++)
        if (strcmp(parsed->names.items[i], "output") != 0)
            TRY(read_parameter(parsed->names.items[i], parsed->values.items[i], values));

    const uint64_t streams = 3 * (uint64_t)values[SEED];
    mixture data = {
        .points = (size_t)values[POINTS],
        .features = (size_t)values[FEATURES],
        .clusters = (size_t)values[CLUSTERS],
        .spread = values[SPREAD],
        .choices = scramble(streams),
        .centres = scramble(streams + 1),
        .noise = scramble(streams + 2),
    };
    const char *path = arguments_flag(parsed, "output");
    if (path && strcmp(path, "-") != 0)
        return write_file(path, &data);
    write_mixture(stdout, &data);
    return KMCL_OK;
}

const command generate_command = {
    .name = "generate",
    .purpose = "Make sample data",
    .help = "Usage: kmeans-cl generate [-n POINTS] [-d FEATURES] [-k CLUSTERS] [-o FILE]\n\n"
            "Writes points that lie around random centres, with normal noise of deviation 1.\n\n"
            "Examples:\n"
            "  kmeans-cl generate -k 5 | kmeans-cl fit - -k 5\n"
            "  kmeans-cl generate -n 1e7 -d 32 -k 64 --spread 0.5 -o big.npy\n\n"
            "Flags:\n"
            "  -n, --points N     Rows (default: 1000)\n"
            "  -d, --features N   Columns (default: 2)\n"
            "  -k, --clusters N   Centres (default: 8)\n"
            "  --spread X         The deviation of the centres (default: 10)\n"
            "  --seed N           Decides every random choice (default: 0)\n"
            "  -o, --output FILE  CSV, or float32 if it ends in .npy (default: standard output)\n",
    .letters = (const short_flag[]){{'n', "points"},
                                    {'d', "features"},
                                    {'k', "clusters"},
                                    {'o', "output"},
                                    {'h', "help"},
                                    {0}},
    .run = run_generate,
};

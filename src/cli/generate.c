#include "cli/commands.h"
#include "cli/mixture.h"
#include "io/console.h"
#include "io/interrupt.h"
#include "io/npy.h"
#include "io/numbers.h"
#include "io/output.h"

#include <libgen.h>
#include <math.h>
#include <string.h>

constexpr double CSV_STEPS_PER_UNIT = 1e4;

typedef struct sample_file {
    mixture data;
    bool npy;
} sample_file;

static void write_point(FILE *stream, const sample_file *file, size_t row)
{
    const mixture *data = &file->data;
    char number[NUMBER_BYTES];
    for (size_t j = 0; j < data->features; j++) {
        const double value = mixture_value(data, row, j);
        if (file->npy) {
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
    const sample_file *file = content;
    const mixture *data = &file->data;
    if (file->npy)
        npy_write_header(stream, KMCL_FLOAT32, data->points, data->features);
    for (size_t j = 0; j < data->features && !file->npy; j++)
        fprintf(stream, "x%zu%c", j + 1, j + 1 < data->features ? ',' : '\n');
    for (size_t i = 0; i < data->points && !ferror_unlocked(stream) && !interrupted(); i++)
        write_point(stream, file, i);
}

static kmcl_status write_file(const char *path, sample_file *file)
{
    const char *extension = strrchr(path, '.');
    if (extension && strcasecmp(extension, ".gz") == 0)
        return FAIL(KMCL_ERROR_OPTION, "generate writes CSV and .npy; pipe the CSV through gzip");
    file->npy = extension && strcasecmp(extension, ".npy") == 0;
    char *folder = formatted("%s", path), *name = formatted("%s", path);
    output_set outputs = {.folder = dirname(folder)};
    output_add(&outputs, (output_file){basename(name), .write = write_mixture});
    kmcl_status status = output_check(&outputs, nullptr, 0);
    if (status == KMCL_OK)
        status = output_write(&outputs, file);
    free(folder);
    free(name);
    return status;
}

static kmcl_status run_generate(const arguments *parsed)
{
    double values[PARAMETERS] = {[POINTS] = 1000, [FEATURES] = 2, [CLUSTERS] = 8, [SPREAD] = 10};
    for (size_t i = 0; i < parsed->names.count; i++)
        if (strcmp(parsed->names.items[i], "output") != 0)
            TRY(mixture_read_flag(parsed->names.items[i], parsed->values.items[i], values));

    sample_file file = {.data = mixture_of(values)};
    const char *path = arguments_flag(parsed, "output");
    if (path && strcmp(path, "-") != 0)
        return write_file(path, &file);
    write_mixture(stdout, &file);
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
                                    {}},
    .run = run_generate,
};

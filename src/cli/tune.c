#include "base/parallel.h"
#include "base/sizes.h"
#include "cli/commands.h"
#include "cli/fit.h"
#include "cli/mixture.h"
#include "io/console.h"

#include <kmeans_cl/tune.h>

#include <string.h>

constexpr int SLICE_ROWS = 4096;

/* Clouds that overlap, so that rows keep changing cluster as they do in real data. */
static const double default_shape[PARAMETERS] = {
    [POINTS] = 1e6, [FEATURES] = 16, [CLUSTERS] = 8, [SPREAD] = 0.5};

typedef struct ranking {
    kmcl_trial *trials; /* fastest first */
    size_t count, capacity;
    size_t tried;
    strings failures;
} ranking;

static bool is_shape_flag(const char *name)
{
    return strcmp(name, "points") == 0 || strcmp(name, "features") == 0;
}

static char *size_text(size_t size)
{
    return size ? formatted("%zu", size) : formatted("auto");
}

static char *update_text(const kmcl_update_settings *update)
{
    if (!update->global_size && !update->local_size && !update->vector_length)
        return formatted("%s", update->strategy ? update->strategy : "auto");
    char *sizes[] = {size_text(update->global_size), size_text(update->local_size),
                     size_text(update->vector_length)};
    char *text = formatted("%s %s/%s/%s", update->strategy, sizes[0], sizes[1], sizes[2]);
    free(sizes[0]);
    free(sizes[1]);
    free(sizes[2]);
    return text;
}

static char *trial_text(const kmcl_trial *trial)
{
    char *masses = update_text(&trial->mass_update), *sums = update_text(&trial->centroid_update);
    char *text =
        formatted("%-11s  %-28s  %s", trial->pipeline ? trial->pipeline : "auto", masses, sums);
    free(masses);
    free(sums);
    return text;
}

static bool rank(const kmcl_trial *trial, void *user)
{
    ranking *list = user;
    /* Most searches end after about 20 trials, and some take 50. */
    list->tried++;
    progress_show("tuning",
                  (double)list->tried / (double)(list->tried < 18 ? 20 : list->tried + 3));
    if (trial->failure) {
        char *text = trial_text(trial);
        strings_add(&list->failures, formatted("%s\n    %s", text, trial->failure));
        free(text);
        return true;
    }
    list->trials = grow(list->trials, &list->capacity, list->count + 1, sizeof *trial);
    size_t place = list->count++;
    for (; place > 0 && list->trials[place - 1].seconds > trial->seconds; place--)
        list->trials[place] = list->trials[place - 1];
    list->trials[place] = *trial;
    return true;
}

static void print_ranking(const ranking *list, const kmcl_trial *winner)
{
    char *best = trial_text(winner);
    printf(
        "\nThese gave the same bytes. Sizes, if set, are global_size/local_size/vector_length.\n\n"
        "%10s  %6s  %-11s  %-28s  %s\n",
        "ms", "ratio", "pipeline", "mass_update", "centroid_update");
    for (const kmcl_trial *trial = list->trials; trial < list->trials + list->count; trial++) {
        char *text = trial_text(trial);
        printf("%10.3f  %6.2f  %s%s\n", 1e3 * trial->seconds, trial->seconds / winner->seconds,
               text, strcmp(text, best) == 0 ? "  <- stored" : "");
        free(text);
    }
    if (list->failures.count)
        puts("\nNot timed:");
    for (size_t i = 0; i < list->failures.count; i++)
        printf("  %s\n", list->failures.items[i]);
    free(best);
}

static kmcl_status tune(const job *work, const kmcl_fit_extras *extras)
{
    ranking list = {};
    kmcl_trial winner = {};
    printf("Data:    %zu x %zu, %s\n", kmcl_data_rows(work->data), kmcl_data_features(work->data),
           kmcl_data_precision(work->data) == KMCL_FLOAT32 ? "float32" : "float64");
    fflush(stdout);
    const kmcl_status status =
        checked(kmcl_tune(work->data, work->options, extras, rank, &list, &winner));
    progress_clear();
    if (status == KMCL_OK) {
        print_ranking(&list, &winner);
        printf("\n`auto` now runs the stored one on data of about this shape.\nWrote %s\n",
               kmcl_tuning_path(work->context));
    }
    free(list.trials);
    strings_free(&list.failures);
    return status;
}

typedef struct sample {
    mixture data;
    float *values;
} sample;

static void fill_slice(void *shared, [[maybe_unused]] size_t worker, size_t slice)
{
    const sample *made = shared;
    const mixture *data = &made->data;
    for (size_t row = slice * SLICE_ROWS; row < kmcl_min(data->points, (slice + 1) * SLICE_ROWS);
         row++)
        for (size_t j = 0; j < data->features; j++)
            made->values[row * data->features + j] = (float)mixture_value(data, row, j);
}

static kmcl_status make_data(job *work, double shape[PARAMETERS], float **values)
{
    const char *clusters = kmcl_options_get(work->options, "clusters");
    if (clusters)
        TRY(mixture_read_flag("clusters", clusters, shape));
    const mixture data = mixture_of(shape);
    if ((double)data.points * (double)data.features * sizeof(float) >
        (double)kmcl_context_device(work->context)->memory_bytes)
        return FAIL(KMCL_ERROR_MEMORY, "%zu x %zu values do not fit in the device's memory",
                    data.points, data.features);
    *values = allocate(data.points, data.features * sizeof(float));
    kmcl_parallel_for(kmcl_divide_up(data.points, SLICE_ROWS), fill_slice,
                      &(sample){data, *values});
    return checked(kmcl_data_from_host(work->context, *values,
                                       kmcl_row_major(KMCL_FLOAT32, data.points, data.features),
                                       work->options, &work->data));
}

static kmcl_status run_steps(fit_job *fit, const arguments *parsed, arguments *keys, float **made)
{
    double shape[PARAMETERS];
    memcpy(shape, default_shape, sizeof shape);
    for (size_t i = 0; i < parsed->names.count; i++) {
        const char *name = parsed->names.items[i], *value = parsed->values.items[i];
        if (is_shape_flag(name)) {
            TRY(mixture_read_flag(name, value, shape));
        } else {
            strings_add(&keys->names, formatted("%s", name));
            strings_add(&keys->values, formatted("%s", value));
        }
    }
    const bool shaped = keys->names.count < parsed->names.count;
    if (shaped && parsed->operands[0])
        return FAIL(KMCL_ERROR_OPTION, "give DATA or a shape (-n, -d), but not both");
    if (arguments_flag(parsed, "json"))
        return FAIL(KMCL_ERROR_OPTION, "unknown flag --json; see --help");

    job *work = &fit->work;
    kmcl_fit_extras extras = {};
    TRY(arguments_to_options(keys, &work->options));
    TRY(job_open_device(work));
    work->path =
        parsed->operands[0] ? parsed->operands[0] : kmcl_options_get(work->options, "input.path");
    TRY(work->path && !shaped ? fit_read_inputs(fit, &extras) : make_data(work, shape, made));
    return tune(work, &extras);
}

static kmcl_status run_tune(const arguments *parsed)
{
    fit_job fit = {};
    arguments keys = {};
    float *made = nullptr;
    const kmcl_status status = run_steps(&fit, parsed, &keys, &made);
    fit_free(&fit);
    arguments_free(&keys);
    free(made);
    return status;
}

const command tune_command = {
    .name = "tune",
    .purpose = "Time the strategies here, and remember the winners",
    .help =
        "Usage: kmeans-cl tune [DATA | -n POINTS -d FEATURES] [-c CONFIG.yaml] [-k N] [--KEY VALUE "
        "...]\n\n"
        "Checks and then times the pipelines, strategies and launch sizes on short fits, prints\n"
        "the ranking, and stores the winner for this device and driver. From then on, `auto`\n"
        "runs it on data of about that shape. Results stay the same.\n\n"
        "Examples:\n"
        "  kmeans-cl tune vectors.npy -k 1024 --device gpu\n"
        "  kmeans-cl tune -n 2e6 -d 32 -k 64 --precision float64\n\n"
        "Flags:\n"
        "  -n, --points N     Without DATA: the rows of sample data (default: 1000000)\n"
        "  -d, --features N   Without DATA: its columns (default: 16)\n"
        "  -c, --config FILE  Read the keys from a YAML file\n"
        "  -k N               Short for --clusters\n\n"
        "It takes the keys of `fit`, and passes over those that it tunes and those of output.\n",
    .letters = (const short_flag[]){{'c', "config"},
                                    {'k', "clusters"},
                                    {'n', "points"},
                                    {'d', "features"},
                                    {'h', "help"},
                                    {}},
    .most_operands = 1,
    .run = run_tune,
};

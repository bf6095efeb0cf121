#include "cli/commands.h"
#include "cli/job.h"
#include "io/bulk.h"
#include "io/console.h"

#include <kmeans_cl/predict.h>
#include <string.h>

typedef struct predict_job {
    job work;
    kmcl_model *model;
    strings columns;
    double *counts;
} predict_job;

static bool matters_to_predict(const char *key)
{
    static const char *const others[] = {"precision",       "device",     "memory_limit",
                                         "labeling.method", "per_device", "output.dir",
                                         "output.format",   nullptr};
    for (size_t i = 0; others[i]; i++)
        if (strcmp(key, others[i]) == 0)
            return true;
    return strstr(key, "input.") == key && strcmp(key, "input.scale") != 0 &&
           strcmp(key, "input.weights") != 0;
}

/* A config may be the fit's own, so only flags get a note. */
static void note_idle_flags(const arguments *parsed)
{
    for (size_t i = 0; i < parsed->names.count; i++) {
        const kmcl_option_info *option = option_of_flag(parsed->names.items[i]);
        if (option && !matters_to_predict(option->key))
            NOTE("--%s is for fit, and changes nothing in predict", parsed->names.items[i]);
    }
}

static kmcl_status run_steps(predict_job *predict, const arguments *parsed)
{
    job *work = &predict->work;
    if (parsed->operand_count == 0)
        return FAIL(KMCL_ERROR_OPTION, "predict needs a model and data; see --help");
    note_idle_flags(parsed);
    TRY(job_start(work, parsed, parsed->operands[1], parsed->operands[0]));
    TRY(checked(kmcl_model_load(parsed->operands[0], &predict->model)));
    const kmcl_model *model = predict->model;
    kmcl_summary summary = {.features = kmcl_model_features(model),
                            .clusters = kmcl_model_clusters(model)};
    for (size_t j = 0; j < summary.features && kmcl_model_column(model, j); j++)
        strings_add(&predict->columns, formatted("%s", kmcl_model_column(model, j)));
    TRY(job_read(work,
                 &(column_demand){"the model", &predict->columns, .count = summary.features}));

    work->labels = allocate_bulk(work->options, work->input.input_rows, sizeof(int32_t));
    TRY(checked(kmcl_predict(model, work->data, work->options, work->labels)));
    summary.points = kmcl_data_rows(work->data);
    summary.masses = predict->counts = allocate(summary.clusters, sizeof(double));
    for (size_t i = 0; i < summary.points; i++)
        predict->counts[work->labels[i]]++;
    job_lap(work, &work->seconds.fit);
    return job_finish(work, model, &summary, false);
}

static kmcl_status run_predict(const arguments *parsed)
{
    predict_job predict = {};
    const kmcl_status status = run_steps(&predict, parsed);
    free(predict.counts);
    strings_free(&predict.columns);
    kmcl_model_free(predict.model);
    job_free(&predict.work);
    return status;
}

const command predict_command = {
    .name = "predict",
    .purpose = "Label rows with the clusters of a saved model",
    .help = "Usage: kmeans-cl predict MODEL DATA [-c CONFIG.yaml] [-o DIR] [--KEY VALUE ...]\n\n"
            "Gives each row of DATA the nearest cluster of MODEL, a model.safetensors from `fit`.\n"
            "Columns are matched by name, and the model's scaling is applied.\n\n"
            "Examples:\n"
            "  kmeans-cl predict out/model.safetensors new.csv -o labelled\n"
            "  kmeans-cl predict out/model.safetensors new.npy --json\n\n"
            "Flags:\n"
            "  -c, --config FILE  Read the keys from a YAML file\n"
            "  -o DIR             Short for --output.dir; labels.csv goes there\n"
            "  --json             Print the summary as JSON\n",
    .takes_key = matters_to_predict,
    .letters = (const short_flag[]){{'c', "config"}, {'o', "output.dir"}, {'h', "help"}, {}},
    .most_operands = 2,
    .run = run_predict,
};

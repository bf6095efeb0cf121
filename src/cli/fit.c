#include "cli/fit.h"

#include "base/sizes.h"
#include "cli/checkpoint.h"
#include "cli/commands.h"
#include "cli/launcher.h"
#include "io/bulk.h"
#include "io/console.h"
#include "io/ranks.h"
#include "io/settings.h"

#include <fnmatch.h>
#include <math.h>
#include <unistd.h>

constexpr double DOMINANT_SHARE = 0.95;
constexpr int VARIANCE_SAMPLE_VALUES = 262144;
constexpr int LEAST_VARIANCE_SAMPLE = 16;

/* The time left is an upper bound: a run that converges ends before max_iter. */
static bool show_progress(const kmcl_progress *progress, [[maybe_unused]] void *user)
{
    const double of_run = (double)progress->step / (double)kmcl_max(progress->steps, 1);
    const char *const stages[] = {[KMCL_STAGE_SEEDING] = "seeding",
                                  [KMCL_STAGE_BATCHES] = "mini-batches",
                                  [KMCL_STAGE_ITERATING] = "iterating",
                                  [KMCL_STAGE_REFINING] = "refining"};
    const size_t stage_count = KMCL_COUNT(stages);
    if (progress->runs > 1)
        progress_show("fitting",
                      ((double)progress->run + (of_run + progress->stage) / (double)stage_count) /
                          (double)progress->runs);
    else
        progress_show(stages[progress->stage], of_run);
    return true;
}

/* Before the data is read, which may take long: a misspelt name counts as a file. */
static kmcl_status check_start_file(const char *path)
{
    if (!path || strcmp(path, "-") == 0)
        return KMCL_OK;
    if (fnmatch("*.safetensors", path, 0) == 0)
        return FAIL(KMCL_ERROR_OPTION,
                    "`init` takes no model: give it the centroids.csv or .npy beside %s", path);
    if (access(path, F_OK) != 0)
        return FAIL(KMCL_ERROR_FILE, "`init`: `%s` is not kmeans++, kmeans||, random or a file",
                    path);
    return KMCL_OK;
}

static kmcl_status read_start(fit_job *fit, const char *path)
{
    const table *input = &fit->work.input;
    const strings none = {};
    const column_demand demand = {"the data", input->named ? &input->columns : &none,
                                  input->columns.count, .other_names_pass = true};
    table start = {};
    kmcl_status status = table_read_whole(path, &demand, &start);
    if (status == KMCL_OK)
        status = checked(kmcl_model_create(start.points.values, start.points.layout, &fit->start));
    table_free(&start);
    return status;
}

static kmcl_status upload_weights(fit_job *fit)
{
    const job *work = &fit->work;
    const double *own = work->input.weights + own_share(work->input.points.layout.rows).first;
    /* As float64 whatever `precision` says: the library rounds them itself. */
    return checked(kmcl_data_from_host(work->context, own,
                                       kmcl_row_major(KMCL_FLOAT64, kmcl_data_rows(work->data), 1),
                                       nullptr, &fit->weights));
}

static void note_dominant_column(const table *input)
{
    const size_t features = input->columns.count;
    const matrix sample = matrix_sample(
        &input->points, kmcl_max(LEAST_VARIANCE_SAMPLE, VARIANCE_SAMPLE_VALUES / features));
    moments columns = moments_of(&sample);
    size_t widest = 0;
    for (size_t j = 1; j < features; j++)
        widest = columns.deviation[j] > columns.deviation[widest] ? j : widest;
    double total = 0;
    for (size_t j = 0; j < features; j++)
        total += pow(columns.deviation[j] / columns.deviation[widest], 2);
    if (features > 1 && 1 / total >= DOMINANT_SHARE)
        NOTE("%s holds %.1f%% of the variance, so the other columns hardly count; "
             "--input.scale standard gives each the same say",
             input->columns.items[widest], 100 / total);
    moments_free(&columns);
    free((void *)sample.values);
}

/* A constant column is only shifted. */
static kmcl_status standardise(fit_job *fit, kmcl_scaling *scaling)
{
    TRY(moments_over_ranks(&fit->work.input.points, &fit->columns));
    for (size_t j = 0; j < fit->work.input.columns.count; j++)
        if (fit->columns.deviation[j] == 0)
            fit->columns.deviation[j] = 1;
    *scaling = (kmcl_scaling){.offset = fit->columns.mean, .scale = fit->columns.deviation};
    return KMCL_OK;
}

static kmcl_status finish(fit_job *fit)
{
    job *work = &fit->work;
    const kmcl_summary *summary = kmcl_result_summary(fit->result);
    kmcl_model *model = kmcl_result_model(fit->result);
    if (summary->note)
        NOTE("%s", summary->note);
    if (work->input.named)
        TRY(checked(kmcl_model_set_columns(model, (const char *const *)work->input.columns.items)));
    const bool writes = ranks_of_process()->rank == 0;
    uint64_t labels_wanted = writes && work->outputs.folder;
    TRY(ranks_sum(&labels_wanted, 1));
    if (labels_wanted) {
        work->labels = allocate_bulk(work->options,
                                     writes ? work->input.input_rows : kmcl_data_rows(work->data),
                                     sizeof(int32_t));
        TRY(checked(kmcl_result_labels(fit->result, work->labels)));
        TRY(launcher_collect_labels(work->labels, summary->points));
    }
    return writes ? job_finish(work, model, summary, true) : KMCL_OK;
}

kmcl_status fit_read_inputs(fit_job *fit, kmcl_fit_extras *extras)
{
    job *work = &fit->work;
    TRY(check_start_file(start_file(work->options)));
    TRY(job_read(work, nullptr));
    if (start_file(work->options))
        TRY(read_start(fit, start_file(work->options)));
    if (work->input.weights)
        TRY(upload_weights(fit));
    extras->weights = fit->weights;
    extras->start = fit->start;
    if (option_is(work->options, "input.scale", "standard"))
        TRY(standardise(fit, &extras->scaling));
    else if (ranks_of_process()->rank == 0)
        note_dominant_column(&work->input);
    job_lap(work, &work->seconds.read);
    return KMCL_OK;
}

void fit_free(fit_job *fit)
{
    kmcl_result_free(fit->result);
    kmcl_model_free(fit->start);
    kmcl_data_free(fit->weights);
    moments_free(&fit->columns);
    job_free(&fit->work);
}

static kmcl_status run_steps(fit_job *fit, const arguments *parsed)
{
    job *work = &fit->work;
    kmcl_fit_extras extras = {.progress = show_progress};
    checkpoint_use checkpoint;
    TRY(job_start(work, parsed, parsed->operands[0], nullptr));
    TRY(checkpoint_arrange(&checkpoint, work->options, &extras));
    TRY(fit_read_inputs(fit, &extras));
    TRY(ranks_agree(KMCL_OK));
    extras.ranks = ranks_of_process()->count > 1 ? ranks_of_process() : nullptr;
    job_lap(work, &work->seconds.read);
    TRY(checked(kmcl_fit(work->data, work->options, &extras, &fit->result)));
    progress_clear();
    job_lap(work, &work->seconds.fit);
    TRY(finish(fit));
    if (ranks_of_process()->rank == 0)
        checkpoint_remove(&checkpoint);
    return KMCL_OK;
}

static kmcl_status run_fit(const arguments *parsed)
{
    fit_job fit = {};
    const kmcl_status status = run_steps(&fit, parsed);
    fit_free(&fit);
    return status;
}

static bool takes_any_key([[maybe_unused]] const char *key)
{
    return true;
}

const command fit_command = {
    .name = "fit",
    .purpose = "Find clusters in a table or an array",
    .help = "Usage: kmeans-cl fit [DATA] [-c CONFIG.yaml] [-k N] [-o DIR] [--KEY VALUE ...]\n\n"
            "Finds clusters in DATA: a text table, .npy, IDX, .fvecs, .bvecs, .fbin or .bin,\n"
            "gzipped or not; - is standard input.\n\n"
            "Examples:\n"
            "  kmeans-cl fit penguins.csv -k 3 --input.scale standard -o out\n"
            "  kmeans-cl fit cities.csv -k 20 --input.columns lat,lon --input.weights pop\n"
            "  kmeans-cl fit vectors.npy -k 1024 --device gpu --output.format npy -o out\n"
            "  kmeans-cl fit -c run.yaml --max-iter 50 --json\n"
            "  kmeans-cl fit vectors.npy -k 1024 -o out --resume\n"
            "  mpirun -n 4 kmeans-cl fit vectors.npy -k 1024 -o out\n\n"
            "Flags:\n"
            "  -c, --config FILE  Read the keys from a YAML file\n"
            "  -k N               Short for --clusters; a range such as 2..20 picks the best\n"
            "  -o DIR             Short for --output.dir\n"
            "  --json             Print summary.json instead of the table\n",
    .takes_key = takes_any_key,
    .letters =
        (const short_flag[]){
            {'c', "config"}, {'k', "clusters"}, {'o', "output.dir"}, {'h', "help"}, {}},
    .most_operands = 1,
    .run = run_fit,
};

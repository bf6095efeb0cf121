#include "cli/job.h"

#include "base/clock.h"
#include "base/sizes.h"
#include "cli/launcher.h"
#include "io/bulk.h"
#include "io/console.h"
#include "io/ranks.h"
#include "io/settings.h"

#include <kmeans_cl/tune.h>

const char *start_file(const kmcl_options *options)
{
    const bool named = option_is(options, "init", "kmeans++") ||
                       option_is(options, "init", "kmeans||") ||
                       option_is(options, "init", "random");
    return named ? nullptr : kmcl_options_get(options, "init");
}

kmcl_status job_open_device(job *work)
{
    TRY(checked(kmcl_context_create_in_turn(work->options, launcher_turn(), &work->context)));
    if (kmcl_device_advice())
        NOTE("%s", kmcl_device_advice());
    if (kmcl_tuning_note(work->context))
        NOTE("%s", kmcl_tuning_note(work->context));
    const kmcl_device_info *device = kmcl_context_device(work->context);
    const kmcl_ranks *ranks = ranks_of_process();
    FILE *stream = work->json && ranks->rank == 0 ? stderr : stdout;
    fprintf(stream, "Device:  %s (%s)\n", device->name, device->id);
    if (ranks->count > 1)
        fprintf(stream, "Ranks:   %zu\n", ranks->count);
    fflush(stream);
    return KMCL_OK;
}

kmcl_status job_start(job *work, const arguments *parsed, const char *data_path,
                      const char *model_path)
{
    *work = (job){.json = arguments_flag(parsed, "json") != nullptr};
    work->seconds.started = work->lap_started = kmcl_seconds();
    TRY(arguments_to_options(parsed, &work->options));
    work->path = data_path ? data_path : kmcl_options_get(work->options, "input.path");
    if (!work->path)
        return FAIL(KMCL_ERROR_OPTION, "no data: name a file, or set input.path in a config given "
                                       "with -c; see --help");

    const char *const inputs[] = {
        work->path,
        model_path,
        start_file(work->options),
        kmcl_options_get_path(work->options, "input.weights"),
        arguments_flag(parsed, "config"),
    };
    work->outputs = (model_path ? predict_outputs : fit_outputs)(work->options);
    if (ranks_of_process()->rank == 0)
        TRY(output_check(&work->outputs, inputs, KMCL_COUNT(inputs)));
    TRY(job_open_device(work));
    job_lap(work, &work->seconds.setup);
    return KMCL_OK;
}

void job_lap(job *work, double *part)
{
    const double now = kmcl_seconds(), built = kmcl_context_build_seconds(work->context);
    *part += now - work->lap_started - (built - work->built);
    work->seconds.setup += built - work->built;
    work->lap_started = now;
    work->built = built;
}

kmcl_status job_read(job *work, const column_demand *demand)
{
    TRY(table_read(work->path, work->options, demand, &work->input));
    job_lap(work, &work->seconds.read);
    const matrix points = own_rows(&work->input.points);
    TRY(checked(kmcl_data_from_host(work->context, points.values, points.layout, work->options,
                                    &work->data)));
    job_lap(work, &work->seconds.setup);
    return KMCL_OK;
}

kmcl_status job_finish(job *work, const kmcl_model *model, const kmcl_summary *summary, bool fitted)
{
    char *json = nullptr;
    work->seconds.writing_started = work->lap_started;
    const results run = {
        .data = &work->input,
        .device = kmcl_context_device(work->context),
        .model = model,
        .summary = summary,
        .fitted = fitted,
        .labels = work->labels,
        .seconds = work->seconds,
        .json = &json,
    };
    if (work->labels)
        table_spread_labels(&work->input, work->labels);
    const kmcl_status status = output_write(&work->outputs, &run);
    if (status == KMCL_OK && work->json) {
        write_summary_json(stdout, &run);
    } else if (status == KMCL_OK) {
        print_summary(stdout, &run);
        if (work->outputs.folder) {
            printf("\nWrote to %s:", work->outputs.folder);
            for (size_t i = 0; i < work->outputs.count; i++)
                printf(" %s", work->outputs.files[i].name);
            putchar('\n');
        } else {
            puts("\nNo file was written: -o DIR keeps the results.");
        }
    }
    free(json);
    return status;
}

void job_free(job *work)
{
    free_bulk(work->labels);
    kmcl_data_free(work->data);
    kmcl_context_free(work->context);
    table_free(&work->input);
    kmcl_options_free(work->options);
}

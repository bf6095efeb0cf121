#include "io/results.h"

#include "base/sizes.h"
#include "io/console.h"
#include "io/interrupt.h"
#include "io/npy.h"
#include "io/numbers.h"
#include "io/settings.h"
#include "io/text/cell.h"

#include <csv.h>

constexpr int LABELS_PER_WRITE = 65536;

/* An apostrophe in front keeps a spreadsheet from taking a name for a formula or a number. */
static void write_name(FILE *stream, const char *name)
{
    char *guarded = formatted("'%s", name);
    const span text = {name, name + strlen(name)};
    const dialect plain = {.delimiter = ',', .decimal = '.'};
    const bool guard = strchr("=+-@\t\r", *name) || cell_read(&plain, text).kind != CELL_WORD;
    const char *shown = guard ? guarded : name;
    if (strpbrk(name, ",;|\t\"\r\n"))
        csv_fwrite(stream, shown, strlen(shown));
    else
        fputs(shown, stream);
    free(guarded);
}

static void write_centroids_csv(FILE *stream, const void *content)
{
    const results *run = content;
    const matrix centroids = model_centroids(run->model);
    const size_t features = centroids.layout.columns;
    for (size_t j = 0; j < features; j++) {
        write_name(stream, run->data->columns.items[j]);
        fputc(j + 1 < features ? ',' : '\n', stream);
    }
    char number[NUMBER_BYTES];
    for (size_t i = 0; i < centroids.layout.rows && !interrupted(); i++)
        for (size_t j = 0; j < features; j++) {
            fputs_unlocked(format_number(matrix_at(&centroids, i, j), number), stream);
            fputc_unlocked(j + 1 < features ? ',' : '\n', stream);
        }
}

static void write_centroids_npy(FILE *stream, const void *content)
{
    const matrix centroids = model_centroids(((const results *)content)->model);
    const kmcl_layout layout = centroids.layout;
    npy_write_header(stream, layout.type, layout.rows, layout.columns);
    fwrite(centroids.values, (size_t)layout.row_stride, layout.rows, stream);
}

static void write_labels_csv(FILE *stream, const void *content)
{
    const results *run = content;
    const size_t rows = run->data->input_rows;
    char *text = allocate(LABELS_PER_WRITE, LABEL_LINE_BYTES);
    fputs("cluster\n", stream);
    for (size_t i = 0; i < rows && !ferror(stream) && !interrupted(); i += LABELS_PER_WRITE) {
        const size_t count = kmcl_min(LABELS_PER_WRITE, rows - i);
        fwrite(text, 1, format_labels(run->labels + i, count, text), stream);
    }
    free(text);
}

static void write_labels_npy(FILE *stream, const void *content)
{
    const results *run = content;
    npy_write_header(stream, KMCL_INT32, run->data->input_rows, 0);
    fwrite(run->labels, sizeof(int32_t), run->data->input_rows, stream);
}

static void write_measurements(FILE *stream, const void *content)
{
    const kmcl_summary *summary = ((const results *)content)->summary;
    char number[NUMBER_BYTES];
    fputs("run,iteration,kernel,strategy,global_size,local_size,vector_length,seconds\n", stream);
    for (size_t i = 0; i < summary->measurement_count; i++) {
        const kmcl_measurement *launch = &summary->measurements[i];
        fprintf(stream, "%zu,%zu,%s,%s,%zu,%zu,%zu,%s\n", launch->run, launch->iteration,
                launch->kernel, launch->strategy, launch->global_size, launch->local_size,
                launch->vector_length, format_number(launch->seconds, number));
    }
}

static kmcl_status save_model(const char *path, const void *content)
{
    return checked(kmcl_model_save(((const results *)content)->model, path));
}

output_set predict_outputs(const kmcl_options *options)
{
    output_set outputs = {.folder = kmcl_options_get(options, "output.dir")};
    if (option_is(options, "output.format", "npy"))
        output_add(&outputs, (output_file){"labels.npy", .write = write_labels_npy});
    else
        output_add(&outputs, (output_file){"labels.csv", .write = write_labels_csv});
    return outputs;
}

output_set fit_outputs(const kmcl_options *options)
{
    output_set outputs = predict_outputs(options);
    if (option_is(options, "output.format", "npy"))
        output_add(&outputs, (output_file){"centroids.npy", .write = write_centroids_npy});
    else
        output_add(&outputs, (output_file){"centroids.csv", .write = write_centroids_csv});
    output_add(&outputs, (output_file){"model.safetensors", .save = save_model});
    if (option_is(options, "output.measurements", "true"))
        output_add(&outputs, (output_file){"measurements.csv", .write = write_measurements});
    /* These two come last, since they say how long the writing took. */
    if (option_is(options, "output.report", "true"))
        output_add(&outputs, (output_file){"report.html", .write = write_report});
    output_add(&outputs, (output_file){"summary.json", .write = write_summary_json});
    return outputs;
}

#include "io/missing.h"

#include "base/parallel.h"
#include "base/sizes.h"
#include "io/bulk.h"
#include "io/console.h"
#include "io/numbers.h"
#include "io/ranks.h"
#include "io/settings.h"

#include <math.h>
#include <stdatomic.h>

enum {
    ROW_WHOLE,
    ROW_LACKS_VALUE,
    ROW_INFINITE
};

typedef struct scan {
    const sheet *file;
    const selection *chosen;
    double *markers;
    size_t marker_count;
    uint8_t *verdicts; /* per row */
    atomic_bool found; /* some row is not whole */
} scan;

/* The words among the markers are a matter for the text format. */
static void read_markers(scan *job, const kmcl_options *options)
{
    strings typed = option_list(options, "input.missing_values");
    job->markers = allocate(typed.count, sizeof(double));
    for (size_t i = 0; i < typed.count; i++) {
        const char *text = typed.items[i], *end = text + strlen(text);
        double value = 0;
        if (parse_number(text, end, strchr(text, ',') ? ',' : '.', &value) == end)
            job->markers[job->marker_count++] =
                job->file->cells.layout.type == KMCL_FLOAT32 ? (float)value : value;
    }
    strings_free(&typed);
}

static uint8_t judge(const scan *job, double value)
{
    for (size_t i = 0; i < job->marker_count; i++)
        if (value == job->markers[i])
            return ROW_LACKS_VALUE;
    return isfinite(value) ? ROW_WHOLE : isnan(value) ? ROW_LACKS_VALUE : ROW_INFINITE;
}

static void scan_slice(void *shared, [[maybe_unused]] size_t worker, size_t slice)
{
    scan *job = shared;
    const matrix own = own_rows(&job->file->cells), *cells = &own;
    uint8_t *verdicts = job->verdicts + own_share(job->file->cells.layout.rows).first;
    const size_t end = matrix_slice_start(cells, slice + 1);
    double *row = allocate(cells->layout.columns, sizeof(double));
    bool found = false;
    for (size_t i = matrix_slice_start(cells, slice); i < end; i++) {
        matrix_row(cells, i, row);
        uint8_t verdict = ROW_WHOLE;
        for (size_t j = 0; j < job->chosen->count; j++)
            verdict |= judge(job, row[job->chosen->columns[j]]);
        if (verdict) {
            verdicts[i] = verdict;
            found = true;
        }
    }
    if (found)
        job->found = true;
    free(row);
}

/* Each rank looks at its share. */
static kmcl_status scan_rows(scan *job, const kmcl_options *options)
{
    const size_t words = kmcl_divide_up(job->file->cells.layout.rows, sizeof(uint64_t));
    const matrix own = own_rows(&job->file->cells);
    job->verdicts = allocate_bulk(options, words, sizeof(uint64_t));
    kmcl_parallel_for(matrix_slices(&own), scan_slice, job);
    uint64_t finders = job->found;
    TRY(ranks_sum(&finders, 1));
    return finders ? ranks_sum(job->verdicts, words) : KMCL_OK;
}

char *describe_cell(const sheet *file, size_t row, size_t column)
{
    const bool lines = file->kind->line_of_row != nullptr;
    return formatted("%s, %s %zu, column %zu (%s)", file->input.name, lines ? "line" : "row",
                     lines ? file->kind->line_of_row(file, row) : row + 1, column + 1,
                     file->names.items[column]);
}

static kmcl_status refuse_row(const scan *job, size_t row)
{
    const uint8_t verdict = job->verdicts[row] & ROW_INFINITE ? ROW_INFINITE : ROW_LACKS_VALUE;
    const size_t *column = job->chosen->columns;
    while (judge(job, matrix_at(&job->file->cells, row, *column)) != verdict)
        column++;
    char *place = describe_cell(job->file, row, *column);
    console_message("error", "%s: the value is %s", place,
                    verdict == ROW_INFINITE ? "infinite" : "missing");
    free(place);
    return KMCL_ERROR_INPUT;
}

typedef struct gaps {
    size_t column, count;
} gaps;

static int most_gaps_first(const void *a, const void *b)
{
    const gaps *x = a, *y = b;
    if (x->count != y->count)
        return x->count > y->count ? -1 : 1;
    return (x->column > y->column) - (x->column < y->column);
}

/* "x (12), y (3)". The caller frees it. */
static char *list_gaps(const scan *job)
{
    const matrix *cells = &job->file->cells;
    gaps *columns = allocate(job->chosen->count, sizeof(gaps));
    for (size_t i = 0; i < cells->layout.rows; i++)
        for (size_t j = 0; j < job->chosen->count && job->verdicts[i]; j++) {
            columns[j].column = job->chosen->columns[j];
            columns[j].count += judge(job, matrix_at(cells, i, columns[j].column)) != ROW_WHOLE;
        }
    qsort(columns, job->chosen->count, sizeof(gaps), most_gaps_first);
    strings items = {};
    for (size_t j = 0; j < job->chosen->count && columns[j].count; j++)
        strings_add(&items, formatted("%s (%zu)", job->file->names.items[columns[j].column],
                                      columns[j].count));
    char *list = strings_join(&items);
    strings_free(&items);
    free(columns);
    return list;
}

static kmcl_status count_skipped(const scan *job, bool may_skip, size_t *skipped)
{
    const size_t rows = job->file->cells.layout.rows;
    for (size_t i = 0; i < rows; i++) {
        if (job->verdicts[i] >= (may_skip ? ROW_INFINITE : ROW_LACKS_VALUE))
            return refuse_row(job, i);
        *skipped += job->verdicts[i];
    }
    if (*skipped == 0)
        return KMCL_OK;

    const bool too_many = *skipped > rows - *skipped;
    char *list = list_gaps(job);
    if (too_many)
        console_message("error",
                        "%s: %zu of %zu rows lack a value, which is more than half. Missing: %s. "
                        "Choose other columns with input.columns",
                        job->file->input.name, *skipped, rows, list);
    else
        NOTE("%s: left out %zu of %zu rows, labelled -1, for missing values in %s",
             job->file->input.name, *skipped, rows, list);
    free(list);
    return too_many ? KMCL_ERROR_INPUT : KMCL_OK;
}

kmcl_status skip_incomplete_rows(table *data, const kmcl_options *options, const selection *chosen,
                                 size_t *kept)
{
    scan job = {.file = &data->file, .chosen = chosen};
    size_t skipped = 0;
    kmcl_status status = KMCL_OK;
    read_markers(&job, options);
    if (job.marker_count || !data->file.complete) {
        status = scan_rows(&job, options);
        if (status == KMCL_OK)
            status = count_skipped(&job, option_is(options, "input.missing", "skip"), &skipped);
    }
    if (skipped)
        data->skipped = job.verdicts;
    else
        free_bulk(job.verdicts);
    free(job.markers);
    *kept = data->input_rows - skipped;
    return status;
}

#include "io/table.h"

#include "io/bulk.h"
#include "io/console.h"
#include "io/missing.h"
#include "io/ranks.h"

#include <string.h>

static bool is_kept(const table *data, size_t row)
{
    return !data->skipped || !data->skipped[row];
}

static kmcl_status take_weights(table *data, const sheet *from, size_t column)
{
    double *weight = data->weights;
    for (size_t i = 0; i < data->input_rows; i++) {
        if (!is_kept(data, i))
            continue;
        *weight = matrix_at(&from->cells, i, column);
        if (*weight++ < 0) {
            char *place = describe_cell(from, i, column);
            console_message("error", "%s: the weight is negative", place);
            free(place);
            return KMCL_ERROR_INPUT;
        }
    }
    return KMCL_OK;
}

static kmcl_status read_weights(table *data, const char *path)
{
    table weights = {};
    const column_demand demand = {"input.weights", &(strings){}, .count = 1};
    kmcl_status status = table_read_whole(path, &demand, &weights);
    if (status == KMCL_OK && weights.input_rows != data->input_rows)
        status = FAIL(KMCL_ERROR_INPUT, "%s has %zu weights, but %s has %zu rows", path,
                      weights.input_rows, data->file.input.name, data->input_rows);
    if (status == KMCL_OK) {
        sheet column = weights.file;
        column.cells = weights.points;
        column.names = weights.columns;
        status = take_weights(data, &column, 0);
    }
    table_free(&weights);
    return status;
}

/* Leaves the sheet's cells unusable: where it owns them row by row, they are moved up in place. */
static void gather_points(table *data, const kmcl_options *options, size_t points,
                          const selection *chosen)
{
    sheet *file = &data->file;
    const kmcl_layout from = file->cells.layout;
    bool whole = points == from.rows && chosen->features == from.columns;
    for (size_t j = 0; j < chosen->features; j++)
        whole &= chosen->columns[j] == j;
    data->points = file->cells;
    if (whole)
        return;

    const size_t size = kmcl_type_size(from.type), row_bytes = chosen->features * size;
    const bool in_place =
        file->storage && from.column_stride == (ptrdiff_t)size && chosen->features <= from.columns;
    char *gathered = in_place ? file->storage : allocate_bulk(options, points, row_bytes);
    char *row = allocate(row_bytes, 1);
    data->points.layout = kmcl_row_major(from.type, points, chosen->features);
    const reach needed = data->shared ? own_reach(&data->points) : (reach){.share = {0, points}};
    for (size_t i = 0, point = 0; i < from.rows; point += is_kept(data, i++)) {
        if (!is_kept(data, i) || !reaches(needed, point))
            continue;
        matrix_copy_cells(&file->cells, i, chosen->columns, chosen->features, row);
        memcpy(gathered + point * row_bytes, row, row_bytes);
    }
    free(row);
    if (in_place) {
        gathered = file->storage = allocated(realloc(gathered, points * row_bytes + 1));
    } else {
        free(file->storage);
        free_bulk(file->copy);
        file->storage = nullptr;
        file->copy = gathered;
    }
    file->cells.values = nullptr;
    data->points.values = gathered;
}

static kmcl_status take_points(table *data, const kmcl_options *options, const selection *chosen)
{
    size_t points = 0;
    TRY(skip_incomplete_rows(data, options, chosen, &points));
    if (chosen->weights_file || chosen->count > chosen->features)
        data->weights = allocate_bulk(options, points, sizeof(double));
    if (chosen->weights_file)
        TRY(read_weights(data, chosen->weights_file));
    else if (chosen->count > chosen->features)
        TRY(take_weights(data, &data->file, chosen->columns[chosen->features]));
    gather_points(data, options, points, chosen);
    return KMCL_OK;
}

static kmcl_status load(const char *path, const kmcl_options *options, const column_demand *demand,
                        bool shared, table *data)
{
    *data = (table){.shared = shared};
    TRY(ranks_check_file(path));
    TRY(sheet_load(path, options, &data->file));
    data->input_rows = data->file.cells.layout.rows;
    selection chosen = {};
    kmcl_status status = select_columns(data, options, demand, &chosen);
    if (status == KMCL_OK)
        status = take_points(data, options, &chosen);
    free(chosen.columns);
    progress_clear();
    return status;
}

kmcl_status table_read(const char *path, const kmcl_options *options, const column_demand *demand,
                       table *data)
{
    TRY(load(path, options, demand, true, data));
    /* The text was kept for messages. */
    if (data->file.storage || data->file.copy)
        source_close(&data->file.input);
    return KMCL_OK;
}

kmcl_status table_read_whole(const char *path, const column_demand *demand, table *data)
{
    kmcl_options *options = nullptr;
    kmcl_status status = checked(kmcl_options_create(&options));
    if (status == KMCL_OK)
        status = checked(kmcl_options_set(options, "input.missing", "error"));
    if (status == KMCL_OK)
        status = load(path, options, demand, false, data);
    /* The readers' advice is meant for the data. */
    if (status == KMCL_ERROR_INPUT)
        NOTE("input.* keys apply to the data alone, not to %s", path);
    kmcl_options_free(options);
    return status;
}

void table_free(table *data)
{
    strings_free(&data->columns);
    strings_free(&data->skipped_columns);
    free_bulk(data->weights);
    free_bulk(data->skipped);
    sheet_free(&data->file);
    *data = (table){};
}

void table_spread_labels(const table *data, int32_t *labels)
{
    size_t point = data->points.layout.rows;
    for (size_t i = data->input_rows; data->skipped && i--;)
        labels[i] = data->skipped[i] ? -1 : labels[--point];
}

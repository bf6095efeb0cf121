/* Delimited text as a format. */
#include "base/sizes.h"
#include "io/console.h"
#include "io/format.h"
#include "io/names.h"
#include "io/text/columns.h"
#include "io/text/dialect.h"
#include "io/text/encoding.h"

constexpr int MOST_BYTES_QUOTED = 60;
/* 64 bytes for each of the most columns. */
constexpr size_t MOST_LINE_BYTES = 64 * KMCL_MIB;

typedef struct text_state {
    dialect style;
    table_shape shape;
    table_body body;
    bool first_name_blank;
} text_state;

static kmcl_status open_text([[maybe_unused]] const format *self, const kmcl_options *options,
                             sheet *file)
{
    text_state *table = file->state = allocate(1, sizeof(text_state));
    span text = {};
    TRY(decode_text(&file->input, kmcl_options_get(options, "input.encoding"), &text));
    const char *long_line = find_long_line(text, MOST_LINE_BYTES);
    if (long_line)
        return FAIL(KMCL_ERROR_INPUT, "%s, line %zu is too long: the limit is %zu MiB",
                    file->input.name, line_number(text.begin, long_line),
                    MOST_LINE_BYTES / KMCL_MIB);
    TRY(dialect_find(options, &text, &table->style));
    TRY(header_find(&file->input, options, &table->style, text, &table->shape, &file->names));
    file->cells.layout.columns = table->shape.width;
    if (!table->style.decimal_known)
        dialect_settle_decimal(&table->style, &table->shape, false);
    return KMCL_OK;
}

/* True if the decimal mark was in doubt, and a row further down settles it so that values change.
 */
static bool settle_decimal_late(text_state *table)
{
    bool unread = false, assumed = false;
    for (size_t j = 0; j < table->shape.width; j++) {
        const column_census *census = &table->body.columns[j];
        table->shape.numeric[j] = census->numbers + census->unsettled > census->words;
        unread |= table->shape.numeric[j] && census->unsettled;
        assumed |= table->shape.numeric[j] && census->commas.first_doubt;
    }
    if (!(unread || assumed) || table->style.decimal_known)
        return false;
    dialect_settle_decimal(&table->style, &table->shape, true);
    return table->style.decimal_known && (unread || table->style.decimal != ',');
}

static bool cut_total_row(const source *input, text_state *table)
{
    const char *start = table->body.last_row;
    record row = record_at(&table->style, (span){start, table->shape.body.end});
    const bool total = is_total_row(&table->body, table->shape.width, &row);
    record_free(&row);
    if (total) {
        NOTE("%s: left out the totals on line %zu", input->name, line_number(input->bytes, start));
        table->shape.body.end = start;
    }
    return total;
}

/* pandas, for one, writes a row of missing values like that, and counts it as a row. */
static void note_empty_rows(const source *input, const table_body *body)
{
    if (body->first_empty_row && body->first_empty_row < body->last_row)
        NOTE("%s: empty rows, the first on line %zu, are ignored and get no label; a row with NA "
             "in it gets -1",
             input->name, line_number(input->bytes, body->first_empty_row));
}

static kmcl_status read_text([[maybe_unused]] const kmcl_options *options, sheet *file)
{
    text_state *table = file->state;
    const size_t width = table->shape.width;
    TRY(body_read(&file->input, &table->style, &table->shape, &table->body));
    if (table->body.rows == 0)
        return FAIL(KMCL_ERROR_INPUT, "%s has no rows%s", file->input.name,
                    file->names.count ? " under its header" : "");
    if (settle_decimal_late(table))
        TRY(body_read(&file->input, &table->style, &table->shape, &table->body));
    if (cut_total_row(&file->input, table))
        TRY(body_read(&file->input, &table->style, &table->shape, &table->body));
    note_empty_rows(&file->input, &table->body);

    file->unwanted = columns_unwanted(&table->body, width, &file->names);
    table->first_name_blank = file->names.count > 1 && !*file->names.items[0];
    names_make_unique(&file->names);
    file->complete = true;
    for (size_t j = 0; j < width; j++)
        file->complete &= table->body.columns[j].numbers == table->body.rows;
    file->storage = (char *)table->body.values;
    file->cells = (matrix){file->storage, kmcl_row_major(KMCL_FLOAT64, table->body.rows, width)};
    table->body.values = nullptr;
    return KMCL_OK;
}

static const char *what_is_wrong(const dialect *style, span text)
{
    const cell_kind kind = cell_read(style, text).kind;
    if (kind == CELL_WORD)
        return "is not a finite number. Correct it, list it in input.missing_values, or leave the "
               "column out with input.columns";
    if (!style->decimal_known)
        return "is ambiguous: the mark in it may be decimal or may group thousands. Set "
               "input.decimal to '.' or ','";
    if (kind == CELL_NUMBER)
        return "is ambiguous: the file has decimal commas, but those of this column may all group "
               "thousands. Set input.decimal to ',' if they are decimal; if not, remove them";
    return style->decimal == '.' ? "does not go with the file's decimal point (input.decimal). "
                                   "Correct it, or leave the column out with input.columns"
                                 : "does not go with the file's decimal comma (input.decimal). "
                                   "Correct it, or leave the column out with input.columns";
}

static kmcl_status refuse_cell(const sheet *file, const char *start, size_t column,
                               const char *name)
{
    const text_state *table = file->state;
    record row = record_at(&table->style, (span){start, table->shape.body.end});
    const span text = record_cell(&row, column);
    size_t shown = kmcl_min(span_size(text), MOST_BYTES_QUOTED);
    while (shown < span_size(text) && (text.begin[shown] & 0xc0) == 0x80)
        shown++;
    console_message("error", "%s, line %zu, column %zu (%s): '%.*s' %s", file->input.name,
                    line_number(file->input.bytes, start), column + 1, name, (int)shown, text.begin,
                    what_is_wrong(&table->style, text));
    record_free(&row);
    return KMCL_ERROR_INPUT;
}

static kmcl_status check_text_column(const sheet *file, size_t column, const char *name)
{
    const text_state *table = file->state;
    const column_census *census = &table->body.columns[column];
    if (census->first_stray)
        return refuse_cell(file, census->first_stray, column, name);
    if (commas_ambiguous(&table->style, &census->commas))
        return refuse_cell(file, census->commas.first_doubt, column, name);
    /* A bare 5 can be $5, but it may be 5% or 500%. */
    const unsigned units = census->units & ~(census->units & UNIT_PERCENT ? 0 : UNIT_NONE);
    if (units & (units - 1))
        return FAIL(KMCL_ERROR_INPUT,
                    "%s, column %zu (%s) mixes currencies, or percentages with other numbers",
                    file->input.name, column + 1, name);
    if (column == 0 && table->first_name_blank)
        NOTE("%s: the first column is used, though it has no name and may be a data frame's "
             "index; input.columns can leave it out",
             file->input.name);
    return KMCL_OK;
}

static size_t line_of_text_row(const sheet *file, size_t row)
{
    const text_state *table = file->state;
    tokenizer reader = tokenizer_start(&table->style, table->shape.body);
    record current = {};
    for (size_t seen = 0; seen <= row && tokenizer_next(&reader, &current);)
        seen += current.kind == RECORD_CELLS;
    const size_t line = line_number(file->input.bytes, current.lines.begin);
    record_free(&current);
    tokenizer_free(&reader);
    return line;
}

static void close_text(sheet *file)
{
    text_state *table = file->state;
    if (table) {
        strings_free(&table->style.missing_words);
        free(table->shape.numeric);
        body_free(&table->body);
    }
    free(table);
}

const format text_format = {
    .open = open_text,
    .read = read_text,
    .check_column = check_text_column,
    .line_of_row = line_of_text_row,
    .close = close_text,
};

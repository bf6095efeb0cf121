#include "io/text/header.h"

#include "base/sizes.h"
#include "io/console.h"
#include "io/settings.h"
#include "io/text/sample.h"

#include <math.h>
#include <string.h>

constexpr int FIRST_YEAR = 1800;
constexpr int LAST_YEAR = 2100;
/* As many cells as must count 0, 1, 2, ... before that alone looks like a header. */
constexpr int SUSPICIOUS_RUN = 5;

typedef struct survey {
    const source *input;
    const dialect *style;
    const text_sample *sample;
    const sample_row *end;
    bool *numeric;
    size_t numeric_count;
    size_t width; /* up to the last column that any usual row fills */
    size_t least_cells;
    bool headerless; /* by input.header */
} survey;

/* Of a row's cells in the numeric columns. */
typedef struct tally {
    size_t numbers, words;
} tally;

static size_t line_of(const survey *table, const sample_row *row)
{
    return line_number(table->input->bytes, row->cells.lines.begin);
}

static bool mostly_numbers(const survey *table, const sample_row *from, size_t column)
{
    tally seen = {};
    for (const sample_row *row = from; row < table->end; row++)
        if (sample_is_usual(table->sample, row)) {
            seen.numbers += is_numeric(sample_kind(row, column));
            seen.words += sample_kind(row, column) == CELL_WORD;
        }
    return seen.numbers && seen.numbers >= seen.words;
}

static void find_numeric_columns(survey *table)
{
    const text_sample *sample = table->sample;
    for (const sample_row *row = sample->rows; row < table->end; row++)
        if (sample_is_usual(sample, row))
            table->width = kmcl_max(table->width, row->cells.extent);
    for (size_t j = 0; j < table->width; j++) {
        /* In a short file, titles could outvote the rows. */
        table->numeric[j] = mostly_numbers(table, sample->rows, j) ||
                            mostly_numbers(table, sample->rows + sample->count / 2, j);
        table->numeric_count += table->numeric[j];
        table->least_cells = table->numeric[j] ? j + 1 : table->least_cells;
    }
    /* Where spaces part the cells, a missing one would shift the others unseen. */
    if (table->style->delimiter == ' ' || table->numeric_count == 0)
        table->least_cells = table->width;
}

static tally tally_of(const survey *table, const sample_row *row)
{
    tally seen = {};
    for (size_t j = 0; j < table->width; j++) {
        const bool counts = table->numeric[j] || table->numeric_count == 0;
        seen.numbers += counts && is_numeric(sample_kind(row, j));
        seen.words += counts && sample_kind(row, j) == CELL_WORD;
    }
    return seen;
}

static size_t count_kind(const sample_row *row, cell_kind kind)
{
    size_t count = 0;
    for (size_t j = 0; j < row->cells.count; j++)
        count += row->values[j].kind == kind;
    return count;
}

static size_t filled_cells(const sample_row *row)
{
    return row->cells.count - count_kind(row, CELL_BLANK);
}

static bool is_title(const survey *table, const sample_row *row)
{
    if (row->cells.kind != RECORD_CELLS)
        return row->cells.kind == RECORD_COMMENT;
    if (count_kind(row, CELL_WORD) == 0)
        return false;
    if (table->style->delimiter == ' ')
        return row->cells.count != table->width && row->numbers * 2 < row->cells.count;
    return (row->cells.extent == 1 && table->width > 1) ||
           (table->headerless && row->cells.count < table->least_cells);
}

static bool looks_like_data(const survey *table, const sample_row *row)
{
    return !is_title(table, row) && row->cells.count >= table->least_cells &&
           tally_of(table, row).numbers * 2 > table->numeric_count;
}

static bool looks_like_names(const survey *table, const sample_row *row)
{
    const tally seen = tally_of(table, row);
    return !is_title(table, row) && seen.words && !seen.numbers;
}

/* The fullest row of words above the data. Of two alike the first, so that stray words under the
 * header are reported; but the second if a blank row sets it apart, or if spaces part the cells,
 * where any title may have as many words as there are columns. */
static const sample_row *find_wordy_header(const survey *table)
{
    const sample_row *best = nullptr;
    for (const sample_row *row = table->sample->rows;
         row < table->end && !looks_like_data(table, row); row++)
        if (looks_like_names(table, row) &&
            (!best || filled_cells(row) + (row->after_blank || table->style->delimiter == ' ') >
                          filled_cells(best)))
            best = row;
    return best;
}

/* Whether the row's numbers, of which it has some, are whole and rise within the range. */
static bool numbers_rise(const sample_row *row, double lowest, double highest)
{
    for (size_t j = 0; j < row->cells.count; j++) {
        const double value = row->values[j].value;
        if (!is_numeric(row->values[j].kind))
            continue;
        if (!(value >= lowest && value <= highest && value == floor(value)))
            return false;
        lowest = value + 1;
    }
    return row->numbers > 0;
}

/* 3.0 counts as one. */
static bool only_fractions(const sample_row *row)
{
    for (size_t j = 0; j < row->cells.count; j++) {
        const span text = record_cell(&row->cells, j);
        if (row->values[j].value == floor(row->values[j].value) &&
            !memchr(text.begin, '.', span_size(text)))
            return false;
    }
    return true;
}

/* For a first row with numbers in it, which may still be names: years, or the 0, 1, 2, ... of a
 * pandas frame. */
static kmcl_status judge_first_row(const survey *table, const sample_row *row, bool *is_header)
{
    const sample_row *next = row + 1 < table->end ? row + 1 : nullptr;
    const bool words = tally_of(table, row).words > 0;
    const bool years = (row->numbers > 1 || words) && numbers_rise(row, FIRST_YEAR, LAST_YEAR);
    const bool counts = numbers_rise(row, 0, (double)row->numbers - 1);
    bool doubtful = words;
    if (next && years && !numbers_rise(next, FIRST_YEAR, LAST_YEAR)) {
        *is_header = row->numbers < row->cells.extent;
        doubtful = true;
    } else if (next && counts) {
        *is_header = sample_kind(row, 0) == CELL_BLANK && sample_kind(next, 0) != CELL_BLANK;
        doubtful |= row->numbers >= SUSPICIOUS_RUN
                        ? !numbers_rise(next, next->values[0].value,
                                        next->values[0].value + (double)row->numbers)
                        : row->numbers > 1 && !only_fractions(row) && only_fractions(next) &&
                              only_fractions(table->end - 1);
        if (row->numbers > 1 && !doubtful && !*is_header)
            NOTE("%s: line %zu is taken as a row, though pandas names columns 0, 1, ...; "
                 "input.header settles it",
                 table->input->name, line_of(table, row));
    }
    if (doubtful && !*is_header)
        return FAIL(KMCL_ERROR_INPUT,
                    "%s, line %zu: this could be the header or a row%s; set input.header to true "
                    "or false",
                    table->input->name, line_of(table, row),
                    words ? ", as it has both words and numbers above columns of numbers" : "");
    return KMCL_OK;
}

static void copy_names(const record *row, size_t first, size_t width, strings *names)
{
    for (size_t j = first; names->count < width; j++) {
        span name = record_cell(row, j);
        if (j == 0 && row->kind == RECORD_COMMENT)
            name.begin++;
        name = cell_trim(name);
        strings_add(names,
                    allocated(strndup(name.begin, cell_is_blank(name) ? 0 : span_size(name))));
    }
}

/* NumPy writes its header as a comment. */
static void names_from_comment(const survey *table, const sample_row *row, strings *names)
{
    const size_t first = table->style->delimiter == ' ';
    if (row->cells.kind == RECORD_COMMENT && row->cells.extent == table->width + first)
        copy_names(&row->cells, first, table->width, names);
}

static kmcl_status names_from_header(survey *table, const sample_row *row, strings *names)
{
    const size_t count = row->cells.count;
    const sample_row *last = table->end - 1;
    /* R leaves the column of row names out of the header. */
    if (count + 1 == table->width && count > 1 && *last->cells.lines.begin == '"')
        strings_add(names, formatted("%s", ""));
    else if (count < table->width)
        return FAIL(KMCL_ERROR_INPUT,
                    "%s, line %zu: the header has %zu cell%s, but the rows have %zu. If it is a "
                    "title, set input.header to false%s",
                    table->input->name, line_of(table, row), count, plural(count), table->width,
                    table->style->delimiter == ','
                        ? ". Numbers with a decimal comma need quotes or another delimiter"
                        : "");
    table->width = kmcl_max(table->width, row->cells.extent);
    copy_names(&row->cells, 0, table->width, names);
    return KMCL_OK;
}

/* "x", "1,5", "2,25": a title above two columns, or the name of one? */
static bool may_be_one_decimal_column(const survey *table, const sample_row *first)
{
    const sample_row *rows = table->sample->rows;
    bool all = table->style->delimiter == ',' && table->sample->usual_cells == 2 && first > rows &&
               first[-1].cells.kind == RECORD_CELLS && first[-1].cells.count == 1;
    for (const sample_row *row = first; all && row < table->end; row++) {
        const span line = {row->cells.lines.begin, row->cells.lines.begin +
                                                       span_size(record_cell(&row->cells, 0)) + 1 +
                                                       span_size(record_cell(&row->cells, 1))};
        all = row->cells.count < 2 ||
              (line.end <= row->cells.lines.end && is_numeric(cell_read(table->style, line).kind));
    }
    return all;
}

static bool is_row_names_header(const survey *table, const sample_row *row)
{
    return table->style->delimiter == ' ' && row->cells.count + 1 == table->width &&
           *row->cells.lines.begin == '"' && row + 1 < table->end && !is_title(table, row + 1);
}

static kmcl_status locate(survey *table, const kmcl_options *options, span *body, strings *names)
{
    const bool told = option_chosen(options, "input.header") != nullptr;
    const sample_row *const rows = table->sample->rows, *first = rows;
    while (first + 1 < table->end && is_title(table, first) && !is_row_names_header(table, first))
        first++;

    bool is_header = option_is(options, "input.header", "true");
    const sample_row *wordy = table->headerless ? nullptr : find_wordy_header(table);
    if (wordy || (!told && is_row_names_header(table, first))) {
        first = wordy ? wordy : first;
        is_header = true;
    } else if (!told && !option_chosen(options, "input.delimiter") &&
               may_be_one_decimal_column(table, first)) {
        return FAIL(KMCL_ERROR_INPUT,
                    "%s, line %zu: is this one number with a comma in it, or two? Set "
                    "input.decimal to ',' for one, or input.delimiter to ',' for two",
                    table->input->name, line_of(table, first));
    } else if (!told) {
        TRY(judge_first_row(table, first, &is_header));
    }

    body->begin = is_header ? first->cells.lines.end : first->cells.lines.begin;
    if (is_header)
        TRY(names_from_header(table, first, names));
    else if (!told && first > rows)
        names_from_comment(table, first - 1, names);
    for (const sample_row *row = rows; row < first; row++)
        if (row->cells.kind != RECORD_COMMENT) {
            NOTE("%s: the table starts on line %zu; the text above it is left out",
                 table->input->name, line_of(table, first));
            break;
        }
    return KMCL_OK;
}

kmcl_status header_find(const source *input, const kmcl_options *options, const dialect *style,
                        span text, table_shape *shape, strings *names)
{
    text_sample *sample = sample_take(style, text);
    size_t most_cells = 0;
    for (size_t i = 0; i < sample->count; i++)
        most_cells = kmcl_max(most_cells, sample->rows[i].cells.count);
    *shape = (table_shape){.body = text, .numeric = allocate(most_cells + 1, sizeof(bool))};
    survey table = {input,
                    style,
                    sample,
                    sample->rows + sample->count,
                    .numeric = shape->numeric,
                    .headerless = option_is(options, "input.header", "false")};
    find_numeric_columns(&table);

    /* With no row to go by, reading the body will say what is wrong. */
    const kmcl_status status = table.width ? locate(&table, options, &shape->body, names) : KMCL_OK;
    shape->width = kmcl_max(table.width, 1);
    shape->least_cells = kmcl_max(table.least_cells, 1);
    sample_free(sample);
    return status;
}

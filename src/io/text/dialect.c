#include "io/text/dialect.h"

#include "io/console.h"
#include "io/settings.h"
#include "io/text/sample.h"

#include <ctype.h>

/* Earlier ones win a tie. */
#define DELIMITERS "\t;|,"
#define EXCEL_HINT "sep="
constexpr int DECIMAL_SAMPLE_CELLS = 4096;

/* How well a delimiter explains the rows of the usual length. */
typedef struct evidence {
    char delimiter;
    size_t cells;
    size_t number_bytes;
    size_t words;
    size_t torn_words; /* those that hold another delimiter */
    bool quotes;
} evidence;

static bool holds_any(span text, const char *bytes)
{
    while (*bytes && !memchr(text.begin, *bytes, span_size(text)))
        bytes++;
    return *bytes != 0;
}

static evidence try_delimiter(dialect style, char delimiter, span text)
{
    style.delimiter = delimiter;
    text_sample *sample = sample_take(&style, text);
    evidence found = {.delimiter = delimiter, .cells = sample->usual_cells};
    for (const sample_row *row = sample->rows; row < sample->rows + sample->count; row++) {
        if (!sample_is_usual(sample, row) || row->numbers == 0)
            continue;
        found.quotes |= holds_any(row->cells.lines, "\"");
        for (size_t j = 0; j < row->cells.count; j++) {
            const span content = record_cell(&row->cells, j);
            const bool word = row->values[j].kind == CELL_WORD;
            found.number_bytes += is_numeric(row->values[j].kind) ? span_size(content) + 1 : 0;
            found.words += word;
            found.torn_words += word && holds_any(content, ",;|");
        }
    }
    sample_free(sample);
    return found;
}

/* Spaces also occur within dates, names and padding, so they must do clearly better. */
static bool spaces_win(evidence spaces, evidence rival)
{
    return spaces.cells > 1 && spaces.number_bytes > rival.number_bytes &&
           (spaces.torn_words == 0 || rival.cells == 0) &&
           (spaces.words == 0 || rival.delimiter != '\t');
}

static char guess_delimiter(const dialect *style, span text)
{
    const bool decimal_comma = style->decimal_known && style->decimal == ',';
    evidence best = {.delimiter = decimal_comma ? ';' : ','};
    for (const char *delimiter = DELIMITERS; *delimiter; delimiter++) {
        const evidence found = try_delimiter(*style, *delimiter, text);
        const bool one_decimal =
            decimal_comma && *delimiter == ',' && found.cells == 2 && !found.quotes && !found.words;
        const bool better = found.number_bytes > best.number_bytes ||
                            (best.number_bytes == 0 && found.cells > best.cells);
        if (found.cells > 1 && better && !one_decimal)
            best = found;
    }
    return spaces_win(try_delimiter(*style, ' ', text), best) ? ' ' : best.delimiter;
}

static char take_excel_hint(span *text)
{
    const size_t length = strlen(EXCEL_HINT);
    if (span_size(*text) < length + 2 || strncasecmp(text->begin, EXCEL_HINT, length) != 0 ||
        !holds_any((span){text->begin + length, text->begin + length + 1}, DELIMITERS))
        return 0;
    const char delimiter = text->begin[length];
    text->begin = next_line(text->begin, text->end);
    return delimiter;
}

kmcl_status dialect_find(const kmcl_options *options, span *text, dialect *style)
{
    const char *delimiter = option_chosen(options, "input.delimiter");
    const char *decimal = option_chosen(options, "input.decimal");
    *style = (dialect){
        .delimiter = take_excel_hint(text),
        .decimal = decimal ? *decimal : '.',
        .decimal_known = decimal != nullptr,
        .decimal_chosen = decimal != nullptr,
        .missing_words = option_list(options, "input.missing_values"),
    };
    if (delimiter && (isalnum((unsigned char)*delimiter) || strchr("\".+-\r\n", *delimiter)))
        return FAIL(KMCL_ERROR_OPTION, "input.delimiter: '%s' cannot part numbers", delimiter);
    if (delimiter)
        style->delimiter = *delimiter;
    if (!style->delimiter)
        style->delimiter = guess_delimiter(style, *text);
    /* Semicolons come from places where 1.234 may well be a thousand. */
    if (!style->decimal_known && style->delimiter == ';')
        style->decimal = ',';
    return KMCL_OK;
}

void dialect_settle_decimal(dialect *style, const table_shape *shape, bool search_on)
{
    tokenizer reader = tokenizer_start(style, shape->body);
    record row = {};
    size_t points = 0, commas = 0, cells = 0;
    while ((cells < DECIMAL_SAMPLE_CELLS || (search_on && points + commas == 0)) &&
           tokenizer_next(&reader, &row)) {
        for (size_t j = 0; j < shape->width && j < row.count && row.kind == RECORD_CELLS; j++) {
            const char mark = shape->numeric[j] ? cell_decimal_mark(record_cell(&row, j)) : 0;
            points += mark == '.';
            commas += mark == ',';
        }
        cells += row.count;
    }
    if (points + commas) {
        style->decimal = commas > points ? ',' : '.';
        style->decimal_known = true;
    }
    record_free(&row);
    tokenizer_free(&reader);
}

#include "io/text/records.h"

#include <kmeans_cl/common.h>
#include <string.h>

constexpr int PARSER_GROWTH = 65536;

static void add_cell(void *text, size_t size, void *user)
{
    const tokenizer *reader = user;
    record *row = reader->row;
    /* libcsv sees an empty cell between any two spaces. */
    if (!text && reader->style->delimiter == ' ')
        return;
    /* One cell past the limit is enough to have the row refused. */
    if (row->count > KMCL_MAX_FEATURES) {
        if (!text)
            return;
        row->count -= cell_is_blank(record_cell(row, row->count - 1));
        if (row->count > KMCL_MAX_FEATURES)
            return;
    }
    const size_t used = row->count ? row->ends[row->count - 1] : 0;
    if (used + size >= row->text_capacity || row->count == row->ends_capacity) {
        row->text = grow(row->text, &row->text_capacity, used + size + 1, 1);
        row->ends = grow(row->ends, &row->ends_capacity, row->count + 1, sizeof(size_t));
    }
    if (text)
        memcpy(row->text + used, text, size);
    row->ends[row->count++] = used + size;
}

static void end_row([[maybe_unused]] int line_end, void *user)
{
    ((tokenizer *)user)->row_ended = true;
}

static bool feed(tokenizer *reader, const char *text, size_t size)
{
    return csv_parse(&reader->parser, text, size, add_cell, end_row, reader) == size;
}

static bool feed_line(tokenizer *reader, span line)
{
    const char *tab = nullptr;
    while (reader->style->delimiter == ' ' && (tab = memchr(line.begin, '\t', span_size(line)))) {
        if (!feed(reader, line.begin, (size_t)(tab - line.begin)) || !feed(reader, " ", 1))
            return false;
        line.begin = tab + 1;
    }
    return feed(reader, line.begin, span_size(line)) &&
           (is_line_end(line.end[-1]) || feed(reader, "\n", 1));
}

static void restart(tokenizer *reader, unsigned char options)
{
    csv_set_opts(&reader->parser, CSV_REPALL_NL | CSV_EMPTY_IS_NULL | options);
    csv_fini(&reader->parser, nullptr, nullptr, nullptr);
    reader->row->count = 0;
    reader->row_ended = false;
}

/* Strictly first. A quote out of place, as in 5" disk, passes only if the record then ends with its
 * line: otherwise it could swallow the rows below. */
static record_kind split(tokenizer *reader, span *lines)
{
    const char *const end = reader->rest.end;
    const span first = {reader->rest.begin, next_line(reader->rest.begin, end)};
    *lines = first;
    restart(reader, CSV_STRICT);
    for (span line = first; feed_line(reader, line); line.end = next_line(line.begin, end)) {
        lines->end = line.begin = line.end;
        if (reader->row_ended)
            return RECORD_CELLS;
        if (line.end == end)
            return RECORD_OPEN_QUOTE;
    }
    *lines = first;
    restart(reader, 0);
    return feed_line(reader, first) && reader->row_ended ? RECORD_CELLS : RECORD_BAD_QUOTE;
}

/* "# 12 Main St,1,2" and "#N/A,3" are data. */
static bool is_comment(const dialect *style, const record *row)
{
    const char *line = row->lines.begin;
    if (line[0] != '#' || (span_size(row->lines) > 1 && !strchr(" #\r\n", line[1])))
        return false;
    for (size_t j = 1; j < row->count && style->delimiter != ' '; j++)
        if (is_numeric(cell_read(style, record_cell(row, j)).kind))
            return false;
    return true;
}

bool tokenizer_next(tokenizer *reader, record *row)
{
    if (reader->rest.begin == reader->rest.end)
        return false;
    reader->row = row;
    row->kind = split(reader, &row->lines);
    reader->rest.begin = row->lines.end;
    if (row->kind != RECORD_CELLS)
        row->count = 0;

    row->extent = row->count;
    while (row->extent && cell_is_blank(record_cell(row, row->extent - 1)))
        row->extent--;
    if (row->kind == RECORD_CELLS && row->extent == 0)
        row->kind = RECORD_BLANK;
    else if (row->kind == RECORD_CELLS && is_comment(reader->style, row))
        row->kind = RECORD_COMMENT;
    return true;
}

tokenizer tokenizer_start(const dialect *style, span text)
{
    tokenizer reader = {.style = style, .rest = text};
    csv_init(&reader.parser, 0);
    csv_set_delim(&reader.parser, (unsigned char)style->delimiter);
    csv_set_blk_size(&reader.parser, PARSER_GROWTH);
    return reader;
}

void tokenizer_free(tokenizer *reader)
{
    csv_free(&reader->parser);
}

record record_at(const dialect *style, span text)
{
    record row = {};
    tokenizer reader = tokenizer_start(style, text);
    tokenizer_next(&reader, &row);
    tokenizer_free(&reader);
    return row;
}

void record_free(record *row)
{
    free(row->text);
    free(row->ends);
    *row = (record){};
}

/* The text is cut at line ends into pieces. Counting each piece's lines gives it a place in the
 * result, so that all are parsed at once and nothing is copied. */
#include "io/text/body.h"

#include "base/host_memory.h"
#include "base/parallel.h"
#include "base/sizes.h"
#include "io/console.h"
#include "io/text/plain.h"
#include "io/text/records.h"

#include <string.h>

constexpr size_t PIECE_BYTES = 2 * KMCL_MIB;
constexpr size_t SEARCHED_BYTES = KMCL_MIB / 8;
constexpr int SEARCHED_LINES = 256;
constexpr size_t SMALL_TABLE_BYTES = 64 * KMCL_MIB;

typedef struct piece {
    span text;
    size_t room, first_row, rows;
    const char *last_row, *first_empty_row;
    const char *bad_record; /* where reading stopped */
    bool ends_in_quotes;
} piece;

typedef struct reading {
    const source *input;
    const dialect *style;
    const table_shape *shape;
    piece *pieces;
    size_t piece_count;
    double *values;
    column_census **censuses; /* per worker */
} reading;

static void measure_piece(void *shared, [[maybe_unused]] size_t worker, size_t index)
{
    const reading *job = shared;
    piece *part = &job->pieces[index];
    const size_t lines = count_line_ends(part->text) + !is_line_end(part->text.end[-1]);
    part->room = kmcl_min(lines, span_size(part->text) / job->shape->least_cells + 1);
    source_release(job->input, part->text.begin, part->text.end);
}

/* Quotes do not count, since plain rows have them doubled. */
static uint64_t hash_word(span text)
{
    uint64_t hash = 0;
    for (const char *at = text.begin; at < text.end; at++)
        if (*at != '"')
            hash = hash * 131 + (unsigned char)(*at | ('a' - 'A'));
    return hash;
}

static void add_census(column_census *total, const column_census *part)
{
    if (part->words) {
        total->words_differ |=
            part->words_differ || (total->words && total->word_hash != part->word_hash);
        total->word_hash = part->word_hash;
    }
    if (part->first_stray && (!total->first_stray || part->first_stray < total->first_stray))
        total->first_stray = part->first_stray;
    total->numbers += part->numbers;
    total->unsettled += part->unsettled;
    total->words += part->words;
    total->units |= part->units;
    commas_merge(&total->commas, &part->commas);
}

static double read_cell(const dialect *style, span text, const char *row, column_census *census)
{
    const cell content = cell_read(style, text);
    if (content.kind == CELL_NUMBER) {
        census->numbers++;
        census->units |= content.unit;
        if (commas_undecided(style, &census->commas))
            commas_observe(&census->commas, text, row);
    } else if (content.kind == CELL_UNSETTLED || content.kind == CELL_WORD) {
        add_census(census, &(column_census){
                               .unsettled = content.kind == CELL_UNSETTLED,
                               .words = content.kind == CELL_WORD,
                               .first_stray = row,
                               .word_hash = census->words_differ ? 0 : hash_word(cell_trim(text)),
                           });
    }
    return content.value;
}

/* The numeric columns whose commas are undecided. Most drop out within a few rows. */
typedef struct comma_watch {
    size_t *columns, count;
    const char **bounds;
} comma_watch;

static comma_watch watch_start(const reading *job, const column_census *census)
{
    const size_t width = job->shape->width;
    comma_watch watch = {allocate(width, sizeof(size_t)), 0, allocate(width, 2 * sizeof(char *))};
    for (size_t j = 0; j < width; j++)
        if (job->shape->numeric[j] && commas_undecided(job->style, &census[j].commas))
            watch.columns[watch.count++] = j;
    return watch;
}

static void watch_plain_row(comma_watch *watch, const dialect *style, const char *row,
                            column_census *census)
{
    for (size_t i = watch->count; i-- > 0;) {
        const size_t j = watch->columns[i];
        if (watch->bounds[2 * j])
            commas_observe(&census[j].commas,
                           (span){watch->bounds[2 * j], watch->bounds[2 * j + 1]}, row);
        if (!commas_undecided(style, &census[j].commas))
            watch->columns[i] = watch->columns[--watch->count];
    }
}

static bool fits(const table_shape *shape, const record *row)
{
    return row->kind == RECORD_CELLS && row->count >= shape->least_cells &&
           row->extent <= shape->width;
}

static void read_piece(void *shared, size_t worker, size_t index)
{
    const reading *job = shared;
    const size_t width = job->shape->width;
    piece part = job->pieces[index];
    column_census *census = job->censuses[worker];
    tokenizer reader = tokenizer_start(job->style, part.text);
    plain_reader plain = plain_start(job->style, job->shape);
    comma_watch watch = watch_start(job, census);
    record row = {};
    size_t plain_rows = 0, *plain_texts = allocate(width, sizeof *plain_texts);
    while (reader.rest.begin < reader.rest.end) {
        double *values = job->values + (part.first_row + part.rows) * width;
        const char *start = reader.rest.begin;
        plain.bounds = watch.count ? watch.bounds : nullptr;
        if (plain_next(&plain, &reader.rest, values)) {
            for (size_t i = 0; i < plain.text_count; i++) {
                const size_t j = plain.texts[i].column;
                values[j] = read_cell(job->style, plain.texts[i].content, start, &census[j]);
                plain_texts[j]++;
            }
            watch_plain_row(&watch, job->style, start, census);
            plain_rows++;
        } else {
            tokenizer_next(&reader, &row);
            if (row.kind == RECORD_BLANK && (row.count > 1 || width == 1) && !part.first_empty_row)
                part.first_empty_row = start;
            if (row.kind == RECORD_BLANK || row.kind == RECORD_COMMENT)
                continue;
            if (!fits(job->shape, &row)) {
                part.bad_record = start;
                part.ends_in_quotes = row.kind == RECORD_OPEN_QUOTE;
                break;
            }
            for (size_t j = 0; j < width; j++)
                values[j] = read_cell(job->style, record_cell(&row, j), start, &census[j]);
        }
        part.last_row = start;
        part.rows++;
    }
    for (size_t j = 0; j < width; j++)
        if (plain_texts[j] < plain_rows)
            add_census(&census[j], &(column_census){.numbers = plain_rows - plain_texts[j],
                                                    .units = UNIT_NONE});
    free(plain_texts);
    plain_free(&plain);
    free(watch.columns);
    free(watch.bounds);
    job->pieces[index] = part;
    record_free(&row);
    tokenizer_free(&reader);
    source_release(job->input, part.text.begin, part.text.end);
    if (worker == 0)
        progress_show("reading", (double)(index + 1) / (double)job->piece_count);
}

static kmcl_status refuse_record(const reading *job, const char *start)
{
    record row = record_at(job->style, (span){start, job->shape->body.end});
    const size_t line = line_number(job->input->bytes, start);
    const size_t count = row.count < job->shape->least_cells ? row.count : row.extent;
    const bool split_number = count > job->shape->width && job->style->delimiter == ',';
    const record_kind kind = row.kind;
    record_free(&row);
    if (kind != RECORD_CELLS)
        return FAIL(KMCL_ERROR_INPUT, "%s, line %zu: a quote is not closed at the end of its cell",
                    job->input->name, line);
    if (count > KMCL_MAX_FEATURES)
        return FAIL(KMCL_ERROR_INPUT, "%s, line %zu has too many cells: the limit is %d",
                    job->input->name, line, KMCL_MAX_FEATURES);
    return FAIL(KMCL_ERROR_INPUT, "%s, line %zu has %zu cell%s, but the table has %zu column%s%s",
                job->input->name, line, count, plural(count), job->shape->width,
                plural(job->shape->width),
                split_number ? "; a cell with a comma in it needs quotes, or another "
                               "input.delimiter"
                             : "");
}

/* The first of a few lines that reads as a whole row, and so is hardly the rest of a quoted cell;
 * or else the very first. */
static const char *likely_row(const reading *job, span text)
{
    plain_reader plain = plain_start(job->style, job->shape);
    double *values = allocate(job->shape->width, sizeof *values);
    const char *found = nullptr;
    span rest = {text.begin, text.begin + kmcl_min(span_size(text), SEARCHED_BYTES)};
    for (size_t i = 0; !found && i < SEARCHED_LINES && rest.begin < rest.end; i++) {
        const char *line = rest.begin;
        found = plain_next(&plain, &rest, values) ? line : nullptr;
        rest.begin = next_line(line, rest.end);
    }
    free(values);
    plain_free(&plain);
    return found ? found : text.begin;
}

static void cut_pieces(reading *job, size_t piece_bytes)
{
    span rest = job->shape->body;
    free(job->pieces);
    job->pieces = allocate(span_size(rest) / piece_bytes + 1, sizeof(piece));
    for (job->piece_count = 0; rest.begin < rest.end; job->piece_count++) {
        const char *cut = next_line(rest.begin + kmcl_min(piece_bytes, span_size(rest)), rest.end);
        cut = likely_row(job, (span){cut, rest.end});
        job->pieces[job->piece_count].text = (span){rest.begin, cut};
        rest.begin = cut;
    }
}

static kmcl_status check_memory(const reading *job, size_t rows)
{
    const size_t bytes = kmcl_times(kmcl_times(rows, job->shape->width), sizeof(double));
    const size_t available = bytes > SMALL_TABLE_BYTES ? kmcl_available_memory() : SIZE_MAX;
    if (bytes <= available)
        return KMCL_OK;
    return FAIL(KMCL_ERROR_MEMORY,
                "%s: %zu lines of %zu columns take %zu MiB, but %zu MiB of memory are free; a "
                ".npy file may be larger than memory",
                job->input->name, rows, job->shape->width, bytes / KMCL_MIB, available / KMCL_MIB);
}

/* `last` is the first piece that could not be read, if there is one. */
static kmcl_status read_pieces(reading *job, size_t piece_bytes, table_body *body, piece *last)
{
    const size_t width = job->shape->width;
    cut_pieces(job, piece_bytes);
    kmcl_parallel_for(job->piece_count, measure_piece, job);
    size_t room = 0;
    for (size_t i = 0; i < job->piece_count; room += job->pieces[i++].room)
        job->pieces[i].first_row = room;
    TRY(check_memory(job, room));

    const size_t workers = kmcl_workers_for(job->piece_count);
    body->values = job->values = allocate(kmcl_times(room, width), sizeof(double));
    job->censuses = allocate(workers, sizeof(column_census *));
    for (size_t i = 0; i < workers; i++)
        job->censuses[i] = allocate(width, sizeof(column_census));
    kmcl_parallel_for(job->piece_count, read_piece, job);

    body->columns = allocate(width, sizeof(column_census));
    for (size_t i = 0; i < workers; i++) {
        for (size_t j = 0; j < width; j++)
            add_census(&body->columns[j], &job->censuses[i][j]);
        free(job->censuses[i]);
    }
    piece part = {};
    for (size_t i = 0; i < job->piece_count && !part.bad_record; i++) {
        part = job->pieces[i];
        if (part.first_row != body->rows)
            memmove(body->values + body->rows * width, body->values + part.first_row * width,
                    part.rows * width * sizeof(double));
        body->rows += part.rows;
        body->last_row = part.rows ? part.last_row : body->last_row;
        if (!body->first_empty_row)
            body->first_empty_row = part.first_empty_row;
    }
    free(job->censuses);
    *last = part;
    return KMCL_OK;
}

kmcl_status body_read(const source *input, const dialect *style, const table_shape *shape,
                      table_body *body)
{
    reading job = {.input = input, .style = style, .shape = shape};
    body_free(body);
    piece last = {};
    kmcl_status status = read_pieces(&job, PIECE_BYTES, body, &last);
    if (last.ends_in_quotes && last.text.end != shape->body.end) {
        /* A cut fell within a cell of several lines. */
        body_free(body);
        status = read_pieces(&job, span_size(shape->body), body, &last);
    }
    free(job.pieces);
    return status == KMCL_OK && last.bad_record ? refuse_record(&job, last.bad_record) : status;
}

void body_free(table_body *body)
{
    free(body->values);
    free(body->columns);
    *body = (table_body){};
}

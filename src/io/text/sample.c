#include "io/text/sample.h"

#include "base/sizes.h"

/* Long rows: no more are taken once there are this many, of this much text. */
constexpr int ENOUGH_ROWS = 8;
constexpr size_t ENOUGH_BYTES = KMCL_MIB / 2;

static void read_values(const dialect *style, sample_row *row)
{
    row->values = allocate(row->cells.count, sizeof(cell));
    for (size_t j = 0; j < row->cells.count; j++) {
        row->values[j] = cell_read(style, record_cell(&row->cells, j));
        row->numbers += row->cells.kind == RECORD_CELLS && is_numeric(row->values[j].kind);
    }
}

/* Rows without numbers only break ties. After that the larger count wins: titles are short. */
static size_t commonest_count(const text_sample *sample)
{
    size_t best = 0, best_votes = 0;
    for (size_t i = 0; i < sample->count; i++) {
        const size_t count = sample->rows[i].cells.count;
        size_t votes = 0;
        for (const sample_row *row = sample->rows; row < sample->rows + sample->count; row++)
            if (row->cells.kind == RECORD_CELLS && row->cells.count == count)
                votes += row->numbers ? SAMPLE_ROWS : 1;
        if (votes > best_votes || (votes && votes == best_votes && count > best)) {
            best = count;
            best_votes = votes;
        }
    }
    return best;
}

text_sample *sample_take(const dialect *style, span text)
{
    text_sample *sample = allocate(1, sizeof(text_sample));
    tokenizer reader = tokenizer_start(style, text);
    record next = {};
    size_t bytes = 0;
    bool after_blank = false;
    while (sample->count < (bytes < ENOUGH_BYTES ? SAMPLE_ROWS : ENOUGH_ROWS) &&
           tokenizer_next(&reader, &next)) {
        if (next.kind == RECORD_COMMENT && sample->count &&
            sample->rows[sample->count - 1].cells.kind == RECORD_COMMENT)
            record_free(&sample->rows[--sample->count].cells);
        const bool blank = next.kind == RECORD_BLANK;
        if (!blank) {
            bytes += span_size(next.lines);
            sample->rows[sample->count++] = (sample_row){next, .after_blank = after_blank};
            next = (record){};
        }
        after_blank = blank;
    }
    record_free(&next);
    tokenizer_free(&reader);

    for (size_t i = 0; i < sample->count; i++)
        read_values(style, &sample->rows[i]);
    sample->usual_cells = commonest_count(sample);
    return sample;
}

void sample_free(text_sample *sample)
{
    for (size_t i = 0; i < sample->count; i++) {
        record_free(&sample->rows[i].cells);
        free(sample->rows[i].values);
    }
    free(sample);
}

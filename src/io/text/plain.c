#include "io/text/plain.h"

#include "io/numbers.h"
#include "io/text/cell.h"

#include <string.h>

plain_reader plain_start(const dialect *style, const table_shape *shape)
{
    size_t *runs = allocate(shape->width + 1, sizeof *runs);
    for (size_t j = shape->width; j-- > 0;)
        runs[j] = shape->numeric[j] && style->delimiter != style->decimal ? runs[j + 1] + 1 : 0;
    return (plain_reader){.style = style,
                          .width = shape->width,
                          .runs = runs,
                          .texts = allocate(shape->width, sizeof(plain_text))};
}

void plain_free(plain_reader *reader)
{
    free(reader->runs);
    free(reader->texts);
}

/* The quote that closes a cell, or NULL. A word for a missing value could hold a quote, and would
 * not match a doubled one. */
static const char *closing_quote(const dialect *style, const char *at, const char *end)
{
    while ((at = memchr(at, '"', (size_t)(end - at))) && at + 1 < end && at[1] == '"' &&
           !style->missing_words.count)
        at += 2;
    return at;
}

/* Returns where the cell ends; NULL if it is not plain. */
static const char *take_text(plain_reader *reader, size_t column, const char *at, const char *end)
{
    const char delimiter = reader->style->delimiter;
    if (delimiter == ' ')
        return nullptr;
    const bool quoted = at < end && *at == '"';
    const char *const begin = at + quoted;
    if (quoted)
        at = closing_quote(reader->style, begin, end);
    while (!quoted && at < end && *at != delimiter && *at != '"' && !is_line_end(*at))
        at++;
    reader->texts[reader->text_count++] = (plain_text){column, {begin, at}};
    if (reader->bounds)
        reader->bounds[2 * column] = nullptr;
    return at ? at + quoted : nullptr;
}

static bool is_blank(const plain_reader *reader)
{
    bool blank = reader->text_count == reader->width;
    for (size_t i = 0; blank && i < reader->text_count; i++)
        blank = cell_is_blank(reader->texts[i].content);
    return blank;
}

bool plain_next(plain_reader *reader, span *rest, double *values)
{
    const char delimiter = reader->style->delimiter;
    const char *at = rest->begin, *const end = rest->end;
    if (*at == '#')
        return false;
    reader->text_count = 0;
    for (size_t column = 0; column < reader->width;) {
        if (column && (at == end || *at != delimiter))
            return false;
        at += column > 0;
        const size_t run = reader->runs[column];
        const size_t numbers =
            run ? parse_numbers(&at, end, delimiter, reader->style->decimal, run, values + column,
                                reader->bounds ? reader->bounds + 2 * column : nullptr)
                : 0;
        column += numbers;
        if (!run || numbers < run)
            at = take_text(reader, column++, at, end);
        if (!at)
            return false;
    }
    while (at < end && *at == delimiter)
        at++;
    if ((at < end && !is_line_end(*at)) || is_blank(reader))
        return false;
    rest->begin = next_line(at, end);
    return true;
}

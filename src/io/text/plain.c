#include "io/text/plain.h"

#include "io/numbers.h"

plain_reader plain_start(const dialect *style, const table_shape *shape)
{
    plain_text *texts = allocate(shape->width + 1, sizeof(plain_text));
    size_t count = 0;
    for (size_t j = 0; j < shape->width; j++)
        if (!shape->numeric[j])
            texts[count++].column = j;
    texts[count].column = shape->width;
    const bool usable = style->delimiter != style->decimal && count < shape->width &&
                        (style->delimiter != ' ' || count == 0);
    return (plain_reader){style, shape->width, usable, texts, NULL};
}

/* Returns where the cell ends; NULL if it is not plain. */
static const char *take_text(const char *at, const char *end, char delimiter, span *content)
{
    const bool quoted = at < end && *at == '"';
    content->begin = at += quoted;
    while (at < end && *at != '"' && !is_line_end(*at) && (quoted || *at != delimiter))
        at++;
    content->end = at;
    return quoted == (at < end && *at == '"') ? at + quoted : NULL;
}

bool plain_next(plain_reader *reader, span *rest, double *values)
{
    const char delimiter = reader->style->delimiter;
    const char *at = rest->begin, *const end = rest->end;
    plain_text *text = reader->texts;
    if (!reader->usable || *at == '#')
        return false;
    for (size_t column = 0; column < reader->width;) {
        if (column && (at == end || *at++ != delimiter))
            return false;
        const size_t numbers = text->column - column;
        at = numbers ? parse_numbers(at, end, delimiter, reader->style->decimal, numbers,
                                     values + column,
                                     reader->bounds ? reader->bounds + 2 * column : NULL)
                     : take_text(at, end, delimiter, &text++->content);
        if (!at)
            return false;
        column += numbers ? numbers : 1;
    }
    while (at < end && *at == delimiter)
        at++;
    if (at < end && !is_line_end(*at))
        return false;
    rest->begin = next_line(at, end);
    return true;
}

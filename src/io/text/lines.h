/* Lines of text that end in LF, CR LF or CR. */
#ifndef KMCL_IO_TEXT_LINES_H
#define KMCL_IO_TEXT_LINES_H

#include <stddef.h>

typedef struct span {
    const char *begin, *end;
} span;

static inline size_t span_size(span text)
{
    return (size_t)(text.end - text.begin);
}

static inline bool is_line_end(char byte)
{
    return byte == '\n' || byte == '\r';
}

/* The start of the line after the one that `at` is in. */
static inline const char *next_line(const char *at, const char *end)
{
    while (at < end && !is_line_end(*at))
        at++;
    if (end - at >= 2 && at[0] == '\r' && at[1] == '\n')
        return at + 2;
    return at + (at < end);
}

size_t count_line_ends(span text);

/* The start of the first line of more than `most` bytes; NULL if there is none. Reads only about
 * one line in each `most` bytes. */
const char *find_long_line(span text, size_t most);

/* From 1. */
static inline size_t line_number(const char *text, const char *at)
{
    return 1 + count_line_ends((span){text, at});
}

#endif

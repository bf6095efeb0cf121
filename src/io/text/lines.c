#include "io/text/lines.h"

/* Counted in a byte, which lets the compiler use the widest vectors. */
constexpr int BLOCK = 128;

static unsigned char ends_at(const char *at)
{
    return (at[0] == '\n') | ((at[0] == '\r') & (at[1] != '\n'));
}

size_t count_line_ends(span text)
{
    size_t count = 0;
    const char *at = text.begin;
    for (; text.end - at > BLOCK; at += BLOCK) {
        unsigned char in_block = 0;
        for (int i = 0; i < BLOCK; i++)
            in_block += ends_at(at + i);
        count += in_block;
    }
    for (; at < text.end; at++)
        count += at + 1 < text.end ? ends_at(at) : is_line_end(*at);
    return count;
}

const char *find_long_line(span text, size_t most)
{
    while (span_size(text) > most) {
        const char *at = text.begin + most + 1;
        while (at > text.begin && !is_line_end(at[-1]))
            at--;
        if (at == text.begin)
            return at;
        text.begin = at;
    }
    return nullptr;
}

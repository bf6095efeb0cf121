#include "io/text/encoding.h"

#include "base/parallel.h"
#include "base/sizes.h"
#include "io/console.h"
#include "io/memory.h"

#include <iconv.h>
#include <stdatomic.h>
#include <string.h>
#include <strings.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define BLOCK_BYTES (4 * KMCL_MIB)
/* The most UTF-8 that one byte of any encoding stands for. */
#define MOST_GROWTH 4

typedef struct ascii_check {
    const source *input;
    atomic_bool failed;
} ascii_check;

static void check_block(void *shared, size_t worker, size_t block)
{
    (void)worker;
    ascii_check *check = shared;
    const char *bytes = check->input->bytes + block * BLOCK_BYTES;
    const size_t size = kmcl_min(BLOCK_BYTES, check->input->size - block * BLOCK_BYTES);
    unsigned char bits = 0;
    const bool marked = block == 0 && source_starts_with(check->input, BYTE_ORDER_MARK);
    for (size_t i = marked ? strlen(BYTE_ORDER_MARK) : 0; i < size; i++)
        bits |= (unsigned char)bytes[i];
    if (bits & 0x80)
        check->failed = true;
    source_release(check->input, bytes, bytes + size);
}

static bool is_ascii(const source *input)
{
    ascii_check check = {.input = input};
    kmcl_parallel_for(kmcl_divide_up(input->size, BLOCK_BYTES), check_block, &check);
    return !check.failed;
}

static kmcl_status convert(source *input, const char *encoding)
{
    iconv_t converter = iconv_open("UTF-8", encoding);
    if ((intptr_t)converter == -1)
        return FAIL(KMCL_ERROR_OPTION, "input.encoding: '%s' is unknown; `iconv -l` lists them",
                    encoding);
    size_t unread = input->size, room = kmcl_times(unread, MOST_GROWTH);
    char *from = (char *)input->bytes, *text = allocate(room, 1), *to = text;
    iconv(converter, &from, &unread, &to, &room);
    iconv_close(converter);
    source_replace(input, text, (size_t)(to - text));
    if (unread)
        return FAIL(KMCL_ERROR_INPUT,
                    "%s, line %zu: the bytes are not %s text; set input.encoding to the file's "
                    "encoding, such as windows-1252 or utf-16",
                    input->name, line_number(text, to), encoding);
    return KMCL_OK;
}

kmcl_status decode_text(source *input, const char *encoding, span *text)
{
    /* ASCII is UTF-8 already, and can stay mapped. */
    if (strcasecmp(encoding, "utf-8") != 0 || !is_ascii(input))
        TRY(convert(input, encoding));
    *text = (span){input->bytes, input->bytes + input->size};
    if (source_starts_with(input, BYTE_ORDER_MARK))
        text->begin += strlen(BYTE_ORDER_MARK);
    if (memchr(text->begin, 0, kmcl_min(span_size(*text), sizeof(uint64_t))))
        return FAIL(KMCL_ERROR_INPUT,
                    "%s, line 1: zero bytes are not %s text; set input.encoding (utf-16le?) or, "
                    "for binary data, give the file its format's extension",
                    input->name, encoding);
    return KMCL_OK;
}

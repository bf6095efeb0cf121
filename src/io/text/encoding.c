#include "io/text/encoding.h"

#include "base/parallel.h"
#include "base/sizes.h"
#include "io/console.h"
#include "io/memory.h"

#include <errno.h>
#include <iconv.h>
#include <stdatomic.h>
#include <string.h>
#include <strings.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"
constexpr size_t BLOCK_BYTES = 4 * KMCL_MIB;
/* The most UTF-8 that one byte of any encoding stands for. */
constexpr int MOST_GROWTH = 4;
constexpr int CHECKED_AT_ONCE = 4096;

typedef struct utf8_check {
    const source *input;
    atomic_bool failed;
} utf8_check;

static bool is_ascii(char byte)
{
    return (unsigned char)byte < 0x80;
}

static const char *skip_ascii(const char *at, const char *end)
{
    for (uint64_t words[4]; at + sizeof words <= end; at += sizeof words) {
        memcpy(words, at, sizeof words);
        if ((words[0] | words[1] | words[2] | words[3]) & 0x8080808080808080)
            break;
    }
    while (at < end && is_ascii(*at))
        at++;
    return at;
}

static const char *skip_others(const char *at, const char *end)
{
    while (at < end && !is_ascii(*at))
        at++;
    return at;
}

static bool converts(iconv_t converter, span text)
{
    char *from = (char *)text.begin;
    for (size_t unread = span_size(text); unread;) {
        char scratch[CHECKED_AT_ONCE], *to = scratch;
        size_t room = sizeof scratch;
        if (iconv(converter, &from, &unread, &to, &room) == (size_t)-1 && errno != E2BIG)
            return false;
    }
    return true;
}

/* Text is UTF-8 if each run of bytes between its ASCII is. A block has the runs that start in it.
 */
static void check_block(void *shared, [[maybe_unused]] size_t worker, size_t block)
{
    utf8_check *check = shared;
    const char *const begin = check->input->bytes + block * BLOCK_BYTES;
    const char *const last = check->input->bytes + check->input->size;
    const char *const end = begin + kmcl_min(BLOCK_BYTES, (size_t)(last - begin));
    const char *at =
        skip_ascii(block && !is_ascii(begin[-1]) ? skip_others(begin, end) : begin, end);
    if (at < end) {
        iconv_t converter = iconv_open("UTF-8", "UTF-8");
        const bool opened = (intptr_t)converter != -1;
        while (opened && at < end && converts(converter, (span){at, skip_others(at, last)}))
            at = skip_ascii(skip_others(at, end), end);
        if (at < end)
            check->failed = true;
        if (opened)
            iconv_close(converter);
    }
    source_release(check->input, begin, end);
}

static bool is_utf8(const source *input)
{
    utf8_check check = {.input = input};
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
    /* UTF-8 can stay mapped. */
    if (strcasecmp(encoding, "utf-8") != 0 || !is_utf8(input))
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

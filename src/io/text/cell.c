#include "io/text/cell.h"

#include "base/sizes.h"
#include "io/numbers.h"

#include <ctype.h>
#include <math.h>
#include <string.h>
#include <strings.h>

constexpr int LONGEST_DRESSED_NUMBER = 96;

static const char *const spaces[] = {" ", "\t", "\u00a0", "\u202f", "\u2009", nullptr};
static const char *const apostrophes[] = {"'", "\u2019", nullptr};
static const char *const minus_signs[] = {"-", "\u2212", nullptr};
static const char *const plus_signs[] = {"+", nullptr};
static const char *const units[] = {"%", "$", "\u20ac", "\u00a3", "\u00a5", "\u20b9", nullptr};

static const char *const missing_words[] = {"NA",   "N/A",  "#N/A", "<NA>", "NaN", "-NaN",
                                            "null", "none", "\\N",  "?",    "-",   "."};

/* Cuts one of the choices off the front or the back. Returns which, from 1; 0 for none. */
static unsigned cut(span *text, const char *const *choices, bool front)
{
    for (unsigned i = 0; choices[i] && text->begin < text->end; i++) {
        const size_t size = strlen(choices[i]);
        const char *at = front || size > span_size(*text) ? text->begin : text->end - size;
        if (*at != *choices[i] || size > span_size(*text) || memcmp(at, choices[i], size) != 0)
            continue;
        *text = front ? (span){at + size, text->end} : (span){text->begin, at};
        return i + 1;
    }
    return 0;
}

static bool may_be_space(char byte)
{
    return byte == ' ' || byte == '\t' || byte & 0x80;
}

span cell_trim(span text)
{
    while (text.begin < text.end && may_be_space(text.begin[0]) && cut(&text, spaces, true))
        continue;
    while (text.begin < text.end && may_be_space(text.end[-1]) && cut(&text, spaces, false))
        continue;
    return text;
}

bool cell_is_blank(span text)
{
    text = cell_trim(text);
    while (text.begin < text.end && (*text.begin == ',' || *text.begin == ';'))
        text.begin++;
    return text.begin == text.end;
}

bool cell_equals(span text, const char *word)
{
    return span_size(text) == strlen(word) && strncasecmp(text.begin, word, span_size(text)) == 0;
}

static size_t copy_digits(span *text, char **to)
{
    size_t count = 0;
    for (; text->begin < text->end && isdigit((unsigned char)*text->begin); count++)
        *(*to)++ = *text->begin++;
    return count;
}

/* An unsigned number whose digits may come in groups of three. */
static bool read_grouped(span text, char decimal, bool marks_group, double *value)
{
    const char *const marks[] = {marks_group ? (decimal == '.' ? "," : ".") : nullptr, nullptr};
    char plain[LONGEST_DRESSED_NUMBER + 1], *end = plain;
    if (text.begin == text.end || *text.begin == '-')
        return false;
    const size_t leading = copy_digits(&text, &end);
    while (cut(&text, marks, true) || cut(&text, spaces, true) || cut(&text, apostrophes, true))
        if (leading < 1 || leading > 3 || plain[0] == '0' || copy_digits(&text, &end) != 3)
            return false;
    const bool grouped = (size_t)(end - plain) > leading;
    end = mempcpy(end, text.begin, span_size(text));
    *end = '\0';
    /* 1.360E+03 has no thousands. */
    if (grouped && strpbrk(plain, "eE"))
        return false;
    return parse_number(plain, end, decimal, value) == end;
}

/* Most words and dates are ruled out by this alone. */
static bool may_be_dressed_number(span text)
{
    if (span_size(text) > LONGEST_DRESSED_NUMBER)
        return false;
    for (const char *at = text.begin; at < text.end; at++)
        if (*at == ':' || *at == '/' || (isalpha((unsigned char)*at) && *at != 'e' && *at != 'E'))
            return false;
    return true;
}

/* A number as a spreadsheet shows it: $1,234.50, 12 %, +3, (4.5), 6-. */
static bool read_dressed(span text, char decimal, bool marks_group, cell *number)
{
    unsigned minuses = 0;
    if (span_size(text) > 2 && text.begin[0] == '(' && text.end[-1] == ')') {
        text = (span){text.begin + 1, text.end - 1};
        minuses++;
    }
    if (!cut(&text, plus_signs, true))
        minuses += cut(&text, minus_signs, true) != 0;
    unsigned unit = cut(&text, units, true);
    if (unit)
        minuses += cut(&text, minus_signs, true) != 0;
    else
        unit = cut(&text, units, false);
    minuses += cut(&text, minus_signs, false) != 0;

    double value = 0;
    if (minuses > 1 || !read_grouped(cell_trim(text), decimal, marks_group, &value))
        return false;
    *number = (cell){CELL_NUMBER, minuses ? -value : value, 1U << unit};
    return true;
}

static bool is_missing_word(const dialect *style, span text)
{
    for (size_t i = 0; i < style->missing_words.count; i++)
        if (cell_equals(text, style->missing_words.items[i]))
            return true;
    for (size_t i = 0; i < KMCL_COUNT(missing_words) && span_size(text) <= 4; i++)
        if (cell_equals(text, missing_words[i]))
            return true;
    return false;
}

cell cell_read(const dialect *style, span text)
{
    cell number = {CELL_NUMBER, 0, UNIT_NONE};
    if (parse_number(text.begin, text.end, style->decimal, &number.value) == text.end)
        return number;

    text = cell_trim(text);
    cell other = {CELL_WORD, NAN, UNIT_NONE};
    if (cell_is_blank(text))
        other.kind = CELL_BLANK;
    else if (is_missing_word(style, text))
        other.kind = CELL_MISSING;
    else if (!may_be_dressed_number(text))
        other.kind = CELL_WORD;
    else if (read_dressed(text, style->decimal, style->decimal_known, &number))
        return number;
    else if (read_dressed(text, '.', true, &number) || read_dressed(text, ',', true, &number))
        other.kind = CELL_UNSETTLED;
    return other;
}

char cell_decimal_mark(span text)
{
    cell number;
    text = cell_trim(text);
    if (!may_be_dressed_number(text))
        return 0;
    const bool point = read_dressed(text, '.', true, &number);
    const bool comma = read_dressed(text, ',', true, &number);
    return point == comma ? 0 : point ? '.' : ',';
}

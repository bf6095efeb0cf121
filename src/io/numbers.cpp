#include "io/numbers.h"

#include <charconv>
#include <cmath>
#include <fast_float/fast_float.h>

static const char *read_finite(const char *text, const char *end, char decimal, double &value)
{
    /* The sign is handled here, with no branch: in most data it cannot be predicted. */
    static const double signs[] = {1, -1};
    const bool negative = text < end && *text == '-';
    text += negative;
    if (text == end || *text == '-')
        return nullptr;
    const fast_float::parse_options options(fast_float::chars_format::general, decimal);
    double magnitude = 0;
    const auto result = fast_float::from_chars_advanced(text, end, magnitude, options);
    value = signs[negative] * magnitude;
    /* Newer versions call an underflow to zero out of range. It is still the nearest value. */
    return result.ec != std::errc::invalid_argument && std::isfinite(magnitude) ? result.ptr
                                                                                : nullptr;
}

static const char *skip_padding(const char *text, const char *end, char delimiter)
{
    while (text < end && (*text == ' ' || (*text == '\t' && delimiter != '\t')))
        text++;
    return text;
}

const char *parse_number(const char *text, const char *end, char decimal, double *value)
{
    return read_finite(text, end, decimal, *value);
}

/* Whether the padding from `after` to `next` is all that is left of a cell. */
static bool ends_cell(const char *after, const char *next, const char *end, char delimiter)
{
    return next == end || *next == delimiter || *next == '\n' || *next == '\r' ||
           (delimiter == ' ' && next != after);
}

[[gnu::flatten]] size_t parse_numbers(const char **text, const char *end, char delimiter,
                                      char decimal, size_t count, double *values,
                                      const char **bounds)
{
    const char *cell = *text;
    size_t done = 0;
    while (done < count) {
        const char *first = cell < end && *cell <= ' ' ? skip_padding(cell, end, delimiter) : cell;
        const char *after = read_finite(first, end, decimal, values[done]);
        if (!after)
            break;
        if (bounds) {
            *bounds++ = first;
            *bounds++ = after;
        }
        const bool is_last = done + 1 == count;
        if (!is_last && after < end && *after == delimiter) {
            cell = after + 1;
        } else {
            const char *next = skip_padding(after, end, delimiter);
            const bool goes_on = !is_last && next < end && *next == delimiter;
            if (!ends_cell(after, next, end, delimiter) ||
                !(is_last || goes_on || delimiter == ' '))
                break;
            cell = next + goes_on;
        }
        done++;
    }
    *text = cell;
    return done;
}

const char *format_number(double value, char text[NUMBER_BYTES])
{
    /* A count of twenty million should not read 2e+07. */
    const bool whole = std::fabs(value) < 1e15 && value == std::trunc(value);
    char *const last = text + NUMBER_BYTES - 1;
    *(whole ? std::to_chars(text, last, value, std::chars_format::fixed)
            : std::to_chars(text, last, value))
         .ptr = '\0';
    return text;
}

size_t format_labels(const int32_t *labels, size_t count, char *text)
{
    char *at = text;
    for (size_t i = 0; i < count; i++) {
        at = std::to_chars(at, at + LABEL_LINE_BYTES - 1, labels[i]).ptr;
        *at++ = '\n';
    }
    return at - text;
}

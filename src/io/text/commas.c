#include "io/text/commas.h"

constexpr int GROUP_DIGITS = 3;

static const char *skip_digits(const char *at, const char *end)
{
    while (at < end && *at >= '0' && *at <= '9')
        at++;
    return at;
}

static bool is_digit_or_comma(char byte)
{
    return (byte >= '0' && byte <= '9') || byte == ',';
}

static void keep_first_doubt(comma_evidence *seen, const char *row)
{
    if (row && (!seen->first_doubt || row < seen->first_doubt))
        seen->first_doubt = row;
}

void commas_observe(comma_evidence *seen, span number, const char *row)
{
    /* Signs, units and padding say nothing. */
    while (number.begin < number.end && !is_digit_or_comma(number.begin[0]))
        number.begin++;
    while (number.begin < number.end && !is_digit_or_comma(number.end[-1]))
        number.end--;
    const char *mark = skip_digits(number.begin, number.end);
    const bool one_group = mark > number.begin && mark - number.begin <= GROUP_DIGITS;
    if (one_group && mark == number.end)
        seen->short_wholes = true;
    else if (one_group && *number.begin != '0' && *mark == ',' &&
             number.end - mark == 1 + GROUP_DIGITS &&
             skip_digits(mark + 1, number.end) == number.end)
        keep_first_doubt(seen, row);
    else
        seen->ungrouped = true;
}

void commas_merge(comma_evidence *total, const comma_evidence *part)
{
    keep_first_doubt(total, part->first_doubt);
    total->short_wholes |= part->short_wholes;
    total->ungrouped |= part->ungrouped;
}

bool commas_ambiguous(const dialect *style, const comma_evidence *seen)
{
    /* With no whole number among them, they are three fixed decimals in the file's own mark. */
    return seen->first_doubt && (!style->decimal_known || (seen->short_wholes && !seen->ungrouped));
}

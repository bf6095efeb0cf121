#include "io/text/columns.h"

#include "base/sizes.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

/* Below spreadsheet day numbers since 1927, YYYYMMDD and Unix times. */
constexpr int LEAST_DATE = 10000;
/* A total is of the values before they were rounded for display. */
constexpr double TOTAL_TOLERANCE = 1e-3;

static const char row_numbers[] = "row numbers";

static const char *const counter_words[] = {"id",  "idx",    "index",    "key",     "no",   "nr",
                                            "num", "number", "rownames", "rowid",   "n",    "i",
                                            "row", "obs",    "serial",   "unnamed", nullptr};
static const char *const date_words[] = {"date", "datetime", "timestamp", nullptr};
static const char *const total_words[] = {"total", "totals", "sum", nullptr};

/* Words end at anything but a letter, and where a capital follows a small letter. */
static bool has_word(span text, const char *const *words)
{
    for (const char *at = text.begin; at < text.end;) {
        span word = {at, at};
        while (word.end < text.end && isalpha((unsigned char)*word.end) &&
               !(word.end > at && isupper((unsigned char)*word.end) &&
                 islower((unsigned char)word.end[-1])))
            word.end++;
        for (size_t i = 0; words[i]; i++)
            if (cell_equals(word, words[i]))
                return true;
        at = word.end + (word.end == at);
    }
    return false;
}

/* Whether the column holds text, rather than numbers with something stray among them. One word
 * however often repeated is a marker of missing values. */
static bool is_text(const column_census *column)
{
    const size_t numbers = column->numbers + column->unsettled;
    return column->words > numbers && (numbers == 0 || column->words_differ);
}

static bool counts_up(const table_body *body, size_t width, size_t column)
{
    const double *values = body->values + column;
    for (size_t i = 1; i < body->rows; i++)
        if (values[i * width] != values[0] + (double)i)
            return false;
    return body->rows > 1 && values[0] == floor(values[0]);
}

static bool holds_dates(const table_body *body, size_t width, size_t column)
{
    for (size_t i = 0; i < body->rows; i++)
        if (body->values[i * width + column] < LEAST_DATE)
            return false;
    return true;
}

static const char *why_unwanted(const table_body *body, size_t width, size_t column,
                                const char *name)
{
    const column_census *census = &body->columns[column];
    if (is_text(census))
        return census->numbers ? "mostly text" : "text";
    if (census->numbers + census->unsettled == 0)
        return "empty";
    if (!name)
        return nullptr;
    const span text = {name, name + strlen(name)};
    if ((!*name || strcmp(name, "#") == 0 || has_word(text, counter_words)) &&
        counts_up(body, width, column))
        return row_numbers;
    return has_word(text, date_words) && holds_dates(body, width, column) ? "dates" : nullptr;
}

const char **columns_unwanted(const table_body *body, size_t width, const strings *names)
{
    const char **reasons = allocate(width, sizeof(char *));
    size_t wanted = 0;
    for (size_t j = 0; j < width; j++) {
        reasons[j] = why_unwanted(body, width, j, names->count ? names->items[j] : nullptr);
        wanted += reasons[j] == nullptr;
    }
    for (size_t j = 0; j < width && wanted == 0; j++)
        if (reasons[j] == row_numbers)
            reasons[j] = nullptr;
    return reasons;
}

bool is_total_row(const table_body *body, size_t width, const record *row)
{
    size_t first = 0;
    while (first < row->count && cell_is_blank(record_cell(row, first)))
        first++;
    if (!has_word(record_cell(row, first), total_words))
        return false;
    for (size_t j = 0; j < width; j++) {
        const double total = body->values[(body->rows - 1) * width + j];
        double sum = 0;
        for (size_t i = 0; i + 1 < body->rows; i++)
            sum += isnan(body->values[i * width + j]) ? 0 : body->values[i * width + j];
        if (fabs(sum - total) < TOTAL_TOLERANCE * fabs(total))
            return true;
    }
    return false;
}

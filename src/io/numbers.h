/* Numbers to and from text, whatever the locale. */
#ifndef KMCL_IO_NUMBERS_H
#define KMCL_IO_NUMBERS_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

constexpr int NUMBER_BYTES = 32;

/* Reads the finite number that starts at `text`. Returns where it ends; NULL if there is none. */
const char *parse_number(const char *text, const char *end, char decimal, double *value);

/* Reads up to `count` cells that are such numbers, perhaps padded, and returns how many. Moves
 * `text` to the start of the first cell that is not, or else to the end of the last. `bounds`,
 * unless NULL, gets where each number begins and ends. */
size_t parse_numbers(const char **text, const char *end, char delimiter, char decimal, size_t count,
                     double *values, const char **bounds);

/* The fewest digits that read back as `value`, terminated. Returns `text`. */
const char *format_number(double value, char text[NUMBER_BYTES]);

/* One label a line, in at most LABEL_LINE_BYTES each. Returns the bytes written. */
constexpr int LABEL_LINE_BYTES = 12;
size_t format_labels(const int32_t *labels, size_t count, char *text);

#ifdef __cplusplus
}
#endif

#endif

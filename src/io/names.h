/* Finding columns by name. */
#ifndef KMCL_IO_NAMES_H
#define KMCL_IO_NAMES_H

#include "io/memory.h"

#include <stdint.h>

constexpr size_t NAME_ABSENT = SIZE_MAX;
constexpr size_t NAME_AMBIGUOUS = SIZE_MAX - 1;

/* The name of a column that has none, from its position counted from 0. */
char *name_by_position(size_t column);

/* Names blank columns by position, and numbers repeated names: x, x.2, x.3. */
void names_make_unique(strings *names);

/* For each wanted name, where it is in `names`: spelled alike or, failing that, differing only in
 * letter case, a space for an underscore, or the apostrophe that guards it in a spreadsheet. The
 * caller frees the array. */
size_t *names_find(const strings *names, const strings *wanted);

#endif

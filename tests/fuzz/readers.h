/* Every reader of files, as a target for fuzzing. */
#ifndef TESTS_FUZZ_READERS_H
#define TESTS_FUZZ_READERS_H

#include <stddef.h>

/* Gives the bytes, as a file, to the reader whose folder in corpus/ has this name. Says whether it
 * took them, and aborts if it broke a promise. */
bool feed_reader(const char *name, const void *bytes, size_t size);

#endif

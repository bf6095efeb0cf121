/* Gives each file of corpus/READER to its reader: whole, and cut short at some lengths. Those named
 * valid-* have to be taken whole, and the others refused. */
#include "readers.h"

#include "io/source.h"

#include <glob.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

constexpr int CUTS = 32;

static bool replay(char *path)
{
    source input = {};
    if (source_open(path, &input) != KMCL_OK)
        return false;
    puts(path);
    const bool valid = strstr(path, "/valid-") != nullptr;
    const char *reader = basename(dirname(path));
    const bool as_named = feed_reader(reader, input.bytes, input.size) == valid;
    for (size_t size = 0; size < input.size; size += input.size / CUTS + 1)
        feed_reader(reader, input.bytes, size);
    source_close(&input);
    if (!as_named)
        puts(valid ? "FAILED: refused" : "FAILED: taken");
    return as_named;
}

int main(void)
{
    glob_t files;
    if (glob("corpus/*/*", 0, nullptr, &files) != 0)
        return EXIT_FAILURE;
    setvbuf(stdout, nullptr, _IOLBF, 0);
    bool passed = true;
    for (size_t i = 0; i < files.gl_pathc; i++)
        passed &= replay(files.gl_pathv[i]);
    globfree(&files);
    return passed ? EXIT_SUCCESS : EXIT_FAILURE;
}

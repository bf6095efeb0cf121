/* libFuzzer's entry. scripts/fuzz builds and runs it. */
#include "readers.h"

#include <stdint.h>
#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    const char *reader = getenv("KMEANS_CL_FUZZ_READER");
    feed_reader(reader ? reader : "csv", bytes, size);
    return 0;
}

#include "io/bulk.h"

#include "base/host_memory.h"
#include "base/sizes.h"
#include "io/console.h"
#include "io/settings.h"

#include <errno.h>

#define LARGE_BYTES (16 * KMCL_MIB)
/* Holds the block's size, and keeps the array aligned for any vector. */
#define HEADER_BYTES 128
#define SHARE_OF_MEMORY 4

void *allocate_bulk(const kmcl_options *options, size_t count, size_t size)
{
    const size_t bytes = HEADER_BYTES + kmcl_min(kmcl_times(count, size), PTRDIFF_MAX);
    const bool on_disk = bytes > LARGE_BYTES && (option_chosen(options, "memory_limit") ||
                                                 bytes > kmcl_available_memory() / SHARE_OF_MEMORY);
    char *block = kmcl_map_block(bytes, on_disk);
    if (!block && on_disk) {
        console_message("error", KMCL_SPILL_FAILURE, bytes, kmcl_spill_folder(), strerror(errno));
        exit(EXIT_FAILURE);
    }
    memcpy(allocated(block), &bytes, sizeof bytes);
    return block + HEADER_BYTES;
}

void free_bulk(void *array)
{
    if (!array)
        return;
    char *block = (char *)array - HEADER_BYTES;
    size_t bytes = 0;
    memcpy(&bytes, block, sizeof bytes);
    kmcl_unmap_block(block, bytes);
}

#include "io/bulk.h"

#include "base/host_memory.h"
#include "base/sizes.h"
#include "io/console.h"
#include "io/settings.h"

#include <errno.h>

constexpr size_t LARGE_BYTES = 16 * KMCL_MIB;
constexpr int SHARE_OF_MEMORY = 4;

void *allocate_bulk(const kmcl_options *options, size_t count, size_t size)
{
    const size_t bytes = kmcl_times(count, size);
    const bool on_disk = bytes > LARGE_BYTES && (option_chosen(options, "memory_limit") ||
                                                 bytes > kmcl_available_memory() / SHARE_OF_MEMORY);
    char *block = kmcl_map_block(bytes, on_disk);
    if (!block && on_disk) {
        console_message("error", KMCL_SPILL_FAILURE, bytes, kmcl_spill_folder(), strerror(errno));
        exit(EXIT_FAILURE);
    }
    return allocated(block);
}

void free_bulk(void *array)
{
    kmcl_unmap_block(array);
}

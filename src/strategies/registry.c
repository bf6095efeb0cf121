#include "strategies/strategy.h"

#include "base/sizes.h"

#include <string.h>

static const kmcl_strategy *const registry[] = {
    &kmcl_global_atomic,
    &kmcl_part_global,
    &kmcl_part_local,
    &kmcl_part_private,
};

const kmcl_strategy_info *kmcl_strategy_at(size_t index)
{
    return index < KMCL_COUNT(registry) ? &registry[index]->info : NULL;
}

const kmcl_strategy *kmcl_strategy_named(const char *name)
{
    for (size_t i = 0; i < KMCL_COUNT(registry); i++)
        if (strcmp(registry[i]->info.name, name) == 0)
            return registry[i];
    return NULL;
}

/* The registry only grows, so readers need no lock. */
#include "strategies/strategy.h"

#include "base/status.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

constexpr int MAX_STRATEGIES = 256;
constexpr int MAX_NAME = 63;

static _Atomic(const kmcl_strategy *) registry[MAX_STRATEGIES] = {
    &kmcl_global_atomic,
    &kmcl_part_global,
    &kmcl_part_local,
    &kmcl_part_private,
};

static pthread_mutex_t writer_lock = PTHREAD_MUTEX_INITIALIZER;

static const kmcl_strategy *entry_at(size_t index)
{
    return index < MAX_STRATEGIES ? registry[index] : nullptr;
}

const kmcl_strategy_info *kmcl_strategy_at(size_t index)
{
    const kmcl_strategy *entry = entry_at(index);
    return entry ? &entry->info : nullptr;
}

const kmcl_strategy *kmcl_strategy_named(const char *name)
{
    const kmcl_strategy *entry = nullptr;
    for (size_t i = 0; (entry = entry_at(i)) && strcmp(entry->info.name, name) != 0;)
        i++;
    return entry;
}

/* In one block with its texts. The compiler's messages count the source's own lines. */
static kmcl_strategy *copy_of(const kmcl_strategy *strategy)
{
    static const char preface[] = "#include \"strategies/table.cl\"\n#line 1\n";
    const char *description = strategy->info.description ? strategy->info.description : "";
    kmcl_strategy *copy =
        malloc(sizeof *copy + strlen(strategy->info.name) + 1 + strlen(description) + 1 +
               sizeof preface + strlen(strategy->device_source));
    if (!copy)
        return nullptr;
    char *name = (char *)(copy + 1);
    char *described = stpcpy(name, strategy->info.name) + 1;
    char *source = stpcpy(described, description) + 1;
    stpcpy(stpcpy(source, preface), strategy->device_source);
    *copy = (kmcl_strategy){{name, described}, source, strategy->plan};
    return copy;
}

static kmcl_status append(const kmcl_strategy *strategy)
{
    const char *name = strategy->info.name;
    if (strcmp(name, "auto") == 0 || kmcl_strategy_named(name))
        return KMCL_FAIL(KMCL_ERROR_INPUT, "the strategy name `%s` is taken", name);
    size_t count = 0;
    while (entry_at(count))
        count++;
    if (count == MAX_STRATEGIES)
        return KMCL_FAIL(KMCL_ERROR_INPUT, "the registry holds at most %d strategies",
                         MAX_STRATEGIES);
    registry[count] = copy_of(strategy);
    return registry[count] ? KMCL_OK : KMCL_OUT_OF_MEMORY();
}

kmcl_status kmcl_strategy_register(const kmcl_strategy *strategy)
{
    KMCL_REQUIRE(strategy);
    KMCL_REQUIRE(strategy->info.name);
    KMCL_REQUIRE(strategy->device_source);
    KMCL_REQUIRE(strategy->plan);
    const char *name = strategy->info.name;
    const size_t length = strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789_");
    if (length == 0 || length > MAX_NAME || name[length] != '\0')
        return KMCL_FAIL(KMCL_ERROR_INPUT,
                         "`%.80s` is no name for a strategy: use 1 to %d of a-z, 0-9 and _", name,
                         MAX_NAME);
    pthread_mutex_lock(&writer_lock);
    const kmcl_status status = append(strategy);
    pthread_mutex_unlock(&writer_lock);
    return status;
}

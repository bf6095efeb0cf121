#include "config/settings.h"

#include "config/options.h"

#include <stdlib.h>
#include <string.h>

static const kmcl_options defaults;

bool kmcl_device_matches(const kmcl_device_info *device, const char *selector)
{
    if (kmcl_same_word(selector, "auto"))
        return true;
    if (kmcl_same_word(selector, "cpu"))
        return device->kind == KMCL_DEVICE_CPU;
    if (kmcl_same_word(selector, "gpu"))
        return device->kind == KMCL_DEVICE_GPU;
    if (strchr(selector, ':') && !selector[strspn(selector, "0123456789:")])
        return strcmp(device->id, selector) == 0;
    return strcasestr(device->name, selector) || strcasestr(device->platform, selector);
}

static const kmcl_options *entry_for(const kmcl_options *options, const kmcl_device_info *device)
{
    for (const kmcl_options *entry = options->next; entry && device; entry = entry->next)
        if (kmcl_device_matches(device, entry->values[KMCL_KEY_DEVICE].text))
            return entry;
    return &defaults;
}

/* Within a layer, the device's entry wins. */
static const kmcl_value *later(const kmcl_value *general, const kmcl_value *for_device)
{
    return for_device->layer >= general->layer ? for_device : general;
}

static const kmcl_value *resolve(const kmcl_options *options, const kmcl_options *entry, size_t key)
{
    return later(&options->values[key], &entry->values[key]);
}

/* Within a layer, an update's own strategy wins over the shorthand unless it is `auto`. */
static const kmcl_value *strategy_of(const kmcl_options *options, kmcl_key update)
{
    const kmcl_value *both = &options->values[KMCL_KEY_STRATEGY];
    const kmcl_value *own = &options->values[update + KMCL_UPDATE_STRATEGY];
    return own->layer > both->layer || (own->layer == both->layer && own->integer) ? own : both;
}

static const char *unless_auto(const kmcl_value *choice)
{
    return choice->integer ? choice->text : nullptr;
}

static kmcl_update_settings update_settings(const kmcl_options *options, const kmcl_options *entry,
                                            kmcl_key update)
{
    const char *length = unless_auto(resolve(options, entry, update + KMCL_UPDATE_VECTOR_LENGTH));
    return (kmcl_update_settings){
        .strategy = unless_auto(later(strategy_of(options, update), strategy_of(entry, update))),
        .global_size = resolve(options, entry, update + KMCL_UPDATE_GLOBAL_SIZE)->integer,
        .local_size = resolve(options, entry, update + KMCL_UPDATE_LOCAL_SIZE)->integer,
        .vector_length = length ? strtoul(length, nullptr, 10) : 0,
    };
}

static uint64_t integer_of(const kmcl_options *options, kmcl_key key)
{
    const kmcl_value *value = &options->values[key];
    return value->text ? value->integer : (uint64_t)kmcl_option_table[key].default_number;
}

static double number_of(const kmcl_options *options, kmcl_key key)
{
    const kmcl_value *value = &options->values[key];
    return value->text ? value->number : kmcl_option_table[key].default_number;
}

kmcl_settings kmcl_settings_of(const kmcl_options *options, const kmcl_device_info *device)
{
    if (!options)
        options = &defaults;
    const kmcl_options *entry = entry_for(options, device);
    const char *selector = options->values[KMCL_KEY_DEVICE].text;
    return (kmcl_settings){
        .clusters = integer_of(options, KMCL_KEY_CLUSTERS),
        .last_clusters = options->values[KMCL_KEY_CLUSTERS].last,
        .init = (kmcl_init)integer_of(options, KMCL_KEY_INIT),
        .n_init = integer_of(options, KMCL_KEY_N_INIT),
        .refine = (kmcl_refine)integer_of(options, KMCL_KEY_REFINE),
        .max_iter = integer_of(options, KMCL_KEY_MAX_ITER),
        .tol = number_of(options, KMCL_KEY_TOL),
        .seed = integer_of(options, KMCL_KEY_SEED),
        .metric = (kmcl_metric)integer_of(options, KMCL_KEY_METRIC),
        .algorithm = (kmcl_algorithm)integer_of(options, KMCL_KEY_ALGORITHM),
        .batch_size = integer_of(options, KMCL_KEY_BATCH_SIZE),
        .batches = integer_of(options, KMCL_KEY_BATCHES),
        .init_size = integer_of(options, KMCL_KEY_INIT_SIZE),
        .max_cluster_size = integer_of(options, KMCL_KEY_MAX_CLUSTER_SIZE),
        .precision = (kmcl_precision)integer_of(options, KMCL_KEY_PRECISION),
        .device = selector ? selector : kmcl_option_table[KMCL_KEY_DEVICE].info.default_value,
        .memory_limit = resolve(options, entry, KMCL_KEY_MEMORY_LIMIT)->integer,
        .pipeline = (kmcl_pipeline)resolve(options, entry, KMCL_KEY_PIPELINE)->integer,
        .mass_update = update_settings(options, entry, KMCL_KEY_MASS_UPDATE),
        .centroid_update = update_settings(options, entry, KMCL_KEY_CENTROID_UPDATE),
        .labeling = unless_auto(resolve(options, entry, KMCL_KEY_LABELING)),
        .checkpoint = options->values[KMCL_KEY_CHECKPOINT].text,
        .checkpoint_interval = number_of(options, KMCL_KEY_CHECKPOINT_INTERVAL),
        .resume = (kmcl_resume)integer_of(options, KMCL_KEY_RESUME),
        .measurements = integer_of(options, KMCL_KEY_MEASUREMENTS) != 0,
    };
}

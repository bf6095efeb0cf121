/* A device has one JSON file, with a section for each driver and version of the library:
 *
 *     {"device": NAME, "sections": {SECTION: {"serial_limit": N, "shapes": {CLASS: WINNER}}}}
 */
#include "runtime/tuning.h"

#include "base/files.h"
#include "base/hash.h"
#include "base/json.h"
#include "base/sizes.h"
#include "base/status.h"
#include "runtime/binary_cache.h"

#include <kmeans_cl/tune.h>

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <jansson.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#define UPDATE_FORM "{s:s, s:I, s:I, s:I}"
#define WINNER_FORM "{s:b, s:o, s:o}"
#define SECTION_FORM "{s:I, s:o}"

constexpr int MOST_ITEMS_PER_UNIT = 65536;
constexpr int LONGEST_VECTOR = 16;

typedef struct kmcl_tuning {
    char *folder;
    char *path;
    char *note;
    char section[2 * KMCL_DEVICE_TEXT + 64];
    json_t *shapes; /* under the context's lock; may be NULL */
} kmcl_tuning;

static bool is_auto_or_power_of_two(json_int_t size, size_t most)
{
    return size >= 0 && (size_t)size <= most && (size & (size - 1)) == 0;
}

static bool read_update(const kmcl_device *device, json_t *update, kmcl_update_settings *settings)
{
    json_int_t global = 0, local = 0, vector = 0;
    if (json_unpack(update, UPDATE_FORM, "strategy", &settings->strategy, "global_size", &global,
                    "local_size", &local, "vector_length", &vector) != 0)
        return false;
    settings->global_size = (size_t)global;
    settings->local_size = (size_t)local;
    settings->vector_length = (size_t)vector;
    return settings->global_size <= device->info.compute_units * (size_t)MOST_ITEMS_PER_UNIT &&
           is_auto_or_power_of_two(local, device->max_local_size) &&
           is_auto_or_power_of_two(vector, LONGEST_VECTOR);
}

/* The strategies' names belong to the JSON. */
static bool read_winner(const kmcl_device *device, json_t *winner, kmcl_tuned *tuned)
{
    int fused = 0;
    json_t *masses = nullptr, *sums = nullptr;
    if (json_unpack(winner, WINNER_FORM, "fused", &fused, "mass_update", &masses, "centroid_update",
                    &sums) != 0)
        return false;
    tuned->fused = fused;
    return read_update(device, masses, &tuned->mass_update) &&
           read_update(device, sums, &tuned->centroid_update);
}

/* The section's shapes; NULL if any part of it is unsound. */
static json_t *read_section(const kmcl_device *device, json_t *section, size_t *serial_limit)
{
    json_int_t limit = 0;
    json_t *shapes = nullptr;
    if (json_unpack(section, SECTION_FORM, "serial_limit", &limit, "shapes", &shapes) != 0 ||
        limit < 0 || limit > INT32_MAX || !json_is_object(shapes))
        return nullptr;
    for (void *at = json_object_iter(shapes); at; at = json_object_iter_next(shapes, at))
        if (!read_winner(device, json_object_iter_value(at), &(kmcl_tuned){}))
            return nullptr;
    *serial_limit = (size_t)limit;
    return shapes;
}

/* For the caller to release; NULL if they cannot be read, with errno at ENOMEM if that is why. */
static json_t *read_sections(const char *path)
{
    errno = 0;
    json_t *root = json_load_file(path, 0, nullptr);
    json_t *sections = json_object_get(root, "sections");
    sections = json_is_object(sections) ? json_incref(sections) : nullptr;
    json_decref(root);
    return sections;
}

static char *tuning_folder(void)
{
    const char *named = secure_getenv("KMEANS_CL_TUNING_DIR");
    return !named ? kmcl_cache_folder() : *named ? strdup(named) : nullptr;
}

/* The same name may stand for fewer cores, or run the other family of kernels. */
static uint64_t device_key(const kmcl_context *context)
{
    char traits[KMCL_DEVICE_TEXT + 32];
    snprintf(traits, sizeof traits, "%s %u %d %d", context->device.name,
             context->device.info.compute_units, context->cpu_kernels, context->portable);
    return kmcl_hash(KMCL_HASH_START, traits, strlen(traits));
}

static void read_file(kmcl_context *context, kmcl_tuning *tuning)
{
    json_t *sections = read_sections(tuning->path);
    json_t *section = json_object_get(sections, tuning->section);
    size_t serial_limit = context->serial_limit;
    tuning->shapes = json_incref(read_section(&context->device, section, &serial_limit));
    context->serial_limit = serial_limit;
    if (!tuning->shapes &&
        asprintf(&tuning->note, "%s is ignored: it %s; `kmeans-cl tune` renews it", tuning->path,
                 sections && !section ? "is stale, from another driver or version of kmeans-cl"
                                      : "is damaged or cannot be read") < 0)
        tuning->note = nullptr;
    json_decref(sections);
}

void kmcl_tuning_load(kmcl_context *context)
{
    kmcl_tuning *tuning = context->tuning = calloc(1, sizeof *tuning);
    if (!tuning)
        return;
    snprintf(tuning->section, sizeof tuning->section, "%s %s, kmeans-cl " KMCL_VERSION,
             context->device.platform, context->device.driver);
    tuning->folder = tuning_folder();
    if (!tuning->folder || asprintf(&tuning->path, "%s/tuning-%016" PRIx64 ".json", tuning->folder,
                                    device_key(context)) < 0)
        tuning->path = nullptr;
    else if (access(tuning->path, F_OK) == 0)
        read_file(context, tuning);
}

void kmcl_tuning_release(kmcl_context *context)
{
    kmcl_tuning *tuning = context->tuning;
    if (!tuning)
        return;
    json_decref(tuning->shapes);
    free(tuning->folder);
    free(tuning->path);
    free(tuning->note);
    free(tuning);
}

const char *kmcl_tuning_path(const kmcl_context *context)
{
    return context && context->tuning ? context->tuning->path : nullptr;
}

const char *kmcl_tuning_note(const kmcl_context *context)
{
    return context && context->tuning ? context->tuning->note : nullptr;
}

/* Swaps the name for the registry's own. */
static bool is_registered(const char **name)
{
    const kmcl_strategy_info *strategy = nullptr;
    for (size_t i = 0; (strategy = kmcl_strategy_at(i)) && strcmp(strategy->name, *name) != 0;)
        i++;
    *name = strategy ? strategy->name : nullptr;
    return strategy != nullptr;
}

bool kmcl_tuning_find(kmcl_context *context, const char *shape_class, kmcl_tuned *tuned)
{
    pthread_mutex_lock(&context->lock);
    json_t *winner =
        context->tuning ? json_object_get(context->tuning->shapes, shape_class) : nullptr;
    const bool found = winner && read_winner(&context->device, winner, tuned) &&
                       is_registered(&tuned->mass_update.strategy) &&
                       is_registered(&tuned->centroid_update.strategy);
    pthread_mutex_unlock(&context->lock);
    return found;
}

static json_t *update_as_json(const kmcl_update_settings *settings)
{
    return json_pack(UPDATE_FORM, "strategy", settings->strategy, "global_size",
                     (json_int_t)settings->global_size, "local_size",
                     (json_int_t)settings->local_size, "vector_length",
                     (json_int_t)settings->vector_length);
}

/* What the file holds now, as far as it is sound, with the winner added. NULL without memory. */
static json_t *updated_file(const kmcl_context *context, const char *shape_class,
                            const kmcl_tuned *tuned, size_t serial_limit)
{
    const kmcl_tuning *tuning = context->tuning;
    json_t *sections = read_sections(tuning->path);
    if (!sections && errno == ENOMEM)
        return nullptr;
    json_t *shapes = json_incref(
        read_section(&context->device, json_object_get(sections, tuning->section), &(size_t){}));
    sections = sections ? sections : json_object();
    shapes = shapes ? shapes : json_object();
    int failures =
        json_object_set_new(shapes, shape_class,
                            json_pack(WINNER_FORM, "fused", tuned->fused, "mass_update",
                                      update_as_json(&tuned->mass_update), "centroid_update",
                                      update_as_json(&tuned->centroid_update)));
    failures += json_object_set_new(
        sections, tuning->section,
        json_pack(SECTION_FORM, "serial_limit", (json_int_t)serial_limit, "shapes", shapes));
    json_t *root =
        failures ? nullptr
                 : json_pack("{s:s, s:O}", "device", context->device.name, "sections", sections);
    json_decref(sections);
    return root;
}

kmcl_status kmcl_tuning_store(kmcl_context *context, const char *shape_class,
                              const kmcl_tuned *tuned, size_t serial_limit)
{
    kmcl_tuning *tuning = context->tuning;
    kmcl_make_parents(tuning->path, S_IRWXU);
    /* Held from reading to renaming, so that two tuners keep each other's winners. */
    const int folder = open(tuning->folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder >= 0)
        flock(folder, LOCK_EX);
    json_t *root = updated_file(context, shape_class, tuned, serial_limit);
    char *text = kmcl_json_text(root, JSON_INDENT(2));
    kmcl_status status = text ? KMCL_OK : KMCL_OUT_OF_MEMORY();
    if (text && !kmcl_replace_file(tuning->path, text, strlen(text), "\n", 1))
        status = KMCL_FAIL(KMCL_ERROR_FILE, "cannot write %s: %s", tuning->path, strerror(errno));
    if (folder >= 0)
        close(folder);
    free(text);

    pthread_mutex_lock(&context->lock);
    if (status == KMCL_OK) {
        json_t *section = json_object_get(json_object_get(root, "sections"), tuning->section);
        json_decref(tuning->shapes);
        tuning->shapes = json_incref(json_object_get(section, "shapes"));
        context->serial_limit = serial_limit;
    }
    json_decref(root);
    pthread_mutex_unlock(&context->lock);
    return status;
}

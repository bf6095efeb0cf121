#include "engine/checkpoint.h"

#include "base/clock.h"
#include "base/hash.h"
#include "engine/identity.h"
#include "model/checkpoint_file.h"
#include "primitives/checksum.h"
#include "runtime/ranks.h"

#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

/* A fit works at least this many times as long as it saves. */
constexpr int WORK_PER_SAVE = 50;

/* The ranks' variables are all alike, so only the first rank's options count, and only it touches
 * the file. */
struct kmcl_checkpoint {
    const kmcl_rows *rows;
    const kmcl_options *options;
    const kmcl_fit_extras *extras;
    const char *path; /* NULL on the other ranks */
    double interval;
    double due;
    bool has_checksum;
    uint64_t checksum;
    kmcl_section *innermost;
    uint64_t unrestored; /* sections */
    kmcl_safetensors file;
};

static void tell(const kmcl_checkpoint *checkpoint, kmcl_checkpoint_event event, const char *reason)
{
    const kmcl_fit_extras *extras = checkpoint->extras;
    if (extras->checkpoint)
        extras->checkpoint(event, reason, extras->user);
}

/* A pass over the rows, which a fit that ends before its first checkpoint is spared. */
static kmcl_hex_text data_checksum(kmcl_job *job, kmcl_checkpoint *checkpoint)
{
    if (!checkpoint->has_checksum)
        checkpoint->checksum = kmcl_checksum_rows(job, checkpoint->rows);
    checkpoint->has_checksum = true;
    return kmcl_hex(checkpoint->checksum);
}

static kmcl_status check_belongs(kmcl_job *job, kmcl_checkpoint *checkpoint)
{
    const kmcl_safetensors *file = &checkpoint->file;
    KMCL_TRY(kmcl_checkpoint_file_check(file));
    const kmcl_identity own =
        kmcl_identity_of(checkpoint->rows, checkpoint->options, checkpoint->extras);
    const kmcl_identity usual = kmcl_identity_of(checkpoint->rows, nullptr, checkpoint->extras);
    for (size_t i = KMCL_TRAIT_AFTER_VERSION; i < KMCL_TRAITS; i++) {
        /* A key that was added since had its default. */
        const char *found = kmcl_safetensors_field(file, own.names[i]);
        found = found ? found : usual.values[i];
        if (strcmp(found, own.values[i]) != 0)
            return KMCL_FAIL(KMCL_ERROR_INPUT,
                             "it is of another fit: `%s` was %.60s, and is now %s", own.names[i],
                             found, own.values[i]);
    }
    const char *data = kmcl_safetensors_field(file, "data");
    const kmcl_hex_text own_data = data_checksum(job, checkpoint);
    KMCL_TRY(job->status);
    if (!data || strcmp(data, own_data.digits) != 0)
        return KMCL_FAIL(KMCL_ERROR_INPUT, "it is of other data: the values%s have changed",
                         checkpoint->rows->weights ? " or the weights" : "");
    return KMCL_OK;
}

/* Each is marked by a tensor NAME.open. */
static size_t count_sections(json_t *header)
{
    size_t count = 0;
    for (void *entry = json_object_iter(header); entry;
         entry = json_object_iter_next(header, entry))
        count += strstr(json_object_iter_key(entry), ".open") != nullptr;
    return count;
}

static void load(kmcl_job *job, kmcl_checkpoint *checkpoint, kmcl_resume resume)
{
    const char *path = checkpoint->path;
    if (access(path, F_OK) != 0 && errno == ENOENT) {
        if (resume == KMCL_RESUME_ALWAYS)
            tell(checkpoint, KMCL_CHECKPOINT_PASSED_OVER, "there is none yet");
        return;
    }
    /* What may be someone's data is never written over. */
    const kmcl_status read = kmcl_checkpoint_file_read(path, &checkpoint->file);
    if (read != KMCL_OK) {
        KMCL_JOB_FAIL(job, read, "cannot use %s as the checkpoint: %s%s", path, kmcl_last_error(),
                      read == KMCL_ERROR_MEMORY ? "" : ". Delete it, or name another `checkpoint`");
        return;
    }
    const kmcl_status belongs = resume == KMCL_RESUME_NEVER
                                    ? KMCL_FAIL(KMCL_ERROR_OPTION, "`resume` is false")
                                    : check_belongs(job, checkpoint);
    if (!kmcl_ok(job))
        return;
    if (belongs == KMCL_OK) {
        checkpoint->unrestored = count_sections(checkpoint->file.header);
        tell(checkpoint, KMCL_CHECKPOINT_RESUMED, nullptr);
    } else if (resume == KMCL_RESUME_ALWAYS) {
        KMCL_JOB_FAIL(job, belongs, "cannot resume from %s: %s", path, kmcl_last_error());
    } else {
        tell(checkpoint, KMCL_CHECKPOINT_PASSED_OVER, kmcl_last_error());
    }
}

static void drop_file_if_done(kmcl_checkpoint *checkpoint)
{
    if (checkpoint->unrestored == 0) {
        kmcl_safetensors_close(&checkpoint->file);
        checkpoint->file = (kmcl_safetensors){};
    }
}

kmcl_checkpoint *kmcl_checkpoint_open(kmcl_job *job, const kmcl_rows *rows,
                                      const kmcl_settings *settings, const kmcl_options *options,
                                      const kmcl_fit_extras *extras)
{
    const bool first = kmcl_rank_of(rows) == 0;
    if (first && !settings->checkpoint && settings->resume == KMCL_RESUME_ALWAYS)
        KMCL_JOB_FAIL(job, KMCL_ERROR_OPTION,
                      "`resume` needs a checkpoint: give the `checkpoint`, or the command's "
                      "output folder, of the fit that was stopped");
    uint64_t wanted = first && settings->checkpoint;
    kmcl_sum_over_ranks(job, rows, &wanted, sizeof wanted);
    kmcl_checkpoint *checkpoint = wanted ? kmcl_host_array(job, 1, sizeof *checkpoint) : nullptr;
    if (!checkpoint)
        return nullptr;
    *checkpoint = (kmcl_checkpoint){.rows = rows,
                                    .options = options,
                                    .extras = extras,
                                    .path = first ? settings->checkpoint : nullptr,
                                    .interval = settings->checkpoint_interval,
                                    .due = kmcl_seconds() + settings->checkpoint_interval};
    /* Now, so that saving needs no exchange. */
    if (kmcl_is_shared(rows))
        data_checksum(job, checkpoint);
    if (checkpoint->path && kmcl_ok(job))
        load(job, checkpoint, settings->resume);
    kmcl_sum_over_ranks(job, rows, &checkpoint->unrestored, sizeof checkpoint->unrestored);
    drop_file_if_done(checkpoint);
    return checkpoint;
}

void kmcl_checkpoint_close(kmcl_checkpoint *checkpoint)
{
    if (checkpoint)
        kmcl_safetensors_close(&checkpoint->file);
}

typedef struct section_mark {
    char name[64];
} section_mark;

static section_mark mark_of(const kmcl_section *section)
{
    section_mark mark;
    snprintf(mark.name, sizeof mark.name, "%s.open", section->name);
    return mark;
}

bool kmcl_resumes_in(kmcl_job *job, kmcl_checkpoint *checkpoint, const kmcl_section *section)
{
    if (!checkpoint || checkpoint->unrestored == 0)
        return false;
    uint64_t found = json_object_get(checkpoint->file.header, mark_of(section).name) != nullptr;
    kmcl_sum_over_ranks(job, checkpoint->rows, &found, sizeof found);
    kmcl_archive archive = {.job = job,
                            .rows = checkpoint->rows,
                            .section = section->name,
                            .loading = true,
                            .file = &checkpoint->file};
    if (found && section->list)
        section->list(&archive, section->state);
    return found && kmcl_ok(job);
}

bool kmcl_enter_section(kmcl_job *job, kmcl_checkpoint *checkpoint, kmcl_section *section)
{
    if (!checkpoint)
        return false;
    section->outer = checkpoint->innermost;
    checkpoint->innermost = section;
    if (!kmcl_resumes_in(job, checkpoint, section))
        return false;
    /* When its loop comes round again, it starts from the beginning. */
    json_object_del(checkpoint->file.header, mark_of(section).name);
    checkpoint->unrestored--;
    drop_file_if_done(checkpoint);
    return true;
}

void kmcl_leave_section(kmcl_checkpoint *checkpoint)
{
    if (checkpoint)
        checkpoint->innermost = checkpoint->innermost->outer;
}

/* NULL if memory ran out. */
static json_t *describe(const kmcl_checkpoint *checkpoint, const char *data)
{
    const kmcl_identity own =
        kmcl_identity_of(checkpoint->rows, checkpoint->options, checkpoint->extras);
    json_t *metadata = json_pack("{s:s}", "data", data);
    int failed = 0;
    for (size_t i = 0; i < KMCL_TRAITS; i++)
        failed |= json_object_set_new(metadata, own.names[i], json_string(own.values[i]));
    if (failed)
        json_decref(metadata);
    return failed ? nullptr : metadata;
}

static void save(kmcl_job *job, const kmcl_checkpoint *checkpoint, const char *data)
{
    const kmcl_holding *mark = kmcl_job_mark(job);
    kmcl_archive archive = {.job = job, .rows = checkpoint->rows};
    for (const kmcl_section *section = checkpoint->innermost; section; section = section->outer) {
        archive.section = section->name;
        kmcl_archive_flag(&archive, "open", &(bool){true});
        section->list(&archive, section->state);
    }
    json_t *metadata = describe(checkpoint, data);
    kmcl_wait(job);
    KMCL_STEP(job, metadata ? kmcl_checkpoint_file_write(checkpoint->path, metadata,
                                                         archive.tensors, archive.count)
                            : KMCL_OUT_OF_MEMORY());
    json_decref(metadata);
    kmcl_job_free_since(job, mark);
}

void kmcl_offer_checkpoint(kmcl_job *job, kmcl_checkpoint *checkpoint)
{
    /* Until all is restored, the file is further on than the fit. */
    if (!checkpoint || !checkpoint->path || checkpoint->unrestored > 0 || !kmcl_ok(job) ||
        kmcl_seconds() < checkpoint->due)
        return;
    const kmcl_hex_text data = data_checksum(job, checkpoint);
    const double started = kmcl_seconds();
    save(job, checkpoint, data.digits);
    const double now = kmcl_seconds();
    if (checkpoint->interval > 0)
        checkpoint->due = now + fmax(checkpoint->interval, WORK_PER_SAVE * (now - started));
    if (kmcl_ok(job))
        tell(checkpoint, KMCL_CHECKPOINT_SAVED, nullptr);
}

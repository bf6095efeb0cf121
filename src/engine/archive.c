#include "engine/archive.h"

#include "base/layout.h"
#include "runtime/ranks.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

constexpr int NAME_BYTES = 64;

/* Counts are kept as doubles, which hold any below this; a greater one stands for no limit. */
constexpr double COUNT_LIMIT = 0x1p53;

void kmcl_archive_refuse(const kmcl_archive *archive, const char *name)
{
    KMCL_JOB_FAIL(archive->job, KMCL_ERROR_FILE,
                  "the checkpoint is damaged: `%s.%s` does not suit this fit", archive->section,
                  name);
}

static void load(kmcl_archive *archive, const char *name, kmcl_tensor wanted, void *values)
{
    kmcl_job *job = archive->job;
    const size_t bytes = kmcl_tensor_bytes(&wanted);
    kmcl_tensor found;
    if (kmcl_rank_of(archive->rows) > 0)
        memset(values, 0, bytes);
    else if (kmcl_safetensors_find(archive->file, wanted.name, &found) == KMCL_OK &&
             found.type == wanted.type && found.rows == wanted.rows &&
             found.columns == wanted.columns)
        memcpy(values, found.values, bytes);
    else
        kmcl_archive_refuse(archive, name);
    kmcl_sum_over_ranks(job, archive->rows, values, bytes);
}

/* When saving, the values must stay as they are until the file has been written. */
static void move(kmcl_archive *archive, const char *name, kmcl_tensor tensor, void *values)
{
    char *full_name = kmcl_host_array(archive->job, NAME_BYTES, 1);
    if (!full_name || !values || tensor.columns == 0)
        return;
    snprintf(full_name, NAME_BYTES, "%s.%s", archive->section, name);
    tensor.name = full_name;
    tensor.values = values;
    if (archive->loading)
        load(archive, name, tensor, values);
    else if (archive->count < KMCL_MOST_ARCHIVED)
        archive->tensors[archive->count++] = tensor;
    else
        kmcl_archive_refuse(archive, name);
}

void kmcl_archive_doubles(kmcl_archive *archive, const char *name, double *values, size_t length)
{
    move(archive, name, (kmcl_tensor){.type = KMCL_FLOAT64, .columns = length}, values);
}

void kmcl_archive_amounts(kmcl_archive *archive, const char *name, double *values, size_t length)
{
    kmcl_archive_doubles(archive, name, values, length);
    for (size_t i = 0; archive->loading && kmcl_ok(archive->job) && i < length; i++)
        if (isnan(values[i]) || values[i] < 0)
            kmcl_archive_refuse(archive, name);
}

void kmcl_archive_counts(kmcl_archive *archive, const char *name, uint64_t *counts, size_t length)
{
    double *values = kmcl_host_array(archive->job, length, sizeof *values);
    if (!values)
        return;
    for (size_t i = 0; i < length; i++)
        values[i] = fmin((double)counts[i], COUNT_LIMIT - 1);
    kmcl_archive_amounts(archive, name, values, length);
    for (size_t i = 0; archive->loading && kmcl_ok(archive->job) && i < length; i++) {
        if (values[i] < COUNT_LIMIT)
            counts[i] = (uint64_t)values[i];
        else
            kmcl_archive_refuse(archive, name);
    }
}

void kmcl_archive_count(kmcl_archive *archive, const char *name, size_t *count, size_t most)
{
    uint64_t value = *count;
    kmcl_archive_counts(archive, name, &value, 1);
    if (value <= most)
        *count = value;
    else
        kmcl_archive_refuse(archive, name);
}

void kmcl_archive_flag(kmcl_archive *archive, const char *name, bool *flag)
{
    size_t value = *flag;
    kmcl_archive_count(archive, name, &value, 1);
    *flag = value;
}

void kmcl_archive_centroids(kmcl_archive *archive, const char *name, void *values, size_t count)
{
    const kmcl_rows *rows = archive->rows;
    const size_t length = count * rows->features;
    move(archive, name,
         (kmcl_tensor){
             .type = rows->precision, .rows = count, .columns = count ? rows->features : 0},
         values);
    for (size_t i = 0; archive->loading && kmcl_ok(archive->job) && i < length; i++)
        if (!isfinite(kmcl_real_at(values, rows->precision, i)))
            kmcl_archive_refuse(archive, name);
}

void kmcl_archive_buffer(kmcl_archive *archive, const char *name, cl_mem buffer, size_t count)
{
    kmcl_job *job = archive->job;
    const size_t bytes = count * kmcl_row_bytes(archive->rows);
    const kmcl_holding *mark = kmcl_job_mark(job);
    void *values = kmcl_host_array(job, bytes, 1);
    kmcl_archive_centroids(archive, name, values, count);
    if (archive->loading) {
        kmcl_write(job, buffer, values, bytes);
        kmcl_job_free_since(job, mark);
    } else {
        kmcl_read(job, buffer, values, bytes);
    }
}

#include "engine/pipeline.h"

#include "primitives/scatter.h"
#include "strategies/pooling.h"

static size_t label_bytes_in(const kmcl_stages *stages, size_t chunk)
{
    return kmcl_round_up(kmcl_rows_in(stages->sums.rows, chunk), KMCL_ROW_BLOCK) *
           kmcl_label_bytes(stages->sums.clusters);
}

static void provide(kmcl_job *job, const kmcl_stages *stages, cl_mem **labels)
{
    if (!*labels)
        *labels =
            kmcl_per_row_array(job, stages->sums.rows, kmcl_label_bytes(stages->sums.clusters));
}

static void reset_previous(kmcl_job *job, kmcl_stages *stages)
{
    provide(job, stages, &stages->previous);
    for (size_t chunk = 0; kmcl_ok(job) && chunk < stages->sums.rows->chunks; chunk++)
        kmcl_copy(job, stages->labels[chunk], stages->previous[chunk],
                  label_bytes_in(stages, chunk));
}

void kmcl_clear_stages(kmcl_job *job, kmcl_stages *stages)
{
    provide(job, stages, &stages->labels);
    for (size_t chunk = 0; kmcl_ok(job) && chunk < stages->sums.rows->chunks; chunk++)
        kmcl_fill(job, stages->labels[chunk], UINT8_MAX, label_bytes_in(stages, chunk));
    if (!stages->labeler.fused)
        reset_previous(job, stages);
    kmcl_sums_clear(job, &stages->sums);
    stages->labeled = false;
}

/* Labels first, if there is a pass. A chunk goes through all stages, so that streamed rows come to
 * the device once. */
static void run_stages(kmcl_job *job, kmcl_stages *stages, const kmcl_labeling_pass *pass,
                       cl_mem records, size_t slot)
{
    for (size_t chunk = 0; kmcl_ok(job) && chunk < stages->sums.rows->chunks; chunk++) {
        if (pass)
            kmcl_label_chunk(job, &stages->labeler, pass, chunk);
        if (stages->masses.part != KMCL_UPDATE_BOTH)
            kmcl_update_chunk(job, &stages->centroids, stages->previous, stages->labels, chunk,
                              nullptr, 0);
        kmcl_update_chunk(job, &stages->masses, stages->previous, stages->labels, chunk, records,
                          slot * sizeof(kmcl_record) / sizeof(cl_ulong));
    }
}

void kmcl_assign_rows(kmcl_job *job, kmcl_stages *stages, cl_mem centroids, cl_mem records,
                      size_t slot)
{
    kmcl_labeler *labeler = &stages->labeler;
    const kmcl_labeling_pass pass = {centroids, stages->labels, stages->labeled, records,
                                     slot,      nullptr,        nullptr};
    stages->labeled = true;
    kmcl_begin_moves(job, &stages->sums);
    if (labeler->fused) {
        kmcl_label_rows(job, labeler, &pass);
        kmcl_combine_fused(job, labeler->fused);
    } else {
        run_stages(job, stages, &pass, records, slot);
    }
    kmcl_pool_moves(job, &stages->sums, records, slot * sizeof(kmcl_record));
}

void kmcl_move_rows(kmcl_job *job, kmcl_stages *stages, const uint64_t *rows,
                    const uint32_t *clusters, size_t count)
{
    if (stages->labeler.fused)
        reset_previous(job, stages);
    const kmcl_holding *mark = kmcl_job_mark(job);
    if (count > 0)
        kmcl_scatter(job, stages->sums.rows, stages->labels,
                     kmcl_label_bytes(stages->sums.clusters), rows, clusters, count);
    kmcl_job_free_since(job, mark);
    kmcl_begin_moves(job, &stages->sums);
    run_stages(job, stages, nullptr, nullptr, 0);
    kmcl_pool_moves(job, &stages->sums, nullptr, 0);
}

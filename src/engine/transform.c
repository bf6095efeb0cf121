#include "engine/transform.h"

#include "base/sizes.h"
#include "labeling/labeler.h"
#include "runtime/launch.h"

/* Distances are made and fetched in slabs of about this size, unless written in place. */
constexpr size_t SLAB_BYTES = 16 * KMCL_MIB;

void kmcl_write_distances(kmcl_job *job, const kmcl_rows *rows, kmcl_metric metric,
                          cl_mem centroids, size_t clusters, size_t size, void *host, cl_mem buffer,
                          size_t first)
{
    const size_t row_bytes = clusters * size;
    const bool in_place = host && kmcl_reads_in_place(job->context);
    const size_t slab_bytes =
        in_place ? job->context->max_chunk_bytes : kmcl_table_room(job, SLAB_BYTES);
    const size_t slab_rows = kmcl_clamp(slab_bytes / row_bytes, 1, rows->count);
    kmcl_recipe recipe = kmcl_recipe_for_rows(rows);
    kmcl_recipe_define(&recipe, "OUTPUT_BYTES", size);
    const kmcl_kernel *kernel =
        kmcl_kernel_of(job, recipe, "engine/transform.cl", "transform_rows");
    cl_mem target = host && !in_place ? kmcl_device_array(job, slab_rows, row_bytes) : buffer;
    for (size_t row = 0, count = 0; kmcl_ok(job) && row < rows->count; row += count) {
        const size_t chunk = row / rows->chunk_rows;
        const size_t within = row % rows->chunk_rows;
        count = kmcl_min(slab_rows, kmcl_rows_in(rows, chunk) - within);
        if (in_place)
            target = kmcl_device_target(job, (char *)host + row * row_bytes, count * row_bytes);
        kmcl_launch(job, kernel, kmcl_items_for_distances(job->context, rows, count * clusters, 1),
                    KMCL_ARGUMENTS(KMCL_MEM(rows->values[chunk]), KMCL_UINT(within),
                                   KMCL_UINT(count), KMCL_MEM(centroids), KMCL_UINT(clusters),
                                   KMCL_UINT(metric == KMCL_METRIC_COSINE), KMCL_MEM(target),
                                   KMCL_ULONG(host ? 0 : first + row * clusters)));
        if (host)
            kmcl_read(job, target, (char *)host + row * row_bytes, count * row_bytes);
    }
}

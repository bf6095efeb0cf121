#include "primitives/scatter.h"

#include "runtime/pages.h"
#include "runtime/ranks.h"

constexpr int WIDEST_TEAM = 32;
/* MOVED_AT_ONCE in the GPU kernel. */
constexpr int ELEMENTS_PER_ITEM = 4;
/* A scattered access, beside one of a stream. */
constexpr int OPERATIONS_PER_ELEMENT = 8;

void kmcl_move_items(kmcl_job *job, const kmcl_movement *movement)
{
    if (!kmcl_ok(job))
        return;
    const kmcl_context *context = job->context;
    const size_t count = movement->map.count;
    const size_t width = kmcl_max(movement->width, 1);
    const size_t team =
        kmcl_min(kmcl_floor_power_of_two(width), kmcl_min(context->local_size, WIDEST_TEAM));
    const size_t items = movement->width
                             ? kmcl_items_for(context, count * team, width)
                             : kmcl_items_for(context, kmcl_divide_up(count, ELEMENTS_PER_ITEM),
                                              ELEMENTS_PER_ITEM * OPERATIONS_PER_ELEMENT);
    const size_t window = kmcl_indices_below(movement->map.type, movement->indexed.count / width);

    kmcl_recipe recipe = {};
    kmcl_recipe_define_element(&recipe, kmcl_unsigned_type(kmcl_type_size(movement->plain.type)));
    kmcl_recipe_define(&recipe, "INDEX_BYTES", kmcl_type_size(movement->map.type));
    kmcl_recipe_define(&recipe, "SCATTER", movement->scatter);
    kmcl_recipe_define(&recipe, "ROWS", movement->width > 0);
    const kmcl_kernel *kernel = kmcl_kernel_of(job, recipe, "primitives/scatter.cl",
                                               movement->scatter ? "scatter" : "gather");
    kmcl_open_position(job, movement->first_bad, count, items);
    kmcl_launch(job, kernel, items,
                KMCL_ARGUMENTS(KMCL_SPAN(movement->indexed), KMCL_ULONG(movement->first_index),
                               KMCL_ULONG(window), KMCL_SPAN(movement->map), KMCL_ULONG(count),
                               KMCL_SPAN(movement->plain), KMCL_UINT(width), KMCL_UINT(team),
                               KMCL_SPAN(movement->first_bad)));
}

/* Completes the movement for each chunk that holds one of the rows. */
static void move_rows(kmcl_job *job, const kmcl_rows *rows, const cl_mem *chunks,
                      const uint64_t *indices, size_t count, kmcl_movement movement)
{
    movement.map =
        (kmcl_span){kmcl_device_copy(job, indices, count, sizeof *indices), 0, count, KMCL_UINT64};
    bool *named = kmcl_host_array(job, rows->chunks, sizeof *named);
    for (size_t i = 0; named && i < count; i++)
        if (indices[i] - rows->share.first < rows->count)
            named[(indices[i] - rows->share.first) / rows->chunk_rows] = true;
    for (size_t chunk = 0; named && kmcl_ok(job) && chunk < rows->chunks; chunk++) {
        if (!named[chunk])
            continue;
        movement.indexed =
            (kmcl_span){chunks[chunk], 0, kmcl_rows_in(rows, chunk) * kmcl_max(movement.width, 1),
                        movement.plain.type};
        movement.first_index = kmcl_first_row_of(rows, chunk);
        kmcl_move_items(job, &movement);
    }
}

/* Fills the places of this rank's rows in `gathered`, and leaves their chunks where they are. */
static void pick_rows(kmcl_job *job, const kmcl_rows *rows, const uint64_t *indices, size_t count,
                      kmcl_span gathered)
{
    const kmcl_holding *mark = kmcl_job_mark(job);
    uint64_t *own = kmcl_host_array(job, count, sizeof *own);
    uint64_t *places = kmcl_host_array(job, count, sizeof *places);
    size_t found = 0;
    for (size_t i = 0; places && i < count; i++) {
        own[found] = indices[i] - rows->share.first;
        places[found] = i;
        found += own[found] < rows->count;
    }
    if (found > 0) {
        const size_t words = gathered.count / count;
        cl_mem picked = kmcl_pick_rows(job, rows->values, own, found);
        if (found == count)
            kmcl_copy(job, picked, gathered.buffer, count * kmcl_row_bytes(rows));
        else
            kmcl_move_items(
                job, &(kmcl_movement){.scatter = true,
                                      .indexed = gathered,
                                      .map = {kmcl_device_copy(job, places, found, sizeof *places),
                                              0, found, KMCL_UINT64},
                                      .plain = {picked, 0, found * words, KMCL_UINT32},
                                      .width = words});
    }
    kmcl_job_free_since(job, mark);
}

cl_mem kmcl_gather(kmcl_job *job, const kmcl_rows *rows, const uint64_t *indices, size_t count)
{
    const size_t words = kmcl_row_bytes(rows) / sizeof(cl_uint);
    cl_mem gathered = kmcl_device_array(job, count, kmcl_row_bytes(rows));
    if (kmcl_is_shared(rows))
        kmcl_fill(job, gathered, 0, count * kmcl_row_bytes(rows));
    const kmcl_span plain = {gathered, 0, count * words, KMCL_UINT32};
    if (kmcl_ok(job) && rows->paged && kmcl_can_pick_rows(rows->values))
        pick_rows(job, rows, indices, count, plain);
    else
        move_rows(job, rows, rows->values, indices, count,
                  (kmcl_movement){.plain = plain, .width = words});
    kmcl_sum_buffer_over_ranks(job, rows, gathered, 0, count * kmcl_row_bytes(rows));
    return gathered;
}

void kmcl_gather_to_host(kmcl_job *job, const kmcl_rows *rows, const uint64_t *indices,
                         size_t count, void *values)
{
    const kmcl_holding *mark = kmcl_job_mark(job);
    kmcl_read(job, kmcl_gather(job, rows, indices, count), values, count * kmcl_row_bytes(rows));
    kmcl_wait(job);
    kmcl_job_free_since(job, mark);
}

cl_mem kmcl_gather_values(kmcl_job *job, const kmcl_rows *rows, const cl_mem *source, size_t size,
                          const uint64_t *indices, size_t count)
{
    cl_mem gathered = kmcl_device_zeros(job, kmcl_round_up(count, KMCL_ROW_BLOCK), size);
    move_rows(job, rows, source, indices, count,
              (kmcl_movement){.plain = {gathered, 0, count, kmcl_unsigned_type(size)}});
    kmcl_sum_buffer_over_ranks(job, rows, gathered, 0, count * size);
    return gathered;
}

void kmcl_scatter(kmcl_job *job, const kmcl_rows *rows, const cl_mem *target, size_t size,
                  const uint64_t *indices, const uint32_t *values, size_t count)
{
    void *narrowed = kmcl_host_array(job, count, size);
    for (size_t i = 0; narrowed && i < count; i++) {
        if (size == sizeof(uint8_t))
            ((uint8_t *)narrowed)[i] = (uint8_t)values[i];
        else if (size == sizeof(uint16_t))
            ((uint16_t *)narrowed)[i] = (uint16_t)values[i];
        else
            ((uint32_t *)narrowed)[i] = values[i];
    }
    const kmcl_span plain = {kmcl_device_copy(job, narrowed, count, size), 0, count,
                             kmcl_unsigned_type(size)};
    move_rows(job, rows, target, indices, count, (kmcl_movement){.scatter = true, .plain = plain});
}

#include "primitives/extrema.h"

#include "base/layout.h"
#include "primitives/scatter.h"
#include "runtime/launch.h"

#include <math.h>

typedef struct entry {
    double key;
    uint64_t index;
} entry;

/* The best `capacity` entries so far, in a heap with the worst on top. */
typedef struct shortlist {
    entry *entries;
    size_t count;
    size_t capacity;
} shortlist;

static bool is_worse(entry a, entry b)
{
    return a.key != b.key ? a.key < b.key : a.index > b.index;
}

static void replace_top(shortlist *list, entry newcomer)
{
    size_t place = 0;
    for (size_t child = 1; child < list->count; place = child, child = 2 * child + 1) {
        child +=
            child + 1 < list->count && is_worse(list->entries[child + 1], list->entries[child]);
        if (!is_worse(list->entries[child], newcomer))
            break;
        list->entries[place] = list->entries[child];
    }
    list->entries[place] = newcomer;
}

static void offer(shortlist *list, entry newcomer)
{
    if (newcomer.key <= 0)
        return;
    if (list->count == list->capacity) {
        if (is_worse(list->entries[0], newcomer))
            replace_top(list, newcomer);
        return;
    }
    size_t place = list->count++;
    for (; place > 0 && is_worse(newcomer, list->entries[(place - 1) / 2]); place = (place - 1) / 2)
        list->entries[place] = list->entries[(place - 1) / 2];
    list->entries[place] = newcomer;
}

/* Empties the list into `indices`, best first. */
static size_t drain(shortlist *list, uint64_t *indices)
{
    const size_t count = list->count;
    while (list->count > 0) {
        indices[--list->count] = list->entries[0].index;
        replace_top(list, list->entries[list->count]);
    }
    return count;
}

static const double *block_maxima(kmcl_job *job, const kmcl_rows *rows, const cl_mem *keys)
{
    const kmcl_kernel *kernel =
        kmcl_kernel_of(job, (kmcl_recipe){0}, "primitives/extrema.cl", "find_block_maxima");
    double *maxima =
        kmcl_host_array(job, kmcl_divide_up(rows->count, KMCL_ROW_BLOCK), sizeof *maxima);
    for (size_t chunk = 0; kmcl_ok(job) && chunk < rows->chunks; chunk++) {
        const size_t count = kmcl_rows_in(rows, chunk);
        const size_t blocks = kmcl_divide_up(count, KMCL_ROW_BLOCK);
        cl_mem buffer = kmcl_device_array(job, blocks, sizeof *maxima);
        kmcl_launch(job, kernel, kmcl_items_for(job->context, blocks, KMCL_ROW_BLOCK),
                    KMCL_ARGUMENTS(KMCL_MEM(keys[chunk]), KMCL_UINT(count), KMCL_MEM(buffer)));
        kmcl_read(job, buffer, maxima + chunk * rows->chunk_rows / KMCL_ROW_BLOCK,
                  blocks * sizeof *maxima);
    }
    kmcl_wait(job);
    return maxima;
}

/* The largest keys all lie in the blocks with the largest maxima, so only those are fetched. */
size_t kmcl_find_largest(kmcl_job *job, const kmcl_rows *rows, const cl_mem *keys, size_t wanted,
                         uint64_t *found)
{
    const kmcl_rows blocks = {.precision = KMCL_FLOAT64,
                              .count = kmcl_divide_up(rows->count, KMCL_ROW_BLOCK),
                              .features = KMCL_ROW_BLOCK,
                              .chunk_rows = rows->chunk_rows / KMCL_ROW_BLOCK,
                              .chunks = rows->chunks,
                              .values = (cl_mem *)keys};
    shortlist list = {kmcl_host_array(job, wanted, sizeof(entry)), 0, wanted};
    const double *maxima = block_maxima(job, rows, keys);
    if (!kmcl_ok(job))
        return 0;
    for (size_t block = 0; block < blocks.count; block++)
        offer(&list, (entry){maxima[block], block});
    const size_t fetched = drain(&list, found);
    if (fetched == 0)
        return 0;

    double *values = kmcl_host_array(job, fetched, kmcl_row_bytes(&blocks));
    kmcl_gather_to_host(job, &blocks, found, fetched, values);
    for (size_t i = 0; kmcl_ok(job) && i < fetched * KMCL_ROW_BLOCK; i++) {
        const uint64_t row = found[i / KMCL_ROW_BLOCK] * KMCL_ROW_BLOCK + i % KMCL_ROW_BLOCK;
        if (row < rows->count)
            offer(&list, (entry){values[i], row});
    }
    return drain(&list, found);
}

kmcl_cell kmcl_find_first_invalid(kmcl_job *job, const kmcl_rows *rows, bool refuse_negative)
{
    const kmcl_kernel *kernel = kmcl_kernel_of(job, kmcl_recipe_for(rows->precision),
                                               "primitives/first_invalid.cl", "find_first_invalid");
    cl_uint first = UINT32_MAX;
    cl_mem buffer = kmcl_device_copy(job, &first, 1, sizeof first);
    uint64_t row = 0;
    for (size_t chunk = 0; kmcl_ok(job) && chunk < rows->chunks && first == UINT32_MAX; chunk++) {
        const size_t count = kmcl_rows_in(rows, chunk);
        kmcl_launch(job, kernel, kmcl_items_for(job->context, count, rows->features),
                    KMCL_ARGUMENTS(KMCL_MEM(rows->values[chunk]), KMCL_UINT(count),
                                   KMCL_UINT(rows->features), KMCL_UINT(refuse_negative),
                                   KMCL_MEM(buffer)));
        kmcl_read(job, buffer, &first, sizeof first);
        kmcl_wait(job);
        row = chunk * rows->chunk_rows + first;
    }
    void *values = kmcl_host_array(job, 1, kmcl_row_bytes(rows));
    kmcl_gather_to_host(job, rows, &row, 1, values);
    kmcl_cell cell = {.row = row};
    for (; kmcl_ok(job) && cell.column < rows->features; cell.column++) {
        cell.value = kmcl_real_at(values, rows->precision, cell.column);
        if (!isfinite(cell.value) || (refuse_negative && cell.value < 0))
            break;
    }
    return cell;
}

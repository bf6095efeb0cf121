#include "primitives/extrema.h"

#include "base/layout.h"
#include "primitives/fold.h"
#include "primitives/scatter.h"
#include "primitives/search.h"
#include "runtime/ranks.h"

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

/* The keys are not negative, so their bits order them. */
static const double *block_maxima(kmcl_job *job, const kmcl_rows *rows, const cl_mem *keys)
{
    double *maxima =
        kmcl_host_array(job, kmcl_divide_up(rows->count, KMCL_ROW_BLOCK), sizeof *maxima);
    for (size_t chunk = 0; kmcl_ok(job) && chunk < rows->chunks; chunk++) {
        const kmcl_holding *mark = kmcl_job_mark(job);
        const kmcl_span bits = {keys[chunk], 0, kmcl_rows_in(rows, chunk), KMCL_UINT64};
        kmcl_read(job, kmcl_reduce_blocks(job, bits, KMCL_MAX, KMCL_ROW_BLOCK),
                  maxima + chunk * rows->chunk_rows / KMCL_ROW_BLOCK,
                  kmcl_divide_up(bits.count, KMCL_ROW_BLOCK) * sizeof *maxima);
        kmcl_job_free_since(job, mark);
    }
    kmcl_wait(job);
    return maxima;
}

/* The largest keys all lie in the blocks with the largest maxima, so only those are fetched. */
static void list_own_largest(kmcl_job *job, const kmcl_rows *rows, const cl_mem *keys,
                             shortlist *list, uint64_t *found)
{
    const kmcl_rows blocks = {.precision = KMCL_FLOAT64,
                              .count = kmcl_divide_up(rows->count, KMCL_ROW_BLOCK),
                              .features = KMCL_ROW_BLOCK,
                              .chunk_rows = rows->chunk_rows / KMCL_ROW_BLOCK,
                              .chunks = rows->chunks,
                              .values = (cl_mem *)keys};
    const double *maxima = block_maxima(job, rows, keys);
    if (!kmcl_ok(job))
        return;
    for (size_t block = 0; block < blocks.count; block++)
        offer(list, (entry){maxima[block], block});
    const size_t fetched = drain(list, found);
    if (fetched == 0)
        return;

    double *values = kmcl_host_array(job, fetched, kmcl_row_bytes(&blocks));
    kmcl_gather_to_host(job, &blocks, found, fetched, values);
    for (size_t i = 0; kmcl_ok(job) && i < fetched * KMCL_ROW_BLOCK; i++) {
        const uint64_t row = found[i / KMCL_ROW_BLOCK] * KMCL_ROW_BLOCK + i % KMCL_ROW_BLOCK;
        if (row < rows->count)
            offer(list, (entry){values[i], rows->share.first + row});
    }
}

static void add_other_ranks(kmcl_job *job, const kmcl_rows *rows, shortlist *list)
{
    if (!kmcl_ok(job) || !kmcl_is_shared(rows))
        return;
    for (size_t i = list->count; i < list->capacity; i++)
        list->entries[i].key = 0;
    const entry *all =
        kmcl_collect_from_ranks(job, rows, list->entries, list->capacity * sizeof *all);
    list->count = 0;
    for (size_t i = 0; all && i < kmcl_rank_count(rows) * list->capacity; i++)
        offer(list, all[i]);
}

size_t kmcl_find_largest(kmcl_job *job, const kmcl_rows *rows, const cl_mem *keys, size_t wanted,
                         uint64_t *found)
{
    shortlist list = {kmcl_host_array(job, wanted, sizeof(entry)), 0, wanted};
    list_own_largest(job, rows, keys, &list, found);
    add_other_ranks(job, rows, &list);
    return kmcl_ok(job) ? drain(&list, found) : 0;
}

/* Its row is SIZE_MAX if there is none. */
static kmcl_cell find_own_invalid(kmcl_job *job, const kmcl_rows *rows, bool refuse_negative)
{
    const char *test = refuse_negative ? "!isfinite(a) || a < 0" : "!isfinite(a)";
    const size_t size = kmcl_type_size(rows->precision);
    const kmcl_span position = kmcl_position_or_own(job, nullptr);
    for (size_t chunk = 0; kmcl_ok(job) && chunk < rows->chunks; chunk++) {
        const kmcl_span values = {rows->values[chunk], 0,
                                  kmcl_rows_in(rows, chunk) * rows->features, rows->precision};
        kmcl_find_first(job, values, test, 0, position);
        const uint64_t found = kmcl_read_position(job, position);
        if (found == values.count)
            continue;
        /* The caller's buffer may forbid the host to read it. */
        const uint64_t row = chunk * rows->chunk_rows + found / rows->features;
        void *cells = kmcl_host_array(job, rows->features, size);
        kmcl_rows own = *rows;
        own.share = (kmcl_share){};
        kmcl_gather_to_host(job, &own, &row, 1, cells);
        if (kmcl_ok(job))
            return (kmcl_cell){rows->share.first + row, found % rows->features,
                               kmcl_real_at(cells, rows->precision, found % rows->features)};
    }
    return (kmcl_cell){.row = SIZE_MAX};
}

kmcl_cell kmcl_find_first_invalid(kmcl_job *job, const kmcl_rows *rows, bool refuse_negative)
{
    const kmcl_cell own = find_own_invalid(job, rows, refuse_negative);
    const kmcl_cell *all = kmcl_collect_from_ranks(job, rows, &own, sizeof own);
    for (size_t rank = 0; all && rank < kmcl_rank_count(rows); rank++)
        if (all[rank].row != SIZE_MAX)
            return all[rank];
    return (kmcl_cell){};
}

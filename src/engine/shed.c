/* In each round, the rows of the overfull clusters are labeled with the centroids that have room,
 * and those that lose least by it move. A full cluster stays full, so the rounds are few. The
 * device measures, and the host keeps the lists. */
#include "engine/shed.h"

#include "base/hash.h"
#include "base/parallel.h"
#include "engine/labels.h"
#include "labeling/labeler.h"
#include "primitives/scatter.h"

#include <string.h>

/* Rows are gathered and measured in slabs that take at most this, with their sketches. A CPU's
 * stays in its cache. */
constexpr size_t CPU_SLAB_BYTES = 24 * KMCL_MIB;
constexpr size_t GPU_SLAB_BYTES = 1536 * KMCL_MIB;

constexpr int GPU_SLAB_SHARE = 32;
constexpr int SLAB_ROW_STATE = 96;
/* Selecting among fewer takes less than starting threads. */
constexpr int FEWEST_PARALLEL_OFFERS = 100000;

/* A row's offer to move. */
typedef struct offer {
    double regret;
    uint64_t row; /* among those of all ranks */
    uint32_t from;
    uint32_t to;
} offer;

typedef struct round_state {
    const kmcl_shedding *task;
    kmcl_rows own_rows; /* not shared, so that gathering them is no exchange */
    const int32_t *labels;
    uint64_t *sizes;
    uint64_t *open; /* the clusters with room */
    size_t open_count;
    cl_mem open_centroids;
} round_state;

/* Cluster c has those from starts[c] to starts[c + 1]. */
typedef struct offers {
    const round_state *round;
    offer *list;
    size_t *starts;
} offers;

static size_t excess_of(const round_state *round, size_t cluster)
{
    return kmcl_max(round->sizes[cluster], round->task->most_rows) - round->task->most_rows;
}

/* Completes the offers of these rows, which count from this rank's first. */
static void measure_slab(kmcl_job *job, const round_state *round, const uint64_t *indices,
                         size_t count, offer *list)
{
    const kmcl_shedding *task = round->task;
    const kmcl_rows *rows = &round->own_rows;
    cl_mem values = kmcl_gather(job, rows, indices, count);
    cl_mem weights = rows->weights
                         ? kmcl_gather_values(job, rows, rows->weights,
                                              kmcl_type_size(rows->precision), indices, count)
                         : nullptr;
    const kmcl_rows slab = kmcl_rows_of_buffer(rows, &values, count);
    int32_t *nearest = kmcl_host_array(job, count, sizeof *nearest);
    cl_uint(*choices)[2] = kmcl_host_array(job, count, sizeof *choices);
    double *regrets = kmcl_host_array(job, count, sizeof *regrets);
    kmcl_labels_to_host(job, &slab,
                        kmcl_nearest_labels(job, &slab, &task->problem->sample, task->labeling,
                                            round->open_centroids, round->open_count),
                        round->open_count, nearest);
    if (!kmcl_ok(job))
        return;
    for (size_t i = 0; i < count; i++) {
        choices[i][0] = (cl_uint)round->labels[indices[i]];
        choices[i][1] = (cl_uint)round->open[nearest[i]];
    }

    const int exponent = kmcl_potential_exponent(
        task->problem, kmcl_distance_top(task->problem) + task->problem->weight_range.top);
    cl_mem measured = kmcl_device_array(job, count, sizeof *regrets);
    cl_mem chosen = kmcl_device_copy(job, choices, count, sizeof *choices);
    kmcl_launch(
        job, kmcl_kernel_of(job, kmcl_recipe_for_rows(rows), "engine/regret.cl", "measure_regret"),
        kmcl_items_for_distances(job->context, rows, count, 2),
        KMCL_ARGUMENTS(KMCL_MEM(values), KMCL_UINT(count), KMCL_MEM(weights),
                       KMCL_MEM(task->centroids), KMCL_MEM(chosen), KMCL_INT(exponent),
                       KMCL_MEM(measured)));
    kmcl_read(job, measured, regrets, count * sizeof *regrets);
    kmcl_wait(job);
    for (size_t i = 0; i < count; i++)
        list[i] = (offer){regrets[i], task->problem->rows.share.first + indices[i], choices[i][0],
                          choices[i][1]};
}

/* Those of this rank's rows in overfull clusters. */
static offer *make_offers(kmcl_job *job, const round_state *round, size_t *count)
{
    const kmcl_rows *rows = &round->own_rows;
    *count = 0;
    for (size_t row = 0; row < rows->count; row++)
        *count += excess_of(round, (size_t)round->labels[row]) > 0;
    const size_t bytes =
        job->context->cpu_kernels
            ? CPU_SLAB_BYTES
            : kmcl_min(GPU_SLAB_BYTES, job->context->device.info.memory_bytes / GPU_SLAB_SHARE);
    const size_t fit = kmcl_table_room(job, bytes) / (3 * kmcl_row_bytes(rows) + SLAB_ROW_STATE);
    const size_t slab_rows = kmcl_min(*count, kmcl_clamp(fit, 1, rows->chunk_rows));
    offer *list = kmcl_host_array(job, *count, sizeof *list);
    uint64_t *indices = kmcl_host_array(job, slab_rows, sizeof *indices);
    for (size_t row = 0, done = 0; kmcl_ok(job) && done < *count; done += slab_rows) {
        const size_t wanted = kmcl_min(slab_rows, *count - done);
        for (size_t listed = 0; listed < wanted; row++) {
            indices[listed] = row;
            listed += excess_of(round, (size_t)round->labels[row]) > 0;
        }
        const kmcl_holding *mark = kmcl_job_mark(job);
        measure_slab(job, round, indices, wanted, list + done);
        kmcl_job_free_since(job, mark);
    }
    return list;
}

static bool is_cheaper(offer a, offer b)
{
    return (a.regret < b.regret) | ((a.regret == b.regret) & (a.row < b.row));
}

static void exchange(offer *a, offer *b)
{
    const offer first = *a;
    *a = *b;
    *b = first;
}

/* Quickselect: brings the `wanted` cheapest offers to the front, in any order. */
static void select_cheapest(offer *list, size_t count, size_t wanted)
{
    while (wanted > 0 && count > 1 && count > wanted) {
        offer *const last = list + count - 1;
        exchange(list + kmcl_random(wanted, count) % count, last);
        const offer pivot = *last;
        size_t cheaper = 0;
        /* With no branch, which could not be predicted. */
        for (offer *next = list; next < last; next++) {
            const bool counts = is_cheaper(*next, pivot);
            exchange(list + cheaper, next);
            cheaper += counts;
        }
        exchange(list + cheaper, last);
        const size_t taken = cheaper < wanted ? cheaper + 1 : 0;
        count = taken ? count - taken : cheaper;
        list += taken;
        wanted -= taken;
    }
}

static void select_in_cluster(void *user, [[maybe_unused]] size_t worker, size_t cluster)
{
    const offers *grouped = user;
    select_cheapest(grouped->list + grouped->starts[cluster],
                    grouped->starts[cluster + 1] - grouped->starts[cluster],
                    excess_of(grouped->round, cluster));
}

/* Room for the whole excess, filled with each cluster's cheapest offers. What is left over has
 * `from` equal to `to`, and counts for nothing. */
static offer *keep_cheapest(kmcl_job *job, const round_state *round, const offer *list,
                            size_t count, size_t excess)
{
    const size_t clusters = round->task->clusters;
    offers grouped = {round, kmcl_host_array(job, count, sizeof(offer)),
                      kmcl_host_array(job, clusters + 2, sizeof(size_t))};
    offer *kept = kmcl_host_array(job, excess, sizeof *kept);
    if (!kmcl_ok(job))
        return nullptr;
    /* A counting sort, which moves each start to its place as it fills the cluster before. */
    for (size_t i = 0; i < count; i++)
        grouped.starts[list[i].from + 2] += list[i].from != list[i].to;
    for (size_t cluster = 0; cluster < clusters; cluster++)
        grouped.starts[cluster + 2] += grouped.starts[cluster + 1];
    for (size_t i = 0; i < count; i++)
        if (list[i].from != list[i].to)
            grouped.list[grouped.starts[list[i].from + 1]++] = list[i];

    if (count >= FEWEST_PARALLEL_OFFERS)
        kmcl_parallel_for(clusters, select_in_cluster, &grouped);
    for (size_t cluster = 0, done = 0; cluster < clusters; cluster++) {
        if (count < FEWEST_PARALLEL_OFFERS)
            select_in_cluster(&grouped, 0, cluster);
        const size_t taken = kmcl_min(excess_of(round, cluster),
                                      grouped.starts[cluster + 1] - grouped.starts[cluster]);
        memcpy(kept + done, grouped.list + grouped.starts[cluster], taken * sizeof *kept);
        done += taken;
    }
    return kept;
}

/* The `excess` moves of a round, the same on every rank. */
static const offer *choose_moves(kmcl_job *job, round_state *round, size_t excess)
{
    const kmcl_shedding *task = round->task;
    const kmcl_rows *rows = &task->problem->rows;
    cl_mem buffer = task->centroids;
    const kmcl_rows centroids = kmcl_rows_of_buffer(rows, &buffer, task->clusters);
    round->open_centroids = kmcl_gather(job, &centroids, round->open, round->open_count);
    size_t count = 0;
    const offer *list = make_offers(job, round, &count);
    const offer *moves = keep_cheapest(job, round, list, count, excess);
    if (!kmcl_is_shared(rows))
        return moves;
    list = kmcl_collect_from_ranks(job, rows, moves, excess * sizeof *moves);
    return keep_cheapest(job, round, list, kmcl_rank_count(rows) * excess, excess);
}

/* Lists the clusters with room, and returns how many rows the others have too many. */
static size_t take_stock(round_state *round)
{
    size_t excess = 0;
    round->open_count = 0;
    for (size_t cluster = 0; cluster < round->task->clusters; cluster++) {
        excess += excess_of(round, cluster);
        if (round->sizes[cluster] < round->task->most_rows)
            round->open[round->open_count++] = cluster;
    }
    return excess;
}

bool kmcl_shed_rows(kmcl_job *job, const kmcl_shedding *task, int32_t *labels)
{
    const kmcl_rows *rows = &task->problem->rows;
    const kmcl_holding *start = kmcl_job_mark(job);
    round_state round = {.task = task,
                         .own_rows = *rows,
                         .labels = labels,
                         .sizes = kmcl_host_array(job, task->clusters, sizeof *round.sizes),
                         .open = kmcl_host_array(job, task->clusters, sizeof *round.open)};
    round.own_rows.share = (kmcl_share){};
    if (!kmcl_ok(job))
        return false;
    for (size_t row = 0; row < rows->count; row++)
        round.sizes[labels[row]]++;
    kmcl_sum_over_ranks(job, rows, round.sizes, task->clusters * sizeof *round.sizes);

    bool changed = false;
    for (size_t excess = 0; kmcl_ok(job) && (excess = take_stock(&round)) > 0; changed = true) {
        const kmcl_holding *mark = kmcl_job_mark(job);
        const offer *moves = choose_moves(job, &round, excess);
        for (size_t i = 0; moves && i < excess; i++) {
            round.sizes[moves[i].from]--;
            round.sizes[moves[i].to]++;
            if (moves[i].row - rows->share.first < rows->count)
                labels[moves[i].row - rows->share.first] = (int32_t)moves[i].to;
        }
        kmcl_job_free_since(job, mark);
    }
    kmcl_job_free_since(job, start);
    return changed;
}

#include "engine/relocate.h"

#include "base/hash.h"
#include "base/layout.h"
#include "primitives/scatter.h"

#include <stdlib.h>
#include <string.h>

typedef struct ranked {
    double score;
    size_t cluster;
} ranked;

typedef struct move {
    size_t freed;
    size_t partner;
    size_t split;
} move;

static int by_score(const void *first, const void *second)
{
    const ranked *a = first, *b = second;
    if (a->score != b->score)
        return a->score < b->score ? -1 : 1;
    return (a->cluster > b->cluster) - (a->cluster < b->cluster);
}

/* In (1 - chance, 1]. */
static double discount(const kmcl_relocation *how, size_t draw)
{
    const double uniform = (double)(kmcl_random(how->key, draw) >> 11) * 0x1p-53;
    const double root = 1 - how->chance * uniform;
    return root * root;
}

/* Pairs the cheapest mergers with the greatest gains; no cluster takes part twice. Moves that are
 * sure to pay are not mixed with gambles. */
static size_t choose_moves(kmcl_job *job, const kmcl_survey *survey, size_t clusters,
                           const kmcl_relocation *how, move *moves)
{
    ranked *spare = kmcl_host_array(job, clusters, sizeof *spare);
    ranked *needy = kmcl_host_array(job, clusters, sizeof *needy);
    bool *used = kmcl_host_array(job, clusters, sizeof *used);
    if (!kmcl_ok(job))
        return 0;
    for (size_t i = 0; i < clusters; i++) {
        spare[i] = (ranked){survey->mergers[i].cost / discount(how, 2 * i), i};
        needy[i] = (ranked){-survey->gains[i] * discount(how, 2 * i + 1), i};
    }
    qsort(spare, clusters, sizeof *spare, by_score);
    qsort(needy, clusters, sizeof *needy, by_score);

    size_t count = 0;
    double least_promise = 1;
    for (size_t i = 0, next = 0; i < clusters && count < how->most_moves; i++) {
        const size_t split = needy[i].cluster;
        if (used[split] || survey->gains[split] == 0)
            continue;
        used[split] = true;
        while (next < clusters &&
               (used[spare[next].cluster] ||
                (count > 0 && used[survey->mergers[spare[next].cluster].partner])))
            next++;
        if (next == clusters)
            break;
        const kmcl_merger merger = survey->mergers[spare[next].cluster];
        if (count == 0 && merger.cost > survey->gains[split])
            least_promise = how->least_promise;
        if (count >= how->bold_moves && least_promise * merger.cost > survey->gains[split])
            break;
        moves[count++] = (move){spare[next].cluster, merger.partner, split};
        used[spare[next].cluster] = used[merger.partner] = true;
    }
    return count;
}

/* A cluster that is split by its own centroid has it pulled off centre. */
static size_t choose_nudges(const kmcl_survey *survey, size_t clusters, uint64_t key, move *moves)
{
    const size_t first = kmcl_random(key, 0) % clusters;
    const size_t pair[] = {first, survey->mergers[first].partner};
    size_t count = 0;
    for (size_t i = 0; i < KMCL_COUNT(pair); i++)
        if (survey->gains[pair[i]] > 0)
            moves[count++] = (move){pair[i], pair[i], pair[i]};
    return count;
}

/* The point this share of the way from one row to another. */
static void mix(const kmcl_rows *shape, const void *from, const void *to, double share,
                void *mixture)
{
    for (size_t j = 0; j < shape->features; j++) {
        const double a = kmcl_real_at(from, shape->precision, j);
        const double b = kmcl_real_at(to, shape->precision, j);
        const double value = (1 - share) * a + share * b;
        /* Rounding must not carry it past them, and so perhaps to infinity. */
        const double low = a < b ? a : b, high = a < b ? b : a;
        kmcl_set_real(mixture, shape->precision, j,
                      value < low    ? low
                      : value > high ? high
                                     : value);
    }
}

size_t kmcl_relocate(kmcl_job *job, const kmcl_sums *shape, const kmcl_outcome *outcome,
                     const kmcl_survey *survey, kmcl_relocation how, cl_mem start)
{
    const kmcl_rows *rows = shape->rows;
    const size_t bytes = kmcl_row_bytes(rows);
    const kmcl_holding *mark = kmcl_job_mark(job);
    move *moves = kmcl_host_array(job, kmcl_max(how.most_moves, 2), sizeof *moves);
    const size_t count = how.nudges ? choose_nudges(survey, shape->clusters, how.key, moves)
                                    : choose_moves(job, survey, shape->clusters, &how, moves);
    uint64_t *indices = kmcl_host_array(job, count, sizeof *indices);
    char *drawn = kmcl_host_array(job, count, bytes);
    char *centroids = kmcl_host_array(job, shape->clusters, bytes);
    if (kmcl_ok(job) && count > 0) {
        const char *old = outcome->centroids;
        memcpy(centroids, old, shape->clusters * bytes);
        for (size_t i = 0; i < count; i++)
            indices[i] = survey->probes[moves[i].split];
        kmcl_gather_to_host(job, rows, indices, count, drawn);
        for (size_t i = 0; i < count; i++) {
            const move m = moves[i];
            const double mass = outcome->masses[m.freed];
            if (how.merges && mass > 0)
                mix(rows, old + m.partner * bytes, old + m.freed * bytes,
                    mass / (mass + outcome->masses[m.partner]), centroids + m.partner * bytes);
            mix(rows, old + m.split * bytes, drawn + i * bytes, how.reach,
                centroids + m.freed * bytes);
        }
        kmcl_write(job, start, centroids, shape->clusters * bytes);
    }
    kmcl_job_free_since(job, mark);
    return kmcl_ok(job) ? count : 0;
}

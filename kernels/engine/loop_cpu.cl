/* Several iterations in one launch on a CPU, whose threads would otherwise sleep and wake between
 * the steps. The strategy is part_private, and a labeling method is included before. */
#include "common/crew.cl"
#include "engine/divide.cl"
#include "labeling/sieve_plan.cl"
#include "primitives/reduce.cl"

/* loop_plan on the host. */
typedef struct {
    double shift_scale;
    uint iterations;
    uint divides;    /* or else it only labels */
    uint were_means; /* the first centroids are the means that the last division left */
    uint patience;
    uint early_patience; /* before the rows, which the awaited member would be left with */
    uint drift_parts, arranging_parts, row_parts, cluster_parts;
} loop_plan;

/* Fills the records from `slot` on, and counts them in `moved` of the one before: it ends early if
 * the system holds a thread up. The first iteration reads `centroids` and writes `means`, and
 * the next the other way round. */
KERNEL iterate(METHOD_PARAMETERS, global real *means, loop_plan loop,
               global crew_counter *crew_counters, SIEVE_PARAMETERS, SINK_PARAMETERS)
{
    crew all = {crew_counters, ITEM, ITEMS, loop.early_patience};
    const method how = METHOD_OF_PARAMETERS;
    sink out = {labels, weights, format, TABLE_OF_PARAMETERS, 0};
    table_open(&out.counters);
    FOR_PARTS (part, 1, &all)
        for (uint i = 0; i <= loop.iterations; i++)
            records[slot - 1 + i] = (record){i == 0, i == 0 ? ULONG_MAX : 0, 0};

    for (uint i = 0; i < loop.iterations && !all.left && may_run(records, slot + i); i++) {
        if (i > 0 && !is_whole(&all))
            break;
        global const real *now = i % 2 ? means : centroids;
        global record *report = records + slot + i;
#if SIEVES
        FOR_PARTS (part, loop.drift_parts, &all)
            note_drifts(now, clusters, share_of_part(part, all.parts, clusters), last_centroids,
                        drifts, plan);
        FOR_PARTS (part, 1, &all)
            choose_sifting(known, bounds, count, drifts, clusters, price, plan, order);
#endif
#ifdef ARRANGES
        FOR_PARTS (part, loop.arranging_parts, &all)
            arrange(&how, now, part, loop.arranging_parts);
#endif
        all.patience = loop.patience;
        FOR_PARTS (part, loop.row_parts, &all) {
            out.moved = 0;
            label_share(&how, now, SIEVE_OF_PARAMETERS, count,
                        share_of_part(part, all.parts, DIVIDE_UP(count, TILE_ROWS)), &out);
            atom_add(&report->moved, out.moved);
        }
        FOR_PARTS (part, loop.cluster_parts, &all) {
            const share mine = share_of_part(part, all.parts, clusters);
            reduce_share(scratch, all.members - 1, tile_bounds.stride, clusters, mine,
                         format.mass_limbs, format.visits_start, format.sums_start,
                         format.sum_limbs * SUM_PITCH, totals);
            const division result = divide_clusters(totals, format, loop.divides ? clusters : 0,
                                                    mine, now, loop.were_means || i > 0,
                                                    i % 2 ? centroids : means, loop.shift_scale);
            if (part == 0)
                records[slot - 1].moved = i + 1;
            atom_add(&report->shift, result.shift);
            atom_add(&report->empty, result.empty);
        }
        all.patience = loop.early_patience;
    }
}

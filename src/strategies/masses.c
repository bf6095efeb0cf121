/* The mass update alone, on a caller's labels. */
#include "primitives/convert.h"
#include "primitives/extrema.h"
#include "primitives/span.h"
#include "strategies/updater.h"

#include <float.h>
#include <inttypes.h>

constexpr int LABELS_AT_ONCE = 16;
constexpr int OPERATIONS_PER_LABEL = 4;
/* Few, since each group clears and reduces a table. Tuned on an H200. */
constexpr int GPU_ITEMS_PER_UNIT = 1024;

static void check_arguments(kmcl_job *job, kmcl_span labels, const kmcl_span *weights,
                            kmcl_span masses, const kmcl_span *first_bad)
{
    kmcl_check_input(job, "labels", labels, KMCL_INTEGERS);
    kmcl_check_output(job, "masses", masses, weights ? 1 << KMCL_FLOAT64 : KMCL_WIDE_INTEGERS,
                      masses.count);
    if (masses.count > KMCL_MAX_CLUSTERS)
        KMCL_JOB_FAIL(job, KMCL_ERROR_INPUT, "`masses` has %zu elements, but the limit is %d",
                      masses.count, KMCL_MAX_CLUSTERS);
    if (weights) {
        kmcl_check_input(job, "weights", *weights, KMCL_FLOATS);
        if (weights->count != labels.count)
            KMCL_JOB_FAIL(job, KMCL_ERROR_INPUT, "`weights` has %zu elements, but `labels` has %zu",
                          weights->count, labels.count);
    } else if (kmcl_ok(job) && labels.count > kmcl_largest_of(masses.type)) {
        KMCL_JOB_FAIL(job, KMCL_ERROR_INPUT, "%zu labels need masses of 64 bits", labels.count);
    }
    kmcl_check_first_bad(job, first_bad,
                         (kmcl_span[]){labels, weights ? *weights : labels, masses});
}

static kmcl_range whole_range_of(kmcl_type type)
{
    return type == KMCL_FLOAT32
               ? (kmcl_range){.top = FLT_MAX_EXP, .bottom = FLT_MIN_EXP - FLT_MANT_DIG}
               : (kmcl_range){.top = DBL_MAX_EXP, .bottom = DBL_MIN_EXP - DBL_MANT_DIG};
}

/* Only a call that waits anyway can learn how narrow the counters may be. */
static kmcl_range attach_weights(kmcl_job *job, kmcl_rows *rows, kmcl_span weights, bool waits)
{
    rows->weights = rows->values = kmcl_per_row_array(job, rows, kmcl_row_bytes(rows));
    kmcl_convert_buffer(job, weights.buffer, weights.offset,
                        kmcl_row_major(weights.type, weights.count, 1), nullptr, rows, 0);
    if (!waits)
        return whole_range_of(weights.type);
    const kmcl_range range = kmcl_find_range(job, rows);
    if (!range.finite || range.negative) {
        const kmcl_cell cell = kmcl_find_first_invalid(job, rows, true);
        KMCL_JOB_FAIL(job, KMCL_ERROR_INPUT, "weights[%zu] is negative or not finite", cell.row);
    }
    return range;
}

static void count_labels(kmcl_job *job, const kmcl_sums *sums, kmcl_span labels, size_t clusters,
                         const kmcl_update_settings *settings, kmcl_span first_bad)
{
    const kmcl_context *context = job->context;
    const kmcl_rows *rows = sums->rows;
    const size_t items =
        kmcl_items_for(context, kmcl_divide_up(kmcl_rows_in(rows, 0), LABELS_AT_ONCE),
                       LABELS_AT_ONCE * OPERATIONS_PER_LABEL);
    const kmcl_row_walk walk = {
        .team = 1,
        .vector_length = LABELS_AT_ONCE,
        .items = kmcl_min(items, context->device.info.compute_units * (size_t)GPU_ITEMS_PER_UNIT)};
    kmcl_check_update_settings(job, "mass_update", settings);
    if (!kmcl_ok(job))
        return;
    kmcl_updater updater = kmcl_updater_plan(job, sums, KMCL_UPDATE_FIRST_MASSES, settings, walk);
    kmcl_recipe recipe = kmcl_updater_recipe(&updater);
    kmcl_recipe_define_element(&recipe, kmcl_unsigned_type(kmcl_type_size(labels.type)));
    const size_t valid = kmcl_indices_below(labels.type, clusters);
    kmcl_recipe_define(&recipe, "ALL_VALID",
                       valid > kmcl_largest_of(kmcl_unsigned_type(kmcl_type_size(labels.type))));
    const kmcl_kernel *kernel = kmcl_kernel_of(job, recipe, "strategies/count.cl", "count_labels");
    kmcl_sums_clear(job, sums);
    for (size_t cell = 0; kmcl_ok(job) && cell < updater.cells; cell += updater.tables.tile_cells) {
        for (size_t chunk = 0; chunk < rows->chunks; chunk++) {
            const size_t first_row = chunk * rows->chunk_rows;
            kmcl_launch_on_tile(job, &updater, kernel, chunk, cell,
                                KMCL_ARGUMENTS(KMCL_MEM(labels.buffer),
                                               KMCL_ULONG(kmcl_first_of(labels) + first_row),
                                               KMCL_UINT(kmcl_rows_in(rows, chunk)),
                                               KMCL_UINT(valid), KMCL_ULONG(first_row),
                                               KMCL_SPAN(first_bad)));
        }
        kmcl_combine_tile(job, &updater, cell);
    }
}

static void store_counts(kmcl_job *job, const kmcl_sums *sums, kmcl_span masses)
{
    kmcl_recipe recipe = {};
    kmcl_recipe_define_element(&recipe, kmcl_unsigned_type(kmcl_type_size(masses.type)));
    kmcl_launch(job, kmcl_kernel_of(job, recipe, "primitives/store_counts.cl", "store_counts"),
                kmcl_items_for(job->context, masses.count, 1),
                KMCL_ARGUMENTS(KMCL_MEM(sums->totals), KMCL_UINT(masses.count), KMCL_SPAN(masses)));
}

static void store_weights(kmcl_job *job, const kmcl_sums *sums, kmcl_span masses)
{
    const kmcl_sum_format *format = &sums->format;
    kmcl_recipe recipe = {};
    kmcl_recipe_define_element(&recipe, KMCL_FLOAT64);
    kmcl_launch(job, kmcl_kernel_of(job, recipe, "primitives/store_counts.cl", "store_weights"),
                kmcl_items_for(job->context, masses.count, 16 * (size_t)format->mass_limbs),
                KMCL_ARGUMENTS(KMCL_MEM(sums->totals), KMCL_UINT(masses.count), KMCL_SPAN(masses),
                               KMCL_INT(format->mass_limbs), KMCL_INT(format->bits),
                               KMCL_INT(format->mass_base)));
}

static void update_masses(kmcl_job *job, kmcl_span labels, const kmcl_span *weights,
                          kmcl_span masses, const kmcl_update_settings *settings,
                          kmcl_span first_bad, bool waits)
{
    const bool weighted = weights && labels.count > 0;
    kmcl_rows rows =
        kmcl_rows_shaped(job->context, weighted ? weights->type : KMCL_FLOAT32, labels.count, 1);
    const kmcl_range range =
        weighted ? attach_weights(job, &rows, *weights, waits) : (kmcl_range){};
    const kmcl_sums sums = kmcl_sums_create(job, &rows, kmcl_max(masses.count, 1), nullptr, range);
    kmcl_store(job, first_bad.buffer, first_bad.offset, &(cl_ulong){labels.count},
               sizeof(cl_ulong));
    count_labels(job, &sums, labels, masses.count, settings, first_bad);
    /* With no labels, zero counts are zero weights too. */
    if (masses.count > 0)
        (weighted ? store_weights : store_counts)(job, &sums, masses);
}

kmcl_status kmcl_enqueue_mass_update(kmcl_context *context, kmcl_span labels,
                                     const kmcl_span *weights, kmcl_span masses,
                                     const kmcl_options *options, const kmcl_span *first_bad,
                                     const kmcl_events *events)
{
    kmcl_job job = kmcl_call_start(context);
    check_arguments(&job, labels, weights, masses, first_bad);
    if (kmcl_job_follow(&job, events)) {
        const kmcl_settings settings = kmcl_settings_of(options, &context->device.info);
        const kmcl_span position = kmcl_position_or_own(&job, first_bad);
        update_masses(&job, labels, weights, masses, &settings.mass_update, position, !first_bad);
        const uint64_t bad = first_bad ? labels.count : kmcl_read_position(&job, position);
        if (bad < labels.count)
            KMCL_JOB_FAIL(&job, KMCL_ERROR_INPUT,
                          "labels[%" PRIu64 "] is out of range: `masses` has %zu elements", bad,
                          masses.count);
    }
    return kmcl_job_leave(&job, events);
}

/* The mass update against plain C. */
#include "arrays.h"

#include <math.h>
#include <stdlib.h>

typedef struct labelled {
    array labels;
    size_t *clusters; /* the same labels */
} labelled;

/* Half of them are in cluster 1. */
static labelled random_labels(rig on, kmcl_type type, size_t count, size_t clusters)
{
    const labelled rows = {array_of(on, type, count), scoped_array(count + 1, sizeof(size_t))};
    uint64_t seed = count;
    for (size_t i = 0; i < count; i++) {
        rows.clusters[i] = random_below(&seed, 2) ? random_below(&seed, clusters) : 1;
        set_bits(rows.labels, i, rows.clusters[i]);
    }
    upload(rows.labels);
    return rows;
}

/* Labels of `masses.span.count` or more count for nothing. */
static void assert_counted(labelled rows, array masses)
{
    const array found = downloaded(masses);
    size_t *expected = scoped_array(masses.span.count + 1, sizeof *expected);
    for (size_t i = 0; i < rows.labels.span.count; i++)
        if (rows.clusters[i] < masses.span.count)
            expected[rows.clusters[i]]++;
    for (size_t cluster = 0; cluster < masses.span.count; cluster++)
        if (number_at(found, cluster) != expected[cluster])
            FAIL("cluster %zu has %.0Lf of %zu labels, not %zu", cluster, number_at(found, cluster),
                 rows.labels.span.count, expected[cluster]);
}

static void count(rig on, labelled rows, kmcl_type type, size_t clusters, const char *settings)
{
    const array masses = array_of(on, type, clusters);
    assert_ok(kmcl_enqueue_mass_update(masses.place->context, rows.labels.span, nullptr,
                                       masses.span, options_of(settings), nullptr, nullptr));
    assert_counted(rows, masses);
}

static void every_strategy_and_label_width(rig on)
{
    static const kmcl_type types[] = {KMCL_INT64, KMCL_UINT16, KMCL_UINT8, KMCL_INT32};
    FOR_COUNTS (rows, counts_up_to(on, 200001))
        for (size_t i = 0; i < COUNT(types); i++)
            count(on, random_labels(on, types[i], *rows, 200), i % 2 ? KMCL_UINT32 : KMCL_INT64,
                  200, scoped_text("strategy=%s", kmcl_strategy_at(i)->name));
}

static kmcl_table_plan plan_one_table(const kmcl_update_shape *update)
{
    return (kmcl_table_plan){.groups = update->groups, .tile_cells = update->cells};
}

static void an_own_strategy(rig on)
{
    static const kmcl_strategy own = {
        {"own", nullptr},
        "void table_open(table *t) { t->totals += t->first; }\n"
        "void table_add(const table *t, uint cell, long n) { atom_add(t->totals + cell, n); }\n"
        "void table_close(const table *t) {}",
        plan_one_table};
    assert_ok(kmcl_strategy_register(&own));
    count(on, random_labels(on, KMCL_UINT8, 5001, 200), KMCL_UINT32, 200, "strategy=own");
}

static void tiles_chunks_and_odd_launches(rig on)
{
    on.max_buffer = 65536;
    const size_t clusters =
        runs_gpu_kernels(on) && !getenv("KMEANS_CL_TEST_MOST_ITEMS") ? 600000 : 20000;
    count(on, random_labels(on, KMCL_UINT32, 5001, clusters), KMCL_UINT32, clusters,
          "strategy=part_local mass_update.local_size=7 mass_update.global_size=21 "
          "mass_update.vector_length=2");
}

static void bad_labels_count_for_nothing(rig on)
{
    FOR_COUNTS (rows_count, counts_up_to(on, 200001)) {
        if (*rows_count < 3)
            continue;
        /* As an unsigned byte, -100 would be among the clusters. */
        const labelled rows = random_labels(on, KMCL_INT8, *rows_count, 100);
        const size_t bad = *rows_count / 2;
        set_bits(rows.labels, bad, (uint64_t)-100);
        set_bits(rows.labels, *rows_count - 1, (uint64_t)-1);
        rows.clusters[bad] = rows.clusters[*rows_count - 1] = SIZE_MAX;
        upload(rows.labels);
        const array masses = array_of(on, KMCL_UINT32, 200);
        const array first_bad = array_of(on, KMCL_UINT64, 1);
        const kmcl_options *options = options_of("strategy=part_local");
        assert_ok(kmcl_enqueue_mass_update(masses.place->context, rows.labels.span, nullptr,
                                           masses.span, options, &first_bad.span, nullptr));
        assert_true(result_of(first_bad) == bad);
        assert_counted(rows, masses);
        assert_refused(kmcl_enqueue_mass_update(masses.place->context, rows.labels.span, nullptr,
                                                masses.span, options, nullptr, nullptr),
                       KMCL_ERROR_INPUT, scoped_text("labels[%zu] is out of range", bad));
    }
}

/* A GPU tests small labels a word at a time, in one way up to half their range and in another past
 * it. */
static void the_least_bad_label_is_found(rig on)
{
    static const size_t limits[] = {3, 128, 129, 255};
    for (size_t i = 0; i < COUNT(limits); i++) {
        const labelled rows = random_labels(on, KMCL_UINT8, 40001, limits[i]);
        set_bits(rows.labels, 1000 + i, limits[i]);
        upload(rows.labels);
        const array masses = array_of(on, KMCL_UINT32, limits[i]);
        assert_refused(kmcl_enqueue_mass_update(masses.place->context, rows.labels.span, nullptr,
                                                masses.span, options_of("strategy=global_atomic"),
                                                nullptr, nullptr),
                       KMCL_ERROR_INPUT, scoped_text("labels[%zu] is out of range", 1000 + i));
    }
}

static void assert_masses(array masses, const long double *expected)
{
    const array found = downloaded(masses);
    for (size_t cluster = 0; cluster < masses.span.count; cluster++)
        assert_true(number_at(found, cluster) == (double)expected[cluster]);
}

/* The call has to return while its wait list is still open. Returns the first bad position. */
static size_t weigh_without_waiting(rig on, labelled rows, array weights, array masses)
{
    const array first_bad = array_of(on, KMCL_UINT64, 1);
    cl_event gate = clCreateUserEvent(masses.place->opencl, nullptr);
    assert_ok(kmcl_enqueue_mass_update(masses.place->context, rows.labels.span, &weights.span,
                                       masses.span, nullptr, &first_bad.span,
                                       &(kmcl_events){1, &gate, nullptr}));
    clSetUserEventStatus(gate, CL_COMPLETE);
    const size_t position = (size_t)result_of(first_bad);
    clReleaseEvent(gate);
    return position;
}

/* The least weight of all breaks a tie between the two doubles next to the greatest ones. */
static void weights_span_their_type(rig on)
{
    const bool single = on.type == KMCL_FLOAT32;
    const long double least = single ? 0x1p-149L : 0x1p-1074L;
    const long double large = single ? 0x1p127L : 0x1p1023L;
    const long double half_step = large * 0x1p-53L;
    const long double values[] = {large, half_step, large, half_step, least, least, least, -0.0};
    const size_t clusters[] = {0, 0, 1, 1, 1, 2, 2, 3};
    const labelled rows = {array_of(on, KMCL_INT32, COUNT(values)), nullptr};
    const array weights = array_of(on, on.type, COUNT(values));
    const array masses = array_of(on, KMCL_FLOAT64, 5);
    for (size_t i = 0; i < COUNT(values); i++) {
        set_number(rows.labels, i, clusters[i]);
        set_number(weights, i, values[i]);
    }
    upload(rows.labels);
    upload(weights);
    assert_int_equal(weigh_without_waiting(on, rows, weights, masses), COUNT(values));
    assert_masses(masses, (long double[]){large, large + 2 * half_step, 2 * least, 0, 0});
}

/* Multiples of 2^-30 below 2^14: a long double sums them exactly, and a double would not. */
static void weights_are_summed_exactly(rig on)
{
    constexpr int CLUSTERS = 5;
    FOR_COUNTS (count, counts_up_to(on, 200001)) {
        const labelled rows = random_labels(on, KMCL_INT32, *count, CLUSTERS);
        const array weights = array_of(on, on.type, *count);
        const array masses = array_of(on, KMCL_FLOAT64, CLUSTERS);
        long double expected[CLUSTERS] = {};
        uint64_t seed = 1;
        for (size_t i = 0; i < *count; i++) {
            const size_t steps = random_below(&seed, (size_t)2 << random_below(&seed, 44));
            set_number(weights, i, ldexpl(steps, -30));
            expected[rows.clusters[i]] += number_at(weights, i);
        }
        upload(weights);
        kmcl_context *context = masses.place->context;
        assert_ok(kmcl_enqueue_mass_update(context, rows.labels.span, &weights.span, masses.span,
                                           nullptr, nullptr, nullptr));
        assert_masses(masses, expected);
        if (*count == 0)
            continue;
        expected[rows.clusters[*count / 2]] -= number_at(weights, *count / 2);
        set_number(weights, *count / 2, *count % 2 ? -1 : NAN);
        upload(weights);
        assert_int_equal(weigh_without_waiting(on, rows, weights, masses), *count / 2);
        assert_masses(masses, expected);
        assert_refused(kmcl_enqueue_mass_update(context, rows.labels.span, &weights.span,
                                                masses.span, nullptr, nullptr, nullptr),
                       KMCL_ERROR_INPUT, scoped_text("weights[%zu]", *count / 2));
    }
}

const test mass_tests[] = {
    TEST(every_strategy_and_label_width, EACH_FAMILY),
    TEST(an_own_strategy, ONCE),
    TEST(tiles_chunks_and_odd_launches, EACH_FAMILY),
    TEST(bad_labels_count_for_nothing, EACH_FAMILY),
    TEST(the_least_bad_label_is_found, EACH_FAMILY),
    TEST(weights_are_summed_exactly, EACH_FAMILY | IN_FLOAT64),
    TEST(weights_span_their_type, EACH_FAMILY | IN_FLOAT64),
    {},
};

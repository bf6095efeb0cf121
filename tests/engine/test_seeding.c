/* k-means++, kmeans|| and random rows. A start is not visible, so tests read it from one iteration.
 */
#include "groups.h"

#include <math.h>

static const char *const inits[] = {"kmeans++", "random", "kmeans||"};

static void same_bytes_everywhere(rig on)
{
    const sample_kind kinds[] = {SAMPLE_BLOBS, SAMPLE_HEAVY_TAILS, SAMPLE_GRID, SAMPLE_ROW_SCALES};
    const rig native = {.type = on.type};
    for (size_t i = 0; i < COUNT(kinds) * COUNT(inits); i++) {
        const bool weighted = i % 4 == 0;
        const shape size = {6007, weighted ? NARROW : WIDE, 0};
        problem task = {.data = sample_problem(kinds[i / COUNT(inits)], on.type, size, i).data};
        if (weighted)
            task.weights = sample_weights((weight_kind)(i / 4), on.type, size.rows, i);
        const char *settings =
            scoped_text("clusters=24 max_iter=2 seed=%zu init=%s", i, inits[i % COUNT(inits)]);
        const outcome expected = fit(native, task, settings);

        on.max_buffer = 50001;
        assert_same(expected, fit(on, task, settings));
        on.max_buffer = 0;
        for (const char *const *method = labeling_methods(WIDE); !weighted && *method; method++)
            assert_same(expected,
                        fit(on, task, scoped_text("%s labeling.method=%s", settings, *method)));
    }
}

/* Naming `sketch` screens the rows, however few they are. */
static void screening_short_rows_changes_nothing(rig on)
{
    for (sample_kind kind = 0; kind < SAMPLE_KINDS; kind++) {
        problem task = {.data = sample_problem(kind, on.type, (shape){1009, NARROW, 0}, kind).data};
        if (kind % 2)
            task.weights = sample_weights(WEIGHTS_WIDE, on.type, task.data.rows, kind);
        const char *settings = "clusters=20 max_iter=1 refine=none labeling.method=";
        assert_no_fault(outcome_difference(fit(on, task, scoped_text("%sdirect", settings)),
                                           fit(on, task, scoped_text("%ssketch", settings))),
                        sample_name(kind));
    }
}

static void same_bytes_from_every_strategy(rig on)
{
    const problem task = {
        .data = sample_problem(SAMPLE_BLOBS, on.type, (shape){3001, NARROW, 0}, 1).data};
    const outcome expected = fit(on, task, "n_init=2");
    for (size_t i = 0; kmcl_strategy_at(i / 2); i++)
        assert_same(expected, fit(on, task,
                                  scoped_text("n_init=2 labeling.method=direct strategy=%s "
                                              "pipeline=%s",
                                              kmcl_strategy_at(i / 2)->name,
                                              i % 2 ? "auto" : "three_stage")));
}

static matrix counting(kmcl_type type, size_t rows)
{
    const matrix values = matrix_zeros(type, rows, 1);
    for (size_t row = 0; row < rows; row++)
        matrix_set(values, row, 0, (double)row);
    return values;
}

/* With a cluster for each row, cluster 0 is the first row drawn. */
static void first_draw_follows_the_weights(rig on)
{
    const int draws = 600;
    const matrix weight_sets[] = {{}, COLUMN(on.type, 0.5, 8, 1.5, 2)};
    for (size_t i = 0; i < COUNT(inits) * COUNT(weight_sets); i++) {
        const problem task = {.data = counting(on.type, 4),
                              .weights = weight_sets[i / COUNT(inits)]};
        double counts[4] = {};
        for (int seed = 0; seed < draws; seed++) {
            const outcome found = fit(on, task,
                                      scoped_text("clusters=4 max_iter=1 init=%s seed=%d",
                                                  inits[i % COUNT(inits)], seed));
            assert_near(found.inertia, 0, 0);
            counts[(size_t)matrix_at(found.centroids, 0, 0)]++;
        }
        for (size_t row = 0; row < 4; row++) {
            const double expected = draws * weight_of(task, row) / (task.weights.values ? 12 : 4);
            assert_near(counts[row], expected, 4 / sqrt(expected));
        }
    }
}

constexpr int FEW_ROWS = 5;
constexpr int FEW_TRIALS = 3; /* 2 + ln 5 */

/* `chosen` has a bit for each row that is a centroid. */
static double potential_of_row(problem task, size_t row, unsigned chosen)
{
    double least = INFINITY;
    for (size_t other = 0; other < FEW_ROWS; other++)
        if (chosen >> other & 1)
            least = fmin(least, reference_distance(task.data, row, task.data, other).value);
    return weight_of(task, row) * (chosen ? least : 1);
}

static double total_potential(problem task, unsigned chosen)
{
    double total = 0;
    for (size_t row = 0; row < FEW_ROWS; row++)
        total += potential_of_row(task, row, chosen);
    return total;
}

/* That the best of the trials is this row: none is better, and not all are worse. */
static double chance_of_row(problem task, size_t row, unsigned chosen)
{
    const double own = potential_of_row(task, row, chosen) / total_potential(task, chosen);
    double worse = 0;
    for (size_t other = 0; other < FEW_ROWS; other++)
        if (total_potential(task, chosen | 1U << other) > total_potential(task, chosen | 1U << row))
            worse += potential_of_row(task, other, chosen) / total_potential(task, chosen);
    return chosen ? pow(own + worse, FEW_TRIALS) - pow(worse, FEW_TRIALS) : own;
}

/* The third centroid mostly comes from a pool that was drawn before the second was known. */
static void later_draws_follow_greedy_kmeans_plus_plus(rig on)
{
    const int draws = 2000;
    const problem task = {.data = COLUMN(on.type, 0, 1, 2, 3, 4),
                          .weights = COLUMN(on.type, 1.1, 0.7, 2.3, 0.53, 1.71)};
    double chances[FEW_ROWS] = {}, counts[FEW_ROWS] = {};
    for (size_t i = 0; i < (size_t)FEW_ROWS * FEW_ROWS * FEW_ROWS; i++) {
        const size_t first = i % FEW_ROWS, second = i / FEW_ROWS % FEW_ROWS,
                     third = i / FEW_ROWS / FEW_ROWS;
        chances[third] += chance_of_row(task, first, 0) * chance_of_row(task, second, 1U << first) *
                          chance_of_row(task, third, 1U << first | 1U << second);
    }
    for (int seed = 0; seed < draws; seed++) {
        const outcome found = fit(on, task, scoped_text("clusters=5 max_iter=1 seed=%d", seed));
        counts[(size_t)matrix_at(found.centroids, 2, 0)]++;
    }
    for (size_t row = 0; row < FEW_ROWS; row++)
        assert_near(counts[row], draws * chances[row], 4 / sqrt(draws * chances[row]));
}

/* One group holds nearly all rows, so random rows would miss most of the others. */
static void small_groups_are_found(rig on)
{
    const size_t groups = 16;
    const double units[] = {1, 1e25, 1e-30};
    uint64_t noise = 1;
    for (size_t seed = 0; seed < 12; seed++) {
        const problem task = {.data = matrix_zeros(on.type, 20000, 1)};
        for (size_t row = 0; row < task.data.rows; row++) {
            const size_t group = row % 1250 < 2 ? row / 1250 : 0;
            matrix_set(task.data, row, 0,
                       units[seed % COUNT(units)] * (1e4 * (double)group + random_normal(&noise)));
        }
        const outcome found = fit(on, task,
                                  scoped_text("clusters=16 max_iter=1 seed=%zu init=%s", seed,
                                              seed % 2 ? "kmeans||" : "kmeans++"));
        for (size_t group = 1; group < groups; group++)
            assert_near(found.masses[found.labels[group * 1250]], 2, 0);
    }
}

static void seeds_differ_and_repeat(rig on)
{
    const problem task = {.data = counting(on.type, 5000)};
    for (size_t i = 0; i < COUNT(inits); i++) {
        const char *settings = scoped_text("max_iter=1 init=%s", inits[i]);
        const outcome first = fit(on, task, settings);
        assert_same(first, fit(on, task, scoped_text("%s seed=0", settings)));
        assert_non_null(
            outcome_difference(first, fit(on, task, scoped_text("%s seed=1", settings))));
        assert_non_null(
            outcome_difference(first, fit(on, task, scoped_text("%s seed=4294967296", settings))));
    }
}

static void fewer_weighted_rows_than_clusters(rig on)
{
    const problem task = {.data = counting(on.type, 6),
                          .weights = COLUMN(on.type, 0, 1e-30, 0, 0, 1e30, 0)};
    for (size_t i = 0; i < COUNT(inits); i++) {
        const outcome found = fit(on, task, scoped_text("clusters=4 init=%s", inits[i]));
        assert_near(found.inertia, 0, 0);
        assert_int_equal(found.clusters_in_use, 2);
    }
}

const test seeding_tests[] = {
    TEST(same_bytes_everywhere, EACH_OF_BOTH),
    TEST(screening_short_rows_changes_nothing, EACH_PRECISION),
    TEST(same_bytes_from_every_strategy, ONCE),
    TEST(first_draw_follows_the_weights, ONCE),
    TEST(later_draws_follow_greedy_kmeans_plus_plus, ONCE),
    TEST(small_groups_are_found, EACH_PRECISION),
    TEST(seeds_differ_and_repeat, ONCE),
    TEST(fewer_weighted_rows_than_clusters, EACH_PRECISION),
    {},
};

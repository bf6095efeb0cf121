/* `metric: cosine`, `algorithm: minibatch`, kmcl_partial_fit() and `max_cluster_size`. */
#include "groups.h"
#include "reference_variants.h"

#include <math.h>

constexpr int ROWS = 700;
constexpr int CLUSTERS = 7;
constexpr int TIGHT_CAP = ROWS / CLUSTERS;
constexpr int LOOSE_CAP = 120;

static problem sample(rig on, sample_kind kind, size_t features)
{
    return sample_problem(kind, on.type, (shape){ROWS, features, CLUSTERS}, 3);
}

static problem weighted(problem task)
{
    task.weights = sample_weights(WEIGHTS_COUNTS, task.data.type, task.data.rows, 4);
    return task;
}

static rig in_chunks(rig on)
{
    on.max_buffer = 4096;
    return on;
}

/* Narrow rows from their first two features. */
static matrix plane(rig on, const double (*points)[2], size_t count)
{
    const matrix made = matrix_zeros(on.type, count, NARROW);
    for (size_t i = 0; i < 2 * count; i++)
        matrix_set(made, i / 2, i % 2, points[i / 2][i % 2]);
    return made;
}

#define PLANE(on, ...)                                                                             \
    plane(on, (const double[][2]){__VA_ARGS__}, COUNT(((const double[][2]){__VA_ARGS__})))

static const char *settings_of(variant kind)
{
    return scoped_text(
        "seed=%zu metric=%s %s %s", (size_t)kind.seed, kind.cosine ? "cosine" : "euclidean",
        kind.max_cluster_size ? scoped_text("max_cluster_size=%zu", kind.max_cluster_size) : "",
        kind.batches ? scoped_text("algorithm=minibatch batch_size=%zu batches=%zu",
                                   kind.batch_size, kind.batches)
                     : "");
}

static outcome fit_as_variant(rig on, problem task, variant kind, size_t max_iter, const char *more)
{
    const char *settings =
        scoped_text("tol=0 max_iter=%zu %s %s", max_iter, settings_of(kind), more);
    const outcome found = fit(on, task, settings);
    assert_no_fault(outcome_difference(reference_variant_fit(task, kind, max_iter), found),
                    scoped_text("%zu features%s, \"%s\"", task.data.columns,
                                task.weights.values ? ", weighted" : "", settings));
    return found;
}

static const variant kinds[] = {
    {.cosine = true},
    {.max_cluster_size = LOOSE_CAP},
    {.cosine = true, .max_cluster_size = TIGHT_CAP},
    {.batch_size = 150, .batches = 9, .seed = 5},
    {.cosine = true, .batch_size = 5, .batches = 30},
};

static void each_equals_the_reference(rig on)
{
    for (size_t i = 0; i < COUNT(kinds); i++) {
        fit_as_variant(on, sample(on, SAMPLE_BLOBS, NARROW), kinds[i], 100, "");
        fit_as_variant(on, sample(on, SAMPLE_FAR_START, NARROW), kinds[i], 3, "");
        fit_as_variant(in_chunks(on), weighted(sample(on, SAMPLE_HEAVY_TAILS, NARROW)), kinds[i],
                       30, "pipeline=three_stage");
    }
}

static void every_labeling_method_agrees(rig on)
{
    const problem task = sample(on, SAMPLE_FEW_AXES, WIDE);
    for (const char *const *method = labeling_methods(WIDE); *method; method++)
        for (size_t i = 0; i < COUNT(kinds); i++)
            fit_as_variant(on, task, kinds[i], 4, scoped_text("labeling.method=%s", *method));
}

static void extreme_values_and_ties(rig on)
{
    const sample_kind hard[] = {SAMPLE_HUGE,         SAMPLE_TINY,         SAMPLE_ROW_SCALES,
                                SAMPLE_LARGE_OFFSET, SAMPLE_FEW_DISTINCT, SAMPLE_DUPLICATE_START};
    for (size_t i = 0; i < COUNT(hard); i++)
        for (size_t v = 0; v < COUNT(kinds); v++)
            /* The reference's regrets would underflow. */
            if (hard[i] != SAMPLE_TINY || kinds[v].cosine || !kinds[v].max_cluster_size)
                fit_as_variant(on, sample(on, hard[i], NARROW), kinds[v], 12, "");
    fit_as_variant(on, sample(on, SAMPLE_GRID, NARROW), kinds[1], 12, "");
}

static double cosine_of(matrix a, size_t row, matrix b, size_t other)
{
    double dot = 0, first = 0, second = 0;
    for (size_t j = 0; j < a.columns; j++) {
        dot += matrix_at(a, row, j) * matrix_at(b, other, j);
        first += matrix_at(a, row, j) * matrix_at(a, row, j);
        second += matrix_at(b, other, j) * matrix_at(b, other, j);
    }
    return first > 0 ? dot / sqrt(first * second) : 0;
}

static void a_cosine_model_predicts_transforms_and_scores(rig on)
{
    const problem task = weighted(sample(on, SAMPLE_BLOBS, NARROW));
    for (size_t j = 0; j < NARROW; j++)
        matrix_set(task.data, 300, j, 0);
    const outcome found = fit_as_variant(on, task, kinds[0], 50, "");
    assert_int_equal(kmcl_model_metric(found.model), KMCL_METRIC_COSINE);
    assert_memory_equal(predict(on, found.model, task.data, ""), found.labels,
                        ROWS * sizeof(int32_t));
    double score = 0, expected = 0;
    assert_ok(kmcl_score(found.model, data_of(on, task.data), data_of(on, task.weights), nullptr,
                         &score));
    assert_near(score, found.inertia, 0);

    const matrix distances = matrix_zeros(on.type, ROWS, CLUSTERS);
    assert_ok(kmcl_transform(found.model, data_of(on, task.data), distances.values));
    for (size_t row = 0; row < ROWS; row++)
        for (size_t cluster = 0; cluster < CLUSTERS; cluster++) {
            const double apart = 1 - cosine_of(task.data, row, found.centroids, cluster);
            assert_true(fabs(matrix_at(distances, row, cluster) - apart) <
                        64 * epsilon_of(on.type));
            if (row != 300 && found.labels[row] == (int32_t)cluster)
                expected += weight_of(task, row) * apart;
        }
    assert_near(found.inertia, expected, 1e3 * epsilon_of(on.type));
}

static void cosine_of_nothing(rig on)
{
    const problem axes = {.data = PLANE(on, {0, 0}, {1, 0}, {0, 1})};
    for (int seed = 0; seed < 8; seed++) {
        const outcome found = fit(on, axes, scoped_text("metric=cosine clusters=2 seed=%d", seed));
        assert_int_equal(found.labels[0], 0);
        assert_int_not_equal(found.labels[1], found.labels[2]);
        assert_true(found.inertia == 0 && found.masses[0] == 1 && found.masses[1] == 1);
        assert_non_null(found.summary->note);
    }
    assert_int_equal(fit(on, axes, "metric=cosine clusters=3").clusters_in_use, 2);

    problem opposite = {.data = PLANE(on, {1, 0}, {-1, 0})};
    const outcome seeded = fit(on, opposite, "metric=cosine clusters=1");
    assert_true(seeded.converged && seeded.inertia == 2);
    assert_true(fabs(matrix_at(seeded.centroids, 0, 0)) == 1);
    opposite.start = PLANE(on, {0, 5});
    assert_true(matrix_at(fit(on, opposite, "metric=cosine").centroids, 0, 1) == 1);

    opposite.start = PLANE(on, {0, 0});
    assert_refused(try_fit(on, opposite, "metric=cosine", nullptr), KMCL_ERROR_INPUT, "the start",
                   "all zeros");
    const problem nothing = {.data = PLANE(on, {0, 0}, {0, 0})};
    assert_refused(try_fit(on, nothing, "metric=cosine clusters=1", nullptr), KMCL_ERROR_INPUT,
                   "every row is all zeros");
    assert_int_equal(predict(on, seeded.model, nothing.data, "")[1], 0);
}

static void require_room_rule(problem task, outcome found, size_t cap)
{
    size_t *sizes = scoped_array(found.centroids.rows, sizeof *sizes);
    for (size_t row = 0; row < found.rows; row++)
        assert_true(++sizes[found.labels[row]] <= cap);
    for (size_t row = 0; row < found.rows; row++) {
        const distance own =
            reference_distance(task.data, row, found.centroids, (size_t)found.labels[row]);
        for (size_t cluster = 0; cluster < found.centroids.rows; cluster++)
            if (reference_nearer(reference_distance(task.data, row, found.centroids, cluster), own))
                assert_int_equal(sizes[cluster], cap);
    }
}

static void a_label_is_the_nearest_centroid_with_room(rig on)
{
    const char *const settings[] = {"clusters=7", "clusters=7 n_init=3 init=random max_iter=2",
                                    "clusters=7..9"};
    const sample_kind samples[] = {SAMPLE_HEAVY_TAILS, SAMPLE_FEW_DISTINCT, SAMPLE_TINY};
    for (size_t i = 0; i < COUNT(settings); i++) {
        const problem task = {.data = sample(on, samples[i], NARROW).data};
        const char *all = scoped_text("max_cluster_size=%d %s", TIGHT_CAP, settings[i]);
        require_room_rule(task, fit(on, task, all), TIGHT_CAP);
        require_room_rule(task, fit(on, weighted(task), all), TIGHT_CAP);
    }
    const problem few = {.data = matrix_rows(sample(on, SAMPLE_GRID, NARROW).data, 0, 40)};
    require_room_rule(few, fit(on, few, "clusters=40 max_cluster_size=1"), 1);
}

/* Seeding, refining, several runs and a range, on top of each variant. */
static void whole_fits_are_the_same_everywhere(rig on)
{
    static const double offset[NARROW] = {1, -2, 0}, scale[NARROW] = {2, 0.5, 3};
    problem task = weighted(sample(on, SAMPLE_BLOBS, NARROW));
    task.start = (matrix){};
    task.scaling = (kmcl_scaling){offset, scale};
    const rig others[] = {in_chunks(on), {.type = on.type, .kernels = KERNELS_PORTABLE_GPU}};
    for (size_t i = 0; i < COUNT(kinds); i++) {
        const char *common = scoped_text("%s n_init=2 %s", settings_of(kinds[i]),
                                         kinds[i].batches ? "init_size=100" : "max_iter=20");
        const outcome chosen = fit(on, task, scoped_text("clusters=7..8 %s", common));
        const kmcl_summary *summary = chosen.summary;
        assert_near(summary->candidates[summary->clusters - 7].inertia, chosen.inertia, 0);
        assert_int_equal(summary->batches, kinds[i].batches);
        const char *settings = scoped_text("clusters=%zu %s", summary->clusters, common);
        for (size_t other = 0; other < COUNT(others); other++)
            assert_same(chosen, fit(others[other], task, settings));
    }
}

static kmcl_status try_partial_fit(rig on, problem task, const char *settings, double *seen,
                                   outcome *found)
{
    const kmcl_fit_extras extras = {.weights = data_of(on, task.weights),
                                    .start = model_of(task.start)};
    kmcl_result *result = nullptr;
    const kmcl_status status =
        kmcl_partial_fit(data_of(on, task.data), options_of(settings), &extras, seen, &result);
    if (result)
        *found = outcome_of(result);
    return status;
}

static void partial_fits_equal_the_reference(rig on)
{
    const problem all = weighted(sample(on, SAMPLE_BLOBS, NARROW));
    const size_t ends[] = {300, 301, 640, ROWS};
    for (int cosine = 0; cosine < 2; cosine++) {
        double seen[CLUSTERS] = {}, expected_seen[CLUSTERS] = {};
        outcome found = {.centroids = all.start};
        for (size_t i = 0, first = 0; i < COUNT(ends); first = ends[i++]) {
            const size_t count = ends[i] - first;
            const problem batch = {.data = matrix_rows(all.data, first, count),
                                   .start = found.centroids,
                                   .weights =
                                       i % 2 ? (matrix){} : matrix_rows(all.weights, first, count)};
            assert_ok(try_partial_fit(on, batch, cosine ? "metric=cosine" : "", seen, &found));
            assert_same(reference_partial_fit(batch, cosine, expected_seen), found);
            assert_memory_equal(seen, expected_seen, sizeof seen);
        }
    }
}

static void a_partial_fit_keeps_a_running_mean(rig on)
{
    double seen[1] = {99}; /* ignored without a start */
    problem batch = {.data = PLANE(on, {1, 0}, {3, 0})};
    outcome found = {.centroids = batch.data};
    assert_ok(try_partial_fit(on, batch, "clusters=1", seen, &found));
    batch = (problem){PLANE(on, {6, 4}, {10, 4}), found.centroids, {}, {}};
    assert_ok(try_partial_fit(on, batch, "", seen, &found));
    assert_true(matrix_at(found.centroids, 0, 0) == 5 && matrix_at(found.centroids, 0, 1) == 2);
    assert_true(seen[0] == 4 && found.inertia == 34);

    matrix_set(batch.data, 1, 0, NAN);
    assert_refused(try_partial_fit(on, batch, "", seen, &found), KMCL_ERROR_INPUT, "NaN at row 1");
    assert_true(seen[0] == 4);
    seen[0] = -1;
    matrix_set(batch.data, 1, 0, 0);
    assert_refused(try_partial_fit(on, batch, "", seen, &found), KMCL_ERROR_INPUT, "seen");
}

static void data_within_one_batch_gets_lloyd(rig on)
{
    const problem task = sample(on, SAMPLE_BLOBS, NARROW);
    assert_int_equal(fit_as_reference(on, task, 50, "algorithm=minibatch").summary->batches, 0);
    assert_int_equal(fit(on, task, "algorithm=minibatch batch_size=10").summary->batches, 70);
    assert_int_equal(
        fit(on, task, "algorithm=minibatch batch_size=350 max_iter=3").summary->batches, 6);
}

static void impossible_settings_are_refused(rig on)
{
    const problem task = {.data = sample(on, SAMPLE_BLOBS, NARROW).data};
    assert_same(fit(on, task, "refine=none"), fit(on, task, "refine=none max_cluster_size=none"));
    assert_refused(try_fit(on, task, "clusters=7 max_cluster_size=99", nullptr), KMCL_ERROR_INPUT,
                   "max_cluster_size is 99", "at least 100");
    assert_refused(try_fit(on, task, "clusters=2..9 max_cluster_size=99", nullptr),
                   KMCL_ERROR_INPUT, "2 clusters");
    assert_refused(try_fit(on, task, "algorithm=minibatch max_cluster_size=200", nullptr),
                   KMCL_ERROR_OPTION, "minibatch", "max_cluster_size");
    assert_refused(try_fit(on, task, "algorithm=minibatch refine=thorough", nullptr),
                   KMCL_ERROR_OPTION, "minibatch", "refine");
    assert_refused(try_fit(on, task, "batch_size=10", nullptr), KMCL_ERROR_OPTION, "batch_size",
                   "minibatch");
    double seen[8] = {};
    outcome found = {};
    assert_refused(try_partial_fit(on, task, "clusters=2..3", seen, &found), KMCL_ERROR_OPTION,
                   "partial fit", "range");
    assert_refused(try_partial_fit(on, task, "max_cluster_size=200", seen, &found),
                   KMCL_ERROR_OPTION, "partial fit", "max_cluster_size");
}

const test variant_tests[] = {
    TEST(each_equals_the_reference, EACH_FAMILY),
    TEST(each_equals_the_reference, ON_NATIVE | IN_FLOAT64),
    TEST(every_labeling_method_agrees, EACH_FAMILY),
    TEST(extreme_values_and_ties, EACH_PRECISION),
    TEST(a_cosine_model_predicts_transforms_and_scores, EACH_PRECISION),
    TEST(cosine_of_nothing, EACH_PRECISION),
    TEST(a_label_is_the_nearest_centroid_with_room, EACH_PRECISION),
    TEST(whole_fits_are_the_same_everywhere, ONCE),
    TEST(partial_fits_equal_the_reference, EACH_PRECISION),
    TEST(a_partial_fit_keeps_a_running_mean, ONCE),
    TEST(data_within_one_batch_gets_lloyd, ONCE),
    TEST(impossible_settings_are_refused, ONCE),
    {},
};

/* Random data, shapes and settings against the reference. KMEANS_CL_TEST_DRAWS sets how many, and
 * KMEANS_CL_TEST_SEED the number of the first, so that one draw can be run again alone. */
#include "groups.h"
#include "team.h"

#include <stdio.h>
#include <stdlib.h>

#define PICK(seed, choices) ((choices)[random_below(seed, COUNT(choices))])

constexpr int DRAWS_PER_ROUND = 10000;
constexpr int PLANS_PER_ROUND = 40;

static size_t number_from(const char *variable, size_t otherwise)
{
    const char *text = getenv(variable);
    return text ? strtoul(text, nullptr, 10) : otherwise;
}

/* What decides the kernels comes from `plan`. */
static shape draw_shape(uint64_t *plan, uint64_t *seed)
{
    const size_t widths[] = {1, 2, NARROW, 4, 8, 15, 16, 17, 32, WIDE, 64, 108, 257};
    const size_t row_limits[] = {40, 700, 6000};
    const size_t cluster_limits[] = {4, 40, 400};
    shape size = {.features = PICK(plan, widths)};
    size.clusters = PICK(plan, cluster_limits);
    size.clusters = 1 + random_below(seed, size.clusters);
    size.rows = PICK(seed, row_limits);
    size.rows = size.clusters + random_below(seed, size.rows);
    return size;
}

static const char *draw_update(uint64_t *seed, const char *update)
{
    const size_t local_sizes[] = {1, 3, 32, 50};
    size_t strategies = 0;
    while (kmcl_strategy_at(strategies))
        strategies++;
    const kmcl_strategy_info *strategy = kmcl_strategy_at(random_below(seed, strategies + 1));
    const char *text = scoped_text("%s.strategy=%s", update, strategy ? strategy->name : "auto");
    if (random_below(seed, 2))
        return text;
    const size_t local_size = PICK(seed, local_sizes);
    const size_t groups = 1 + random_below(seed, 9);
    return scoped_text("%s %s.local_size=%zu %s.global_size=%zu %s.vector_length=%d", text, update,
                       local_size, update, groups * local_size, update, 1 << random_below(seed, 5));
}

static const char *draw_method(uint64_t *seed, size_t features)
{
    const char *const *methods = labeling_methods(features);
    size_t method_count = 0;
    while (methods[method_count])
        method_count++;
    const char *method = methods[random_below(seed, method_count + 1)];
    return method ? method : "auto";
}

static const char *draw_settings(uint64_t *seed, size_t features)
{
    const char *method = draw_method(seed, features);
    const char *pipeline = random_below(seed, 3) ? "auto" : "three_stage";
    /* Equal seeds give both updates the same settings, which lets them fuse. */
    uint64_t mass_seed = random_below(seed, SIZE_MAX);
    uint64_t centroid_seed = mass_seed;
    if (random_below(seed, 3) == 0)
        centroid_seed++;
    return scoped_text("labeling.method=%s pipeline=%s %s %s", method, pipeline,
                       draw_update(&mass_seed, "mass_update"),
                       draw_update(&centroid_seed, "centroid_update"));
}

/* A plan's kernels take a hundred times as long to build as a draw takes, so draws share plans. */
static void run_draw(uint64_t number)
{
    const size_t max_buffers[] = {0, 0, 50001, 150001};
    uint64_t seed = number;
    uint64_t plan = ~(number / DRAWS_PER_ROUND * PLANS_PER_ROUND + number % PLANS_PER_ROUND);
    rig on = {.type = random_below(&plan, 2) ? KMCL_FLOAT32 : KMCL_FLOAT64};
    on.kernels = (kernel_set)random_below(&plan, KERNEL_SETS);
    on.max_buffer = PICK(&seed, max_buffers);
    on.arranged = (arrangement)random_below(&seed, ARRANGEMENTS);
    const sample_kind kind = (sample_kind)random_below(&seed, SAMPLE_KINDS);
    const shape size = draw_shape(&plan, &seed);
    const char *settings = draw_settings(&plan, size.features);
    printf("draw %zu: %s, float%d, kernel set %d\n", (size_t)number, sample_name(kind),
           on.type == KMCL_FLOAT32 ? 32 : 64, on.kernels);

    problem task = sample_problem(kind, on.type, size, seed);
    if (random_below(&plan, 2))
        task.weights = sample_weights((weight_kind)random_below(&seed, WEIGHT_KINDS), on.type,
                                      size.rows, number);
    const outcome found = fit_as_reference(on, task, 1 + random_below(&seed, 12), settings);
    assert_memory_equal(predict(on, found.model, task.data, settings), found.labels,
                        size.rows * sizeof(int32_t));

    task.start = (matrix){};
    const char *seeded =
        scoped_text("clusters=%zu max_iter=9 seed=%zu init=%s", size.clusters, (size_t)number,
                    random_below(&seed, 4) ? "kmeans++" : "random");
    assert_no_fault(
        outcome_difference(fit((rig){.type = on.type}, task, seeded),
                           fit(on, task, scoped_text("%s %s", seeded, settings))),
        scoped_text("%zu x %zu, \"%s %s\"", size.rows, size.features, seeded, settings));
}

/* Rows of two kinds, and perhaps a start of a third: whatever the engine learns from a sample is
 * wrong for some rows. The shapes are those of other tests, so a draw builds next to nothing. */
static void run_mixed_draw(uint64_t number)
{
    const size_t row_limits[] = {300, 3000, 30000};
    const size_t intruder_limits[] = {2, 30, 3000};
    uint64_t seed = number;
    rig on = {.type = random_below(&seed, 2) ? KMCL_FLOAT32 : KMCL_FLOAT64};
    on.kernels = random_below(&seed, 3) ? KERNELS_NATIVE : KERNELS_PORTABLE_GPU;
    on.arranged = (arrangement)(number % ARRANGEMENTS);
    shape size = {.features = random_below(&seed, 2) ? NARROW : WIDE};
    size.clusters = 1 + random_below(&seed, 100);
    size.rows = PICK(&seed, row_limits);
    size.rows = size.clusters + random_below(&seed, size.rows);

    printf("mixed draw %zu, float%d:", (size_t)number, on.type == KMCL_FLOAT32 ? 32 : 64);
    problem kinds[3];
    for (size_t i = 0; i < COUNT(kinds); i++) {
        const sample_kind kind = (sample_kind)random_below(&seed, SAMPLE_KINDS);
        kinds[i] = sample_problem(kind, on.type, size, seed);
        printf(" %s%c", sample_name(kind), i + 1 < COUNT(kinds) ? ',' : '\n');
    }
    problem task = {.data = kinds[0].data, .start = PICK(&seed, kinds).start};
    const size_t intruders = PICK(&seed, intruder_limits);
    for (size_t left = random_below(&seed, intruders); left > 0; left--) {
        const size_t row = random_below(&seed, size.rows);
        for (size_t j = 0; j < size.features; j++)
            matrix_set(task.data, row, j, matrix_at(kinds[1].data, row, j));
    }
    if (size.features == NARROW && random_below(&seed, 2))
        task.weights = sample_weights(number % WEIGHT_KINDS, on.type, size.rows, seed);
    const char *method = task.weights.values ? "direct" : draw_method(&seed, size.features);
    fit_as_reference(on, task, 1 + random_below(&seed, 5),
                     scoped_text("labeling.method=%s", method));
}

/* The keys that decide a result, and what they promise of it. */
typedef struct request {
    const char *settings;
    size_t cap; /* or 0 */
    bool cosine;
} request;

static request draw_request(uint64_t *seed, shape size, bool started)
{
    const char *const inits[] = {"kmeans++", "kmeans||", "random"};
    const size_t iterations[] = {1, 4, 25, 60};
    const size_t slacks[] = {1, 3, size.rows / size.clusters + 1};
    const size_t kind = random_below(seed, 5);
    request made = {.cosine = random_below(seed, 4) == 0};
    const char *text = scoped_text("seed=%zu", random_below(seed, 1000));
    text = scoped_text("%s max_iter=%zu", text, PICK(seed, iterations));
    text = scoped_text("%s tol=%s", text, random_below(seed, 2) ? "0" : "1e-4");
    text = scoped_text("%s metric=%s", text, made.cosine ? "cosine" : "euclidean");
    const bool ranged = !started && size.clusters > 1 && size.clusters + 1 < size.rows &&
                        size.clusters < 40 && random_below(seed, 4) == 0;
    if (!started) {
        text = scoped_text("%s init=%s", text, PICK(seed, inits));
        text = scoped_text("%s n_init=%d clusters=%zu", text, random_below(seed, 4) ? 1 : 2,
                           size.clusters);
    }
    if (ranged)
        text = scoped_text("%s..%zu", text, size.clusters + 2);
    if (kind == 0) {
        text = scoped_text("%s algorithm=minibatch batch_size=%zu", text,
                           1 + random_below(seed, size.rows));
        text = scoped_text("%s init_size=%zu batches=20", text, 1 + random_below(seed, size.rows));
    } else if (kind == 1 && (size.clusters <= 40 || size.rows <= 700)) {
        made.cap = (size.rows - 1) / size.clusters + 1 + random_below(seed, PICK(seed, slacks));
        text = scoped_text("%s max_cluster_size=%zu", text, made.cap);
    } else if (kind == 2 && size.clusters <= 4 && size.rows <= 700) {
        text = scoped_text("%s refine=thorough", text);
    }
    made.settings = text;
    return made;
}

static void assert_keeps_promises(problem task, request asked, outcome found)
{
    size_t *sizes = scoped_array(found.centroids.rows, sizeof *sizes);
    for (size_t row = 0; asked.cap && row < found.rows; row++)
        assert_in_range(++sizes[found.labels[row]], 1, asked.cap);
    assert_true(found.inertia <= found.summary->refinement.inertia_before);
    if (asked.cap || asked.cosine)
        return;
    task.start = found.centroids;
    outcome assigned = reference_assign(task);
    assigned.iterations = found.iterations;
    assigned.converged = found.converged;
    assert_same(assigned, found);
}

/* Another plan, and perhaps a limit near the least that the rows allow. */
static const char *draw_route(uint64_t *seed, rig on, problem task, const char *settings)
{
    const char *route =
        scoped_text("%s labeling.method=%s", settings, draw_method(seed, task.data.columns));
    route = scoped_text("%s pipeline=%s", route, random_below(seed, 3) ? "auto" : "three_stage");
    if (random_below(seed, 2))
        return route;
    const size_t least =
        bytes_needed(try_fit(on, task, scoped_text("%s memory_limit=1", route), nullptr));
    return scoped_text("%s memory_limit=%zu", route, least + least / 2 * random_below(seed, 4));
}

static team *draw_team(uint64_t *seed, rig on, problem task, const char *settings)
{
    const size_t count = 1 + random_below(seed, MOST_RANKS);
    size_t ends[MOST_RANKS];
    ends[count - 1] = task.data.rows;
    for (size_t rank = count - 1; rank-- > 0;)
        ends[rank] =
            random_below(seed, 4) ? random_below(seed, ends[rank + 1] + 1) : ends[rank + 1];
    const char *route = draw_route(seed, on, task, settings);
    printf("  %zu ranks: %s\n", count, route);
    return team_of(on, task, route, count, ends);
}

/* Any kind of fit is made plainly. It is then stopped on some ranks and resumed on others, each
 * time with another plan and memory limit. */
static void run_feature_draw(uint64_t number)
{
    const size_t row_limits[] = {1, 40, 700, 6000, 30000};
    const size_t cluster_limits[] = {4, 40, 300};
    uint64_t seed = number;
    const rig plain = {.type = random_below(&seed, 3) ? KMCL_FLOAT32 : KMCL_FLOAT64};
    rig on = plain;
    on.kernels = random_below(&seed, 5) ? KERNELS_NATIVE : KERNELS_PORTABLE_GPU;
    on.own_memory = random_below(&seed, 4) == 0;
    shape size = {.features = random_below(&seed, 2) ? NARROW : WIDE};
    size.clusters = PICK(&seed, cluster_limits);
    size.clusters = 1 + random_below(&seed, size.clusters);
    size.rows = PICK(&seed, row_limits);
    size.rows = size.clusters + random_below(&seed, size.rows);
    const sample_kind kind = (sample_kind)random_below(&seed, SAMPLE_KINDS);
    problem task = sample_problem(kind, on.type, size, seed);
    if (random_below(&seed, 3) == 0)
        task.weights = sample_weights(number % WEIGHT_KINDS, on.type, size.rows, seed);
    if (random_below(&seed, 5))
        task.start = (matrix){};
    const request asked = draw_request(&seed, size, task.start.values);
    printf("feature draw %zu: %s, float%d, %zu x %zu%s, kernel set %d\n", (size_t)number,
           sample_name(kind), on.type == KMCL_FLOAT32 ? 32 : 64, size.rows, size.features,
           task.weights.values ? ", weighted" : "", on.kernels);

    outcome expected = {};
    const kmcl_status status = try_fit(plain, task, asked.settings, &expected);
    if (status != KMCL_OK) {
        assert_refused(status, KMCL_ERROR_INPUT, asked.cosine ? "direction" : "overflows");
        return;
    }
    assert_keeps_promises(task, asked, expected);

    const char *saving = scoped_text("%s checkpoint=%s", asked.settings, scoped_path());
    team *stopped = draw_team(&seed, on, task, scoped_text("%s checkpoint_interval=0", saving));
    size_t steps =
        random_below(&seed, 2 + 2 * expected.iterations + expected.summary->refinement.iterations);
    stopped->members[0].extras.progress = count_down;
    stopped->members[0].extras.user = &steps;
    const member *first = run_team(stopped);
    for (size_t rank = 0; rank < stopped->count; rank++)
        kmcl_result_free(stopped->members[rank].result);
    if (first->status != KMCL_OK && first->status != KMCL_CANCELLED)
        FAIL("%s", first->message);
    assert_ranks_give(expected, draw_team(&seed, on, task, scoped_text("%s resume=true", saving)));
}

static void run_draws(void (*run)(uint64_t number), size_t default_draws)
{
    const size_t first = number_from("KMEANS_CL_TEST_SEED", 0);
    const size_t draws = number_from("KMEANS_CL_TEST_DRAWS", default_draws);
    assert_true(draws > 0);
    for (size_t number = first; number < first + draws; number++) {
        run(number);
        scope_end();
    }
}

static void any_settings([[maybe_unused]] rig on)
{
    run_draws(run_draw, 2);
}

static void mixed_data([[maybe_unused]] rig on)
{
    run_draws(run_mixed_draw, 20);
}

static void any_features([[maybe_unused]] rig on)
{
    run_draws(run_feature_draw, 50);
}

const test property_tests[] = {
    TEST(any_settings, ONCE),
    TEST(mixed_data, ONCE),
    {},
};

/* Nearly every draw builds kernels of its own. */
const test slow_property_tests[] = {
    TEST(any_features, ONCE),
    {},
};

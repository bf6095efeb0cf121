/* Every portable kernel on inputs small enough for Oclgrind, which looks for data races and bad
 * accesses while these run. */
#include "groups.h"
#include "reference_variants.h"

static void strategies(rig on)
{
    problem task = sample_problem(SAMPLE_DUPLICATE_START, on.type, (shape){301, NARROW, 4}, 1);
    for (size_t i = 0; kmcl_strategy_at(i); i++) {
        const char *settings =
            scoped_text("labeling.method=direct strategy=%s", kmcl_strategy_at(i)->name);
        fit_as_reference(on, task, 2, scoped_text("%s pipeline=three_stage", settings));
        fit_as_reference(on, task, 2, settings);
    }
}

static void tiles_and_odd_launches(rig on)
{
    const problem task = sample_problem(SAMPLE_ROW_SCALES, on.type, (shape){131, NARROW, 120}, 1);
    for (size_t i = 0; kmcl_strategy_at(i); i++)
        fit_as_reference(on, task, 1,
                         scoped_text("labeling.method=direct pipeline=three_stage strategy=%s "
                                     "mass_update.global_size=35 mass_update.local_size=7 "
                                     "centroid_update.global_size=35 centroid_update.local_size=7",
                                     kmcl_strategy_at(i)->name));
}

static void weights_and_chunks(rig on)
{
    on.max_buffer = 4096;
    problem task = sample_problem(SAMPLE_OUTLIERS, on.type, (shape){401, NARROW, 4}, 1);
    task.weights = sample_weights(WEIGHTS_WIDE, on.type, task.data.rows, 1);
    fit_as_reference(on, task, 2, "");
}

/* They take the most local memory. */
static void sketches_of_doubles(rig on)
{
    fit_as_reference(on, sample_problem(SAMPLE_BLOBS, on.type, (shape){71, NARROW, 40}, 1), 1,
                     "labeling.method=sketch");
}

static void labeling(rig on)
{
    const problem tasks[] = {
        sample_problem(SAMPLE_NEAR_TIES, on.type, (shape){71, WIDE, 9}, 1),
        sample_problem(SAMPLE_FEW_AXES, on.type, (shape){301, WIDE, 70}, 1),
        sample_problem(SAMPLE_ROW_SCALES, on.type, (shape){141, NARROW, 70}, 1),
    };
    for (size_t i = 0; i < COUNT(tasks); i++)
        for (const char *const *method = labeling_methods(tasks[i].data.columns); *method; method++)
            fit_as_reference(on, tasks[i], 2, scoped_text("labeling.method=%s", *method));
}

/* Just large enough for a CPU's sieve, and small enough in its clusters to have movers. */
static void sifting(rig on)
{
    const problem task = sample_problem(SAMPLE_BLOBS, on.type, (shape){1501, NARROW, 200}, 1);
    fit_as_reference(on, task, 4, "labeling.method=sketch");
}

static void seeding_and_applying(rig on)
{
    problem task = sample_problem(SAMPLE_BLOBS, on.type, (shape){301, NARROW, 0}, 1);
    const problem unstarted = {.data = task.data};
    assert_int_equal(fit(on, unstarted, "clusters=3 max_iter=1 init=random").clusters_in_use, 3);
    const outcome found = fit(on, unstarted, "clusters=3 max_iter=1");
    task.start = found.centroids;
    const outcome expected = reference_assign(task);
    assert_near(found.inertia, expected.inertia, 0);
    assert_memory_equal(predict(on, found.model, task.data, ""), expected.labels,
                        task.data.rows * sizeof(int32_t));
    const matrix distances = matrix_zeros(on.type, task.data.rows, 3);
    assert_ok(kmcl_transform(found.model, data_of(on, task.data), distances.values));
    const double last = matrix_at(distances, 300, 2);
    assert_near(last * last, reference_distance(task.data, 300, task.start, 2).value, 1e-6);
}

static void refining(rig on)
{
    problem task = sample_problem(SAMPLE_BLOBS, on.type, (shape){71, NARROW, 0}, 1);
    const outcome found = fit(on, (problem){.data = task.data}, "clusters=3 init=random");
    assert_true(found.summary->refinement.trials > 0);
    task.start = found.centroids;
    assert_near(found.inertia, reference_assign(task).inertia, 0);
}

static void variants(rig on)
{
    const problem task = sample_problem(SAMPLE_BLOBS, on.type, (shape){141, NARROW, 3}, 1);
    for (size_t j = 0; j < NARROW; j++)
        matrix_set(task.data, 140, j, 0);
    assert_same(
        reference_variant_fit(task, (variant){.cosine = true, .batch_size = 9, .batches = 2}, 1),
        fit(on, task, "tol=0 metric=cosine algorithm=minibatch batch_size=9 batches=2"));
    assert_same(reference_variant_fit(task, (variant){.max_cluster_size = 47}, 1),
                fit(on, task, "tol=0 max_iter=1 max_cluster_size=47"));
}

static void widening(rig on)
{
    const uint16_t halves[7 * NARROW] = {[7 * NARROW - 1] = 0xc000};
    float values[7 * NARROW];
    kmcl_data *data = nullptr;
    assert_ok(kmcl_data_copy_from_host(context_of(on), halves,
                                       kmcl_row_major(KMCL_FLOAT16, 7, NARROW), nullptr, &data));
    assert_ok(kmcl_data_read(data, nullptr, 7, values));
    kmcl_data_free(data);
    assert_near(values[7 * NARROW - 1], -2, 0);
}

const test race_tests[] = {
    TEST(widening, ON_PORTABLE_GPU | ON_PORTABLE_CPU | IN_FLOAT32),
    TEST(strategies, ON_PORTABLE_GPU | ON_PORTABLE_CPU | IN_FLOAT32),
    TEST(tiles_and_odd_launches, ON_PORTABLE_GPU | ON_PORTABLE_CPU | IN_FLOAT64),
    TEST(weights_and_chunks, ON_PORTABLE_GPU | ON_PORTABLE_CPU | IN_FLOAT64),
    TEST(labeling, ON_PORTABLE_GPU | ON_PORTABLE_CPU | IN_FLOAT32),
    TEST(sketches_of_doubles, ON_PORTABLE_GPU | IN_FLOAT64),
    TEST(sifting, ON_PORTABLE_CPU | IN_FLOAT32),
    TEST(seeding_and_applying, ON_PORTABLE_GPU | ON_PORTABLE_CPU | IN_FLOAT32),
    TEST(refining, ON_PORTABLE_GPU | IN_FLOAT32),
    TEST(variants, ON_PORTABLE_GPU | ON_PORTABLE_CPU | IN_FLOAT32),
    {},
};

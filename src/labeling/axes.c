#include "labeling/axes.h"

#include "base/layout.h"
#include "base/sizes.h"
#include "base/vectorised.h"

#include <math.h>
#include <string.h>

constexpr int FEATURES_PER_AXIS = 8;
constexpr int WIDEST_PROJECTION = 128;
/* Rows kept out of the axes, so that the estimate is not flattered. */
constexpr int TEST_ROWS = 8;
constexpr int TRAINING_ROWS_PER_AXIS = 8;
constexpr int TEST_CENTROIDS = 256;
constexpr int LANES = 16;

/* Separate sums in lanes, since the compiler may not reorder one. */
#define DEFINE_SUM(name, type, term)                                                               \
    KMCL_VECTORISED static type name(const type *a, const type *b, size_t count)                   \
    {                                                                                              \
        type lanes[LANES] = {};                                                                    \
        size_t done = 0;                                                                           \
        for (; done + LANES <= count; done += LANES)                                               \
            for (size_t lane = 0; lane < LANES; lane++)                                            \
                lanes[lane] += term(a[done + lane], b[done + lane]);                               \
        type sum = 0;                                                                              \
        for (; done < count; done++)                                                               \
            sum += term(a[done], b[done]);                                                         \
        for (size_t half = LANES / 2; half > 0; half /= 2)                                         \
            for (size_t lane = 0; lane < half; lane++)                                             \
                lanes[lane] += lanes[lane + half];                                                 \
        return sum + lanes[0];                                                                     \
    }
#define PRODUCT(a, b) ((a) * (b))
#define SQUARED_DIFFERENCE(a, b) (((a) - (b)) * ((a) - (b)))

DEFINE_SUM(dot, double, PRODUCT)
DEFINE_SUM(squared_distance, double, SQUARED_DIFFERENCE)

KMCL_VECTORISED static void add_multiple(double *restrict sum, const double *restrict vector,
                                         double factor, size_t count)
{
    for (size_t j = 0; j < count; j++)
        sum[j] += factor * vector[j];
}

size_t kmcl_projection_width(size_t features)
{
    const size_t wanted = features / FEATURES_PER_AXIS;
    return wanted < 10 ? 16 : kmcl_clamp(wanted / 32 * 32, 32, WIDEST_PROJECTION);
}

/* Gram-Schmidt. A second round removes what rounding left of the first. */
static void orthonormalise(double *vectors, size_t count, size_t features, int rounds)
{
    for (size_t i = 0; i < count; i++) {
        double *vector = vectors + i * features;
        const double before = dot(vector, vector, features);
        for (int round = 0; round < rounds; round++)
            for (const double *earlier = vectors; earlier < vector; earlier += features)
                add_multiple(vector, earlier, -dot(vector, earlier, features), features);
        const double after = dot(vector, vector, features);
        const double factor = after > before * 1e-16 && after > 1e-200 ? 1 / sqrt(after) : 0;
        for (size_t j = 0; j < features; j++)
            vector[j] *= factor;
    }
}

static void widen(const float *row, size_t features, double *wide)
{
    for (size_t j = 0; j < features; j++)
        wide[j] = row[j];
}

static bool is_test_row(const kmcl_sample *sample, size_t row)
{
    return row % kmcl_max(2, sample->count / TEST_ROWS) == 1;
}

/* One step of subspace iteration, from rows of the sample. */
const kmcl_axes *kmcl_find_axes(kmcl_job *job, const kmcl_sample *sample, size_t features,
                                size_t width)
{
    const size_t count = width - 1;
    kmcl_axes *axes = kmcl_host_array(job, 1, sizeof *axes);
    double *start = kmcl_host_array(job, count * features, sizeof *start);
    double *vectors = kmcl_host_array(job, count * features, sizeof *vectors);
    double *row = kmcl_host_array(job, features, sizeof *row);
    if (!kmcl_ok(job))
        return nullptr;
    const size_t training = kmcl_min(sample->count, TRAINING_ROWS_PER_AXIS * count);
    for (size_t i = 0; i < training; i++) {
        const size_t index = i * sample->count / training;
        widen(sample->rows + index * features, features, row);
        add_multiple(start + i % count * features, row, !is_test_row(sample, index), features);
    }
    orthonormalise(start, count, features, 1);
    for (size_t i = 0; i < training; i++) {
        const size_t index = i * sample->count / training;
        widen(sample->rows + index * features, features, row);
        for (size_t axis = 0; axis < count && !is_test_row(sample, index); axis++)
            add_multiple(vectors + axis * features, row,
                         dot(row, start + axis * features, features), features);
    }
    orthonormalise(vectors, count, features, 2);
    *axes = (kmcl_axes){count + 1, vectors};
    return axes;
}

static void project(const kmcl_axes *axes, const double *point, size_t features, double *projection)
{
    const size_t count = axes->width - 1;
    for (size_t axis = 0; axis < count; axis++)
        projection[axis] = dot(point, axes->vectors + axis * features, features);
    projection[count] =
        sqrt(fmax(0, dot(point, point, features) - dot(projection, projection, count)));
}

typedef struct test_row {
    double *point;
    double projection[WIDEST_PROJECTION];
    double nearest;
} test_row;

static size_t take_test_rows(kmcl_job *job, const kmcl_axes *axes, const kmcl_sample *sample,
                             size_t features, test_row *tests)
{
    size_t count = 0;
    for (size_t row = 0; row < sample->count && count < TEST_ROWS; row++) {
        double *point =
            is_test_row(sample, row) ? kmcl_host_array(job, features, sizeof *point) : nullptr;
        if (!point)
            continue;
        widen(sample->rows + row * features, features, point);
        tests[count] = (test_row){.point = point, .nearest = INFINITY};
        project(axes, point, features, tests[count++].projection);
    }
    return count;
}

/* Axes that miss half of the variance rule nothing out, and need no further trial. */
static bool capture_most(const kmcl_axes *axes, const test_row *tests, size_t count,
                         size_t features)
{
    double total = 0;
    double captured = 0;
    for (size_t i = 0; i < count; i++) {
        total += dot(tests[i].point, tests[i].point, features);
        captured += dot(tests[i].projection, tests[i].projection, axes->width - 1);
    }
    return 2 * captured > total;
}

double kmcl_surviving_share(kmcl_job *job, const kmcl_axes *axes, const kmcl_sample *sample,
                            const kmcl_rows *rows, cl_mem centroids, size_t clusters)
{
    const size_t features = rows->features;
    const size_t step = clusters / TEST_CENTROIDS + 1;
    const kmcl_holding *mark = kmcl_job_mark(job);
    void *values = kmcl_host_array(job, clusters, kmcl_row_bytes(rows));
    double *centroid = kmcl_host_array(job, features, sizeof *centroid);
    double (*projections)[WIDEST_PROJECTION] =
        kmcl_host_array(job, TEST_CENTROIDS, sizeof *projections);
    test_row *tests = kmcl_host_array(job, TEST_ROWS, sizeof *tests);
    size_t test_count = kmcl_ok(job) ? take_test_rows(job, axes, sample, features, tests) : 0;
    if (test_count > 0 && !capture_most(axes, tests, test_count, features))
        test_count = 0;
    if (test_count > 0)
        kmcl_read(job, centroids, values, clusters * kmcl_row_bytes(rows));
    kmcl_wait(job);

    for (size_t cluster = 0; kmcl_ok(job) && test_count > 0 && cluster < clusters; cluster++) {
        const double per_unit = 1 / sample->unit;
        kmcl_pack_rows(values, kmcl_row_major(rows->precision, clusters, features), cluster, 1,
                       KMCL_FLOAT64, centroid);
        for (size_t j = 0; j < features; j++)
            centroid[j] = (centroid[j] - sample->centre[j]) * per_unit;
        for (size_t i = 0; i < test_count; i++)
            tests[i].nearest =
                fmin(tests[i].nearest, squared_distance(tests[i].point, centroid, features));
        if (cluster % step == 0)
            project(axes, centroid, features, projections[cluster / step]);
    }
    const size_t projected = kmcl_divide_up(clusters, step);
    size_t survivors = 0;
    for (size_t i = 0; i < test_count; i++)
        for (size_t c = 0; c < projected; c++)
            survivors += squared_distance(tests[i].projection, projections[c], axes->width) <=
                         tests[i].nearest;
    kmcl_job_free_since(job, mark);
    return test_count ? (double)survivors / (double)(test_count * projected) : 1;
}

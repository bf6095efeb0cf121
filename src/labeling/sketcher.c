#include "labeling/sketcher.h"

#include "base/layout.h"
#include "primitives/scatter.h"

#include <math.h>

/* SKETCH_BALL in the kernels. */
constexpr double BALL = 30000.0;
/* Where the farthest row of the sample lands. Integers need the range, and leave a little for rows
 * beyond the sample; halves keep their precision at any scale, and leave a lot. */
constexpr double INTEGER_RADIUS = 0.65 * BALL;
constexpr double HALF_RADIUS = 256.0;
/* Typically, as a share of a point's length. */
constexpr double HALF_ROUNDING = 2e-4;

/* See BIAS_CARRIED in the kernels. */
constexpr int BIAS_COORDINATES = 2;
/* Padding could make a shorter sketch take more memory than its row. */
constexpr int LONGEST_PACKED = 32;
constexpr int AXIS_PANEL = 16;
constexpr int SAMPLED_CENTROIDS = 32;
constexpr int NEIGHBOURS = 32;
/* Closer than this, a bound leaves a good share of the centroids. */
constexpr int ROUNDINGS_APART = 30;
/* Each work-item takes many registers. Tuned on an H200. */
constexpr int PROJECTING_GROUP = 64;
constexpr int PROJECTED_TOGETHER = 4;

/* The coordinates that a scoring kernel takes at once. */
static size_t scoring_step(const kmcl_context *context, size_t width)
{
    if (context->cpu_kernels)
        return width <= LONGEST_PACKED ? 2 : kmcl_max(16, 2 * context->lanes);
    if (!context->tensor_cores || width <= 16)
        return 16;
    return width <= KMCL_HELD_PITCH ? 32 : 64;
}

kmcl_sketch_shape kmcl_sketch_shape_for(const kmcl_context *context, size_t features,
                                        bool projected)
{
    const size_t width = projected ? kmcl_projection_width(features) : features;
    const size_t spare = projected && context->tensor_cores ? BIAS_COORDINATES : 0;
    return (kmcl_sketch_shape){projected, width - spare,
                               kmcl_round_up(width, scoring_step(context, width))};
}

void kmcl_define_sketch_shape(kmcl_recipe *recipe, kmcl_sketch_shape shape)
{
    kmcl_recipe_define(recipe, "PROJECTED", shape.projected);
    kmcl_recipe_define(recipe, "SKETCH_WIDTH", shape.width);
    kmcl_recipe_define(recipe, "SKETCH_PITCH", shape.pitch);
}

/* The least positive squared distance from a row of the sample to a few others; 0 if there is none.
 */
static double spacing_at(const kmcl_sample *sample, size_t features, size_t row)
{
    double least = 0;
    for (size_t other = 0; other < sample->count; other += sample->count / NEIGHBOURS + 1) {
        double square = 0;
        for (size_t j = 0; j < features; j++) {
            const double offset =
                sample->rows[row * features + j] - sample->rows[other * features + j];
            square += offset * offset;
        }
        least = square > 0 && (least == 0 || square < least) ? square : least;
    }
    return least;
}

bool kmcl_sketches_resolve(kmcl_job *job, const kmcl_labeler *labeler)
{
    const kmcl_sample *sample = labeler->sample;
    const size_t features = labeler->rows->features;
    if (!kmcl_take_sample(job, labeler->rows, labeler->sample) || sample->count == 0)
        return false;
    const double rounding =
        sample->radius *
        (job->context->cpu_kernels ? sqrt((double)features / 12) / INTEGER_RADIUS : HALF_ROUNDING);
    size_t resolved = 0;
    for (size_t i = 0; i < NEIGHBOURS; i++)
        resolved += sqrt(spacing_at(sample, features, i * sample->count / NEIGHBOURS)) >
                    ROUNDINGS_APART * rounding;
    return 2 * resolved > NEIGHBOURS;
}

/* In units of the greatest difference, so that no square overflows or vanishes. */
static double distance_from(const double *centre, const kmcl_rows *shape, const void *values,
                            size_t row)
{
    const size_t first = row * shape->features;
    double unit = 0x1p-1000;
    for (size_t j = 0; j < shape->features; j++) {
        const double offset = fabs(kmcl_real_at(values, shape->precision, first + j) - centre[j]);
        unit = offset > unit ? offset : unit;
    }
    double square = 0;
    for (size_t j = 0; j < shape->features; j++) {
        const double offset =
            (kmcl_real_at(values, shape->precision, first + j) - centre[j]) * (1 / unit);
        square += offset * offset;
    }
    return isinf(unit) ? unit : unit * sqrt(square);
}

/* How far from the sample's centre most centroids lie. The ball has to hold them too:
 * the rows to predict may all be in one corner of the model. */
static double centroid_radius(kmcl_job *job, const kmcl_labeler *labeler)
{
    cl_mem buffer = labeler->start;
    const kmcl_rows centroids = {.precision = labeler->rows->precision,
                                 .count = labeler->clusters,
                                 .features = labeler->rows->features,
                                 .chunk_rows = labeler->clusters,
                                 .chunks = 1,
                                 .values = &buffer};
    const size_t count = kmcl_min(centroids.count, SAMPLED_CENTROIDS);
    uint64_t indices[SAMPLED_CENTROIDS];
    double radii[SAMPLED_CENTROIDS] = {};
    for (size_t i = 0; i < count; i++)
        indices[i] = i * centroids.count / count;
    void *values = kmcl_host_array(job, count, kmcl_row_bytes(&centroids));
    kmcl_gather_to_host(job, &centroids, indices, count, values);
    for (size_t i = 0; kmcl_ok(job) && i < count; i++)
        radii[i] = distance_from(labeler->sample->centre, &centroids, values, i);
    return kmcl_ninth_decile(radii, count);
}

/* A value of the data's type, and so large that a difference which overflows lies outside the box.
 */
static double choose_scale(kmcl_job *job, const kmcl_labeler *labeler)
{
    const kmcl_rows *rows = labeler->rows;
    const double limit = rows->precision == KMCL_FLOAT32 ? 0x1p120 : 0x1p1000;
    const double radius =
        fmax(labeler->sample->radius * labeler->sample->unit, centroid_radius(job, labeler));
    const double target = job->context->cpu_kernels ? INTEGER_RADIUS : HALF_RADIUS;
    const double wanted = radius > 0 ? target / radius : 1;
    const double scale = fmax(BALL / limit, fmin(wanted, limit));
    return rows->precision == KMCL_FLOAT32 ? (float)scale : scale;
}

static cl_mem upload_origin(kmcl_job *job, const kmcl_rows *rows, const kmcl_sample *sample)
{
    void *origin = kmcl_host_array(job, 1, kmcl_row_bytes(rows));
    for (size_t j = 0; origin && j < rows->features; j++) {
        kmcl_set_real(origin, rows->precision, j, sample->centre[j]);
        if (!isfinite(kmcl_real_at(origin, rows->precision, j)))
            kmcl_set_real(origin, rows->precision, j, 0);
    }
    return kmcl_device_copy(job, origin, 1, kmcl_row_bytes(rows));
}

static cl_mem upload_axes(kmcl_job *job, const kmcl_axes *axes, size_t features,
                          kmcl_sketch_shape shape)
{
    const size_t pitch = kmcl_round_up(features, AXIS_PANEL);
    const size_t count = shape.pitch * pitch;
    double *panels = kmcl_host_array(job, count, sizeof *panels);
    for (size_t axis = 0; panels && axis + 1 < axes->width; axis++)
        for (size_t j = 0; j < features; j++)
            panels[(axis / AXIS_PANEL * pitch + j) * AXIS_PANEL + axis % AXIS_PANEL] =
                axes->vectors[axis * features + j];
    return kmcl_device_copy(job, panels, count, sizeof *panels);
}

/* What make_sketches reads: the points, or their projections. */
static kmcl_rows input_shape(const kmcl_sketcher *sketcher)
{
    return sketcher->shape.projected
               ? (kmcl_rows){.precision = KMCL_FLOAT32, .features = sketcher->shape.pitch}
               : *sketcher->rows;
}

kmcl_recipe kmcl_sketching_recipe(const kmcl_sketcher *sketcher)
{
    const kmcl_rows input = input_shape(sketcher);
    kmcl_recipe recipe = kmcl_recipe_for_rows(&input);
    kmcl_define_sketch_shape(&recipe, sketcher->shape);
    return recipe;
}

size_t kmcl_sketching_items(const kmcl_context *context, const kmcl_sketcher *sketcher,
                            size_t count)
{
    const kmcl_rows input = input_shape(sketcher);
    return kmcl_items_for_distances(context, &input, count, 4);
}

kmcl_sketcher kmcl_sketcher_create(kmcl_job *job, const kmcl_labeler *labeler,
                                   const kmcl_axes *axes)
{
    const kmcl_rows *rows = labeler->rows;
    kmcl_sketcher sketcher = {
        .shape = kmcl_sketch_shape_for(job->context, rows->features, axes != nullptr),
        .rows = rows,
        .scale = choose_scale(job, labeler),
        .origin = upload_origin(job, rows, labeler->sample),
    };
    if (axes) {
        kmcl_recipe recipe = kmcl_recipe_for_rows(rows);
        kmcl_define_sketch_shape(&recipe, sketcher.shape);
        recipe.local_size = kmcl_min(job->context->local_size, PROJECTING_GROUP);
        sketcher.project =
            kmcl_kernel_of(job, recipe, "labeling/sketch_project.cl", "project_points");
        sketcher.axes = upload_axes(job, axes, rows->features, sketcher.shape);
    }
    const kmcl_recipe recipe = kmcl_sketching_recipe(&sketcher);
    /* On a CPU, the centroids' kernel usually shares this program, which saves a build. */
    const char *file =
        job->context->cpu_kernels ? "labeling/sketch_panels_cpu.cl" : "labeling/sketch_make.cl";
    sketcher.make = kmcl_kernel_of(job, recipe, file, "make_sketches");
    return sketcher;
}

void kmcl_sketch_with(kmcl_job *job, const kmcl_sketcher *sketcher, const kmcl_kernel *kernel,
                      size_t items, cl_mem points, size_t count, const kmcl_arguments *more)
{
    const kmcl_holding *mark = kmcl_job_mark(job);
    const size_t width = sketcher->shape.pitch;
    cl_float input_error = 0;
    if (sketcher->shape.projected) {
        const size_t products = sketcher->rows->features * width;
        cl_mem projections = kmcl_device_array(job, count, width * sizeof(cl_float));
        kmcl_launch(job, sketcher->project,
                    kmcl_items_for(job->context, kmcl_divide_up(count, PROJECTED_TOGETHER),
                                   PROJECTED_TOGETHER * products / 2),
                    KMCL_ARGUMENTS(KMCL_MEM(points), KMCL_UINT(count), KMCL_MEM(sketcher->origin),
                                   KMCL_DOUBLE(sketcher->scale), KMCL_MEM(sketcher->axes),
                                   KMCL_MEM(projections)));
        points = projections;
        /* The last coordinate is the root of a difference that each product may have rounded. */
        input_error = (cl_float)sqrt((double)products * 0x1p-50);
    }
    kmcl_arguments *arguments =
        KMCL_ARGUMENTS(KMCL_MEM(points), KMCL_UINT(count), KMCL_MEM(sketcher->origin),
                       KMCL_DOUBLE(sketcher->scale), KMCL_STRUCT(input_error));
    kmcl_arguments_append(arguments, more);
    kmcl_launch(job, kernel, items, arguments);
    kmcl_job_free_since(job, mark);
}

static void sketch_chunk(kmcl_job *job, const void *user, cl_mem points, size_t count,
                         const cl_mem *parts)
{
    const kmcl_sketcher *sketcher = user;
    kmcl_sketch_with(job, sketcher, sketcher->make,
                     kmcl_sketching_items(job->context, sketcher, count), points, count,
                     KMCL_ARGUMENTS(KMCL_MEM(parts[0]), KMCL_MEM(parts[1])));
}

const kmcl_sketches *kmcl_sketch_rows(kmcl_job *job, const kmcl_sketcher *sketcher)
{
    const kmcl_rows *rows = sketcher->rows;
    const kmcl_derivation derivation = {
        .source = rows->values,
        .sizes = {sketcher->shape.pitch * sizeof(cl_ushort), sizeof(cl_float2)},
        .make = sketch_chunk,
        .user = sketcher,
        .worth = sketcher->shape.projected ? KMCL_WORTH_MUCH : KMCL_WORTH_LITTLE};
    const cl_mem *parts = kmcl_derived_array(job, rows, &derivation);
    kmcl_sketches *sketches = kmcl_host_array(job, rows->chunks, sizeof *sketches);
    for (size_t chunk = 0; kmcl_ok(job) && chunk < rows->chunks; chunk++)
        sketches[chunk] = (kmcl_sketches){parts[2 * chunk], parts[2 * chunk + 1]};
    return sketches;
}

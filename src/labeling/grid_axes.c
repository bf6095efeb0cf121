/* Where a grid's cells lie: closer together where rows are, and about as wide in each feature. */
#include "labeling/grid.h"

#include <math.h>
#include <stdlib.h>

constexpr int STRETCHES = 8;
constexpr int SORTED_ROWS = 128;
/* A stretch's steps go by the root of its width, up to this many times the mean of the middle ones.
 */
constexpr double WIDEST_SHARE = 3;
/* Of the outer stretches, for rows beyond the sample. */
constexpr float OVERHANG = 0.25F;

/* The same in the kernels. */
typedef struct grid_axis {
    cl_float starts[STRETCHES], slopes[STRETCHES], steps[STRETCHES];
    cl_double centre, per_unit;
    cl_uint block_bits, cell_bits;
} grid_axis;

static int by_value(const void *first, const void *second)
{
    const float a = *(const float *)first, b = *(const float *)second;
    return (a > b) - (a < b);
}

/* Each stretch gets as many rows. */
static void find_ends(const kmcl_sample *sample, size_t features, size_t feature,
                      float ends[STRETCHES + 1])
{
    float sorted[SORTED_ROWS];
    for (size_t i = 0; i < SORTED_ROWS; i++)
        sorted[i] = sample->rows[i * sample->count / SORTED_ROWS * features + feature];
    qsort(sorted, SORTED_ROWS, sizeof *sorted, by_value);
    for (size_t i = 0; i <= STRETCHES; i++)
        ends[i] = sorted[i * (SORTED_ROWS - 1) / STRETCHES];
    float least = ends[0], greatest = ends[STRETCHES];
    for (size_t i = 0; i < sample->count; i++) {
        const float value = sample->rows[i * features + feature];
        least = value < least ? value : least;
        greatest = value > greatest ? value : greatest;
    }
    ends[0] = least - OVERHANG * (ends[1] - least);
    ends[STRETCHES] = greatest + OVERHANG * (greatest - ends[STRETCHES - 1]);
}

/* For one step in all. Returns the feature's width, with long stretches counting for less. */
static double share_out(const float ends[STRETCHES + 1], grid_axis *axis)
{
    double shares[STRETCHES];
    double middle = 0, total = 0;
    for (size_t i = 0; i < STRETCHES; i++) {
        shares[i] = sqrt((double)ends[i + 1] - ends[i]);
        middle += i > 0 && i + 1 < STRETCHES ? shares[i] / (STRETCHES - 2) : 0;
    }
    for (size_t i = 0; i < STRETCHES; i++) {
        shares[i] = middle > 0 ? fmin(shares[i], WIDEST_SHARE * middle) : shares[i];
        total += shares[i];
    }
    for (size_t i = 0; i < STRETCHES; i++) {
        axis->starts[i] = ends[i];
        if (shares[i] > 0) {
            axis->steps[i] = (float)(shares[i] / total);
            axis->slopes[i] = axis->steps[i] / (ends[i + 1] - ends[i]);
        }
    }
    return total * total;
}

static void halve_widest(grid_axis *axes, double *widths, size_t features, bool blocks)
{
    size_t widest = 0;
    for (size_t j = 1; j < features; j++)
        widest = widths[j] > widths[widest] ? j : widest;
    grid_axis *axis = &axes[widest];
    widths[widest] /= 2;
    ++*(blocks ? &axis->block_bits : &axis->cell_bits);
    for (size_t i = 0; i < STRETCHES; i++) {
        axis->steps[i] *= 2;
        axis->slopes[i] *= 2;
    }
}

cl_mem kmcl_grid_axes(kmcl_job *job, const kmcl_labeler *labeler, kmcl_grid_shape shape)
{
    const kmcl_sample *sample = labeler->sample;
    const size_t features = labeler->rows->features;
    grid_axis axes[KMCL_MOST_GRID_FEATURES] = {};
    double widths[KMCL_MOST_GRID_FEATURES] = {};
    for (size_t j = 0; kmcl_ok(job) && sample->count > 0 && j < features; j++) {
        float ends[STRETCHES + 1];
        find_ends(sample, features, j, ends);
        axes[j].centre = sample->centre[j];
        axes[j].per_unit = 1 / sample->unit;
        widths[j] = share_out(ends, &axes[j]);
    }
    for (size_t blocks = 1; blocks < shape.blocks; blocks *= 2)
        halve_widest(axes, widths, features, true);
    for (size_t bit = 0; bit < shape.cell_bits; bit++)
        halve_widest(axes, widths, features, false);
    return kmcl_device_copy(job, axes, features, sizeof *axes);
}

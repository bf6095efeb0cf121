/* Choosing a labeling method from the shape and a sample. The choice changes only the time. */
#include "labeling/grid.h"
#include "labeling/sieve.h"
#include "labeling/sketcher.h"

#include <math.h>
#include <string.h>

static const kmcl_labeling_method *const methods[] = {
    &kmcl_direct_labeling,
    &kmcl_grid_labeling,
    &kmcl_sketch_labeling,
    &kmcl_projected_labeling,
};

/* In the units of a method's cost, summed over the device. */
typedef struct prices {
    double setup;           /* the sample and its round trip */
    double sample_value;    /* what the host does with each of its values */
    double pass;            /* the launches that sketch the centroids */
    double host_operation;  /* a multiply-add on the host */
    double sketch_feature;  /* sketching one feature of one row */
    double project_product; /* a multiply-add of a projection */
    double survivor; /* a canonical distance after the filter: fixed, and per byte of a row */
    double survivor_byte;
} prices;

/* Tuned on Zen 5 and on an H200. */
static const prices cpu_prices = {2e6, 16, 1e5, 2, 2, 0.4, 100, 0.1};
static const prices gpu_prices = {1.7e10, 0, 1.1e9, 3e3, 45, 12, 400, 5};
constexpr double CPU_BYTE_PRICE = 0.6;
/* A grid has no sieve, which makes the other methods' later passes cheap. */
constexpr double UNSIFTED_PASSES = 18;
constexpr double LEAST_UNSIFTED_SHARE = 0.4;
/* Where projecting would pay, bounds on pairs leave about this much of a sketch's later passes. */
constexpr double PAIRWISE_SHARE = 0.15;
constexpr double UNPAIRED_PASSES = 2;
/* On a GPU's short rows, they take this much longer than their costs say. */
constexpr double GPU_SHORT_ROWS_FACTOR = 1.25;
constexpr size_t CACHE_BYTES = 16 * KMCL_MIB;
/* Fewer rows take as long as this many for each compute unit. */
constexpr int GPU_BUSY_ROWS = 1024;
/* A review waits for the device, and a change of method sketches the rows again. */
constexpr double LEAST_REVIEWED_PRICE = 2e6;
constexpr double PRICE_BETWEEN_REVIEWS = 2e7;
constexpr int FEWEST_REVIEWED_PASSES = 8;
constexpr double CLEARLY_DEARER = 1.25;

const kmcl_labeling_method *kmcl_labeling_named(const char *name)
{
    for (size_t i = 0; i < KMCL_COUNT(methods); i++)
        if (strcmp(methods[i]->name, name) == 0)
            return methods[i];
    return &kmcl_direct_labeling;
}

static bool takes(const kmcl_labeling_method *method, const kmcl_rows *rows)
{
    return rows->features >= method->fewest_features &&
           (!method->most_features || rows->features <= method->most_features);
}

static size_t busy_rows(const kmcl_context *context)
{
    return context->cpu_kernels ? 1 : context->device.info.compute_units * (size_t)GPU_BUSY_ROWS;
}

static double pass_price(const kmcl_context *context, kmcl_labeler labeler,
                         const kmcl_labeling_method *method)
{
    const kmcl_rows *rows = labeler.rows;
    labeler.method = method;
    const double cost = (double)method->cost(context, &labeler);
    if (!context->cpu_kernels)
        return cost * (double)kmcl_max(rows->count, busy_rows(context));
    const size_t bytes =
        method == &kmcl_sketch_labeling ? 2 * rows->features + 8 : kmcl_row_bytes(rows);
    const double reading = rows->count * bytes > CACHE_BYTES ? (double)bytes * CPU_BYTE_PRICE : 0;
    return (double)rows->count * (cost > reading ? cost : reading);
}

static double survivor_price(const prices *price, const kmcl_rows *rows)
{
    return price->survivor + price->survivor_byte * (double)kmcl_row_bytes(rows);
}

/* Whether projecting beats `rival`, the price of the best other method. */
static bool projecting_pays(kmcl_job *job, kmcl_labeler *labeler, const prices *price,
                            double passes, double rival)
{
    const kmcl_rows *rows = labeler->rows;
    if (!takes(&kmcl_projected_labeling, rows))
        return false;
    const double count = (double)rows->count;
    const double clusters = (double)labeler->clusters;
    const kmcl_sketch_shape shape = kmcl_sketch_shape_for(job->context, rows->features, true);
    const double products = (double)(rows->features * shape.pitch);
    const double survivor = survivor_price(price, rows);
    const double trial =
        price->host_operation * (700 * products + 8 * clusters * (double)rows->features);
    const double at_best =
        price->setup + (count + passes * clusters) * products * price->project_product +
        passes * (price->pass + pass_price(job->context, *labeler, &kmcl_projected_labeling) +
                  2 * count * survivor);
    /* A trial that fails must not cost much of what the rival takes. */
    if (at_best + trial > 0.8 * rival || trial > 0.1 * rival ||
        !kmcl_take_sample(job, rows, labeler->sample))
        return false;
    labeler->axes = kmcl_find_axes(job, labeler->sample, rows->features, shape.width);
    const double share = kmcl_surviving_share(job, labeler->axes, labeler->sample, rows,
                                              labeler->start, labeler->clusters);
    /* Means are smoother than the rows that a fit starts from, and leave about half as many. */
    const double survivors = share * clusters * (passes > 1 ? 0.5 : 1);
    return at_best + passes * count * survivors * survivor < rival;
}

static bool grid_pays(kmcl_job *job, kmcl_labeler *labeler, const prices *price, double passes,
                      double rival)
{
    const kmcl_rows *rows = labeler->rows;
    /* A GPU with few rows waits for those rows and cells whose lists are long. */
    if (rows->count < busy_rows(job->context) || !takes(&kmcl_grid_labeling, rows) || rows->paged ||
        rival < 2 * price->setup)
        return false;
    rival *= job->context->cpu_kernels
                 ? fmin(1, fmax(UNSIFTED_PASSES / passes, LEAST_UNSIFTED_SHARE))
                 : GPU_SHORT_ROWS_FACTOR;
    return kmcl_try_grid(job, labeler, price->setup, passes, rival);
}

static const kmcl_labeling_method *fastest(kmcl_job *job, kmcl_labeler *labeler, double passes,
                                           bool must_fuse)
{
    const prices *price = job->context->cpu_kernels ? &cpu_prices : &gpu_prices;

    const double values =
        (double)labeler->rows->count * (double)kmcl_max(labeler->rows->features, 24);
    const double sampled = (double)(kmcl_sample_size(labeler->rows) * labeler->rows->features);
    const double direct = passes * pass_price(job->context, *labeler, &kmcl_direct_labeling);
    const double sketch =
        price->setup + sampled * price->sample_value + values * price->sketch_feature +
        passes * (price->pass + pass_price(job->context, *labeler, &kmcl_sketch_labeling));
    /* Among long rows, the centroids that a coarse sketch leaves cost no more than in `direct`. */
    const bool sketches =
        sketch < direct &&
        (!must_fuse || kmcl_labeling_fuses(job->context, &kmcl_sketch_labeling)) &&
        (labeler->rows->features > KMCL_CHAIN_FEATURES || kmcl_sketches_resolve(job, labeler));
    if (grid_pays(job, labeler, price, passes, sketches ? sketch : direct))
        return &kmcl_grid_labeling;
    if (!sketches)
        return &kmcl_direct_labeling;
    const double share =
        kmcl_pair_bytes(job, labeler) ? fmin(1, PAIRWISE_SHARE + UNPAIRED_PASSES / passes) : 1;
    return projecting_pays(job, labeler, price, passes, share * sketch) ? &kmcl_projected_labeling
                                                                        : &kmcl_sketch_labeling;
}

/* Small clusters of short rows take longer to settle, which only a GPU's set-up makes matter. */
static size_t passes_to_price(const kmcl_context *context, const kmcl_labeler *labeler, size_t most)
{
    const kmcl_rows *rows = labeler->rows;
    const size_t likely = kmcl_likely_passes(rows->count, labeler->clusters, most);
    return context->cpu_kernels || rows->features > KMCL_CHAIN_FEATURES
               ? likely
               : kmcl_min(most, likely + 6);
}

static void plan_reviews(kmcl_job *job, kmcl_labeler *labeler)
{
    if (labeler->method->count_cost) {
        labeler->next_review = 2;
        return;
    }
    const double price = pass_price(job->context, *labeler, labeler->method);
    if (!job->context->cpu_kernels || price < LEAST_REVIEWED_PRICE)
        return;
    labeler->tally = kmcl_device_zeros(job, 1, sizeof(kmcl_tally));
    labeler->next_review = 1 + (size_t)(PRICE_BETWEEN_REVIEWS / price);
}

static void take_named(kmcl_job *job, kmcl_labeler *labeler, const char *name)
{
    const kmcl_labeling_method *method = labeler->method = kmcl_labeling_named(name);
    const size_t features = labeler->rows->features;
    const bool too_few = features < method->fewest_features;
    if (!takes(method, labeler->rows))
        KMCL_JOB_FAIL(job, KMCL_ERROR_OPTION,
                      "labeling.method: %s %s %zu features, and there are %zu", name,
                      too_few ? "needs at least" : "takes at most",
                      too_few ? method->fewest_features : method->most_features, features);
    if (method->plan)
        method->plan(job, labeler);
}

void kmcl_choose_labeling(kmcl_job *job, kmcl_labeler *labeler, const char *name, cl_mem centroids,
                          size_t passes, bool must_fuse)
{
    labeler->start = centroids;
    labeler->passes = passes;
    if (name) {
        take_named(job, labeler, name);
        return;
    }
    labeler->method =
        fastest(job, labeler, (double)passes_to_price(job->context, labeler, passes), must_fuse);
    if (labeler->method->fallback && passes >= FEWEST_REVIEWED_PASSES && !labeler->rows->paged)
        plan_reviews(job, labeler);
}

/* The price of a pass by the tally, or 0 if that says too little. The first pass starts from rows,
 * which are unlike means, so the first review only clears it. */
static double tallied_price(kmcl_job *job, kmcl_labeler *labeler, size_t done)
{
    kmcl_tally tally = {};
    if (labeler->was_reviewed) {
        kmcl_read(job, labeler->tally, &tally, sizeof tally);
        kmcl_wait(job);
    }
    kmcl_fill(job, labeler->tally, 0, sizeof tally);
    labeler->was_reviewed = true;
    /* The few rows that a sieve leaves are the hardest ones. */
    if (2 * tally.rows < labeler->rows->count * (done / 2) || tally.rows == 0)
        return 0;
    const double distances =
        (double)labeler->rows->count * (double)tally.distances / (double)tally.rows;
    return pass_price(job->context, *labeler, labeler->method) +
           distances * survivor_price(&cpu_prices, labeler->rows);
}

/* Counting takes a launch, so it comes after four times as many passes, and a tally after twice. */
void kmcl_review_labeling(kmcl_job *job, kmcl_labeler *labeler, const kmcl_labeling_pass *pass)
{
    const kmcl_labeling_method *method = labeler->method;
    const size_t done = labeler->passes_done;
    labeler->passes_done += pass->loop ? pass->loop->passes : 1;
    if (!kmcl_ok(job) || !labeler->next_review || done < labeler->next_review)
        return;
    labeler->next_review = done * (method->count_cost ? 4 : 2);
    const double present = method->count_cost ? method->count_cost(job, labeler, pass->centroids)
                                              : tallied_price(job, labeler, done);
    if (!kmcl_ok(job) ||
        present < CLEARLY_DEARER * pass_price(job->context, *labeler, method->fallback))
        return;
    labeler->method = method->fallback;
    labeler->start = pass->centroids;
    if (!labeler->method->fallback) {
        labeler->tally = nullptr;
        labeler->next_review = 0;
    }
    labeler->method->prepare(job, labeler);
}

size_t kmcl_passes_until_review(const kmcl_labeler *labeler, size_t most)
{
    const size_t done = labeler->passes_done;
    const size_t next = done < labeler->next_review ? labeler->next_review : 2 * done;
    return labeler->tally ? kmcl_min(next - done, most) : most;
}

/* Labeling methods. All give each row its nearest centroid by the canonical distance. */
#ifndef KMCL_LABELING_LABELER_H
#define KMCL_LABELING_LABELER_H

#include "primitives/sample.h"
#include "strategies/updater.h"

/* The longest row whose distance is one chain; CHAIN in the kernels. */
constexpr int KMCL_CHAIN_FEATURES = 16;
/* TILE_ROWS in the CPU's kernels. */
constexpr int KMCL_CPU_TILE_ROWS = 64;

typedef struct kmcl_labeler kmcl_labeler;
typedef struct kmcl_sieve kmcl_sieve;
typedef struct kmcl_grid kmcl_grid;

/* On a CPU, a kernel that runs several whole passes in place of the method's own. Its file comes
 * after the method's, and its arguments after the method's too. */
typedef struct kmcl_pass_loop {
    const char *file;
    const char *name;
    size_t passes;
    const kmcl_arguments *arguments;
} kmcl_pass_loop;

typedef struct kmcl_labeling_pass {
    cl_mem centroids;
    const cl_mem *labels;
    /* Whether the labels are already those for nearby centroids, which may save time. */
    bool has_guesses;
    /* Whether to run, and where a fused pass counts its moved rows; see kernels/common/record.cl.
     */
    cl_mem records;
    size_t slot;
    const kmcl_pass_loop *loop; /* may be NULL */
    /* A cl_uint, or NULL. An unfused pass that walks tiles skips any that has NaN or infinity, and
     * sets this. */
    cl_mem not_finite;
} kmcl_labeling_pass;

/* The arguments that every labeling kernel ends with, unless fused. */
#define KMCL_PASS_ARGUMENTS(pass, chunk)                                                           \
    KMCL_MEM((pass)->labels[chunk]), KMCL_MEM((pass)->records), KMCL_UINT((pass)->slot)

typedef struct kmcl_labeling_method {
    const char *name;
    /* The rows that it takes; 0 is no limit. */
    size_t fewest_features, most_features;
    bool fuses_on_gpu;
    /* Whether naming it also has seeding screen its rows. */
    bool screens;
    /* On a CPU: whether its kernel takes a sieve, and whether it can be part of a pass's loop. */
    bool sifts;
    bool loops;
    /* What `auto` goes on with if this method stops paying. May be NULL. */
    const struct kmcl_labeling_method *fallback;
    /* Comes before all else. May be NULL. */
    void (*plan)(kmcl_job *job, kmcl_labeler *labeler);
    /* The time for one row, in CPU vector operations or GPU instructions. */
    size_t (*cost)(const kmcl_context *context, const kmcl_labeler *labeler);
    /* Notes the local memory that its fused kernel takes, which the table cannot have. May be NULL.
     */
    void (*reserve)(const kmcl_context *context, const kmcl_labeler *labeler, kmcl_row_walk *walk);
    /* Needed again if the rows change. */
    void (*prepare)(kmcl_job *job, kmcl_labeler *labeler);
    /* Before a pass: its cost over all rows, as counted on the device. It waits. May be NULL. */
    double (*count_cost)(kmcl_job *job, kmcl_labeler *labeler, cl_mem centroids);
    /* A pass is `begin`, which may be NULL, and then `label` for each chunk in order. */
    void (*begin)(kmcl_job *job, kmcl_labeler *labeler, const kmcl_labeling_pass *pass);
    void (*label)(kmcl_job *job, kmcl_labeler *labeler, const kmcl_labeling_pass *pass,
                  size_t chunk);
} kmcl_labeling_method;

extern const kmcl_labeling_method kmcl_direct_labeling;
extern const kmcl_labeling_method kmcl_grid_labeling;
extern const kmcl_labeling_method kmcl_sketch_labeling;
extern const kmcl_labeling_method kmcl_projected_labeling;

/* The config has checked the name. */
const kmcl_labeling_method *kmcl_labeling_named(const char *name);

struct kmcl_labeler {
    const kmcl_labeling_method *method;
    const kmcl_rows *rows;
    size_t clusters;
    kmcl_sample *sample; /* taken when first needed */
    cl_mem start;        /* the centroids that the method was chosen for */
    size_t passes;       /* about how many it was chosen for */
    const struct kmcl_axes *axes;
    kmcl_grid *grid;
    /* Set before preparing, so that labeling also updates the counters. */
    kmcl_updater *fused;
    /* While `auto` may still drop the method: for sketches a kmcl_tally, and counts of passes. */
    cl_mem tally;
    size_t passes_done;
    size_t next_review;
    bool was_reviewed;
    kmcl_sieve *sieve; /* may be NULL */
    void *state;
};

/* Sets the method: the named one, or for NULL the fastest for about `passes` passes from these
 * centroids, among those that can be fused if `must_fuse`. */
void kmcl_choose_labeling(kmcl_job *job, kmcl_labeler *labeler, const char *name, cl_mem centroids,
                          size_t passes, bool must_fuse);

/* Whole searches by sketches on a CPU, and the distances that they needed. */
typedef struct kmcl_tally {
    cl_ulong rows;
    cl_ulong distances;
} kmcl_tally;

/* Before a pass: drops a method that leaves too many centroids, and prepares its fallback. */
void kmcl_review_labeling(kmcl_job *job, kmcl_labeler *labeler, const kmcl_labeling_pass *pass);

/* How many passes, up to `most`, may follow one review. */
size_t kmcl_passes_until_review(const kmcl_labeler *labeler, size_t most);

/* One pass: over all rows; or a chunk at a time, from the first to the last. */
void kmcl_label_rows(kmcl_job *job, kmcl_labeler *labeler, const kmcl_labeling_pass *pass);
void kmcl_label_chunk(kmcl_job *job, kmcl_labeler *labeler, const kmcl_labeling_pass *pass,
                      size_t chunk);

/* Small clusters settle within a few passes. */
static inline size_t kmcl_likely_passes(size_t rows, size_t clusters, size_t most)
{
    return kmcl_min(most, 3 + rows / clusters / 2);
}

/* Whether its kernel is that of kernels/labeling/cpu_pass.cl. */
bool kmcl_walks_tiles(const kmcl_context *context, const kmcl_labeling_method *method);
bool kmcl_labeling_fuses(const kmcl_context *context, const kmcl_labeling_method *method);

/* The work-items that compute one canonical distance together; DISTANCE_TEAM in the kernels. */
size_t kmcl_distance_team(const kmcl_context *context, const kmcl_rows *rows);

/* Work-items for a kernel in which a team computes `distances` distances for each row. */
size_t kmcl_items_for_distances(const kmcl_context *context, const kmcl_rows *rows, size_t count,
                                size_t distances);

/* For the methods' kernels that end in kernels/labeling/sink.cl, fused or not. */
kmcl_row_walk kmcl_labeling_walk(const kmcl_context *context, const kmcl_labeler *labeler);
kmcl_recipe kmcl_labeling_recipe(const kmcl_context *context, const kmcl_labeler *labeler);
/* The kernel `name` of a recipe that has the method's file, or that of the pass's loop. */
const kmcl_kernel *kmcl_labeling_kernel(kmcl_job *job, const kmcl_labeling_pass *pass,
                                        kmcl_recipe recipe, const char *name);
void kmcl_launch_labeling(kmcl_job *job, const kmcl_labeler *labeler, const kmcl_kernel *kernel,
                          const kmcl_labeling_pass *pass, size_t chunk, kmcl_arguments *arguments);

#endif

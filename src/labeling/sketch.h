/* What labeling by sketches shares with its two scorers. */
#ifndef KMCL_LABELING_SKETCH_H
#define KMCL_LABELING_SKETCH_H

#include "labeling/labeler.h"
#include "labeling/sketcher.h"

/* How the centroids' sketches are laid out for scoring. */
typedef struct kmcl_panel_layout {
    size_t panel;     /* the centroids that are scored together */
    size_t count;     /* of panels */
    bool warp_groups; /* for Hopper's instructions */
    size_t group;     /* on a CPU, the panels that are searched together */
} kmcl_panel_layout;

typedef struct kmcl_sketch_state {
    kmcl_sketcher sketcher;
    /* For a lone pass, a CPU sketches each tile as it comes to it, and keeps none. */
    bool is_fleeting;
    const kmcl_sketches *of_rows; /* per chunk */

    /* The centroids, as the scorer lays them out. */
    kmcl_panel_layout layout;
    cl_mem panels;
    cl_mem biases;
    cl_mem largest;

    void *arranger;
    void *scorer;
} kmcl_sketch_state;

/* The arguments that every scoring kernel takes, in their order. */
#define KMCL_SCORING_ARGUMENTS(state, chunk)                                                       \
    KMCL_UINT((state)->layout.count), KMCL_MEM((state)->of_rows[chunk].coordinates),               \
        KMCL_MEM((state)->of_rows[chunk].extents), KMCL_MEM((state)->panels),                      \
        KMCL_MEM((state)->biases), KMCL_MEM((state)->largest)

/* All but the scorer's part, as the labeler's state. */
kmcl_sketch_state *kmcl_prepare_sketches(kmcl_job *job, kmcl_labeler *labeler, bool is_fleeting);

void kmcl_define_layout(kmcl_recipe *recipe, kmcl_panel_layout layout);
/* That, and the shape of the sketches. */
void kmcl_define_scoring(kmcl_recipe *recipe, const kmcl_sketch_state *state);

typedef struct kmcl_scorer {
    kmcl_panel_layout (*layout)(const kmcl_context *context, kmcl_sketch_shape shape,
                                size_t clusters);
    size_t (*cost)(const kmcl_context *context, kmcl_sketch_shape shape, size_t padded_clusters);
    /* Sketching the centroids and laying them out: once the buffers, and then each pass. */
    void (*prepare_panels)(kmcl_job *job, const kmcl_labeler *labeler, kmcl_sketch_state *state);
    void (*arrange)(kmcl_job *job, const kmcl_labeler *labeler, kmcl_sketch_state *state,
                    const kmcl_labeling_pass *pass);
    void (*prepare)(kmcl_job *job, kmcl_labeler *labeler, kmcl_sketch_state *state);
    void (*label)(kmcl_job *job, const kmcl_labeler *labeler, const kmcl_sketch_state *state,
                  const kmcl_labeling_pass *pass, size_t chunk);
    /* In place of those two, for labeling/screen.h. */
    void (*prepare_screen)(kmcl_job *job, const kmcl_labeler *labeler, kmcl_sketch_state *state);
    void (*screen)(kmcl_job *job, const kmcl_sketch_state *state, size_t count,
                   kmcl_arguments *arguments);
} kmcl_scorer;

const kmcl_scorer *kmcl_scorer_of(const kmcl_context *context);

extern const kmcl_scorer kmcl_cpu_scorer;
extern const kmcl_scorer kmcl_gpu_scorer;

#endif

/* Labeling by every canonical distance. */
#include "labeling/labeler.h"

static size_t cost(const kmcl_context *context, const kmcl_labeler *labeler)
{
    const size_t features = labeler->rows->features;
    const size_t width = kmcl_type_size(labeler->rows->precision) / sizeof(float);
    if (!context->cpu_kernels)
        return labeler->clusters * width * (features <= 16 ? 2 * features + 3 : 5 * features + 60);
    if (features <= 16)
        return (labeler->clusters * (2 * features + 3) + 12 * features) * width / context->lanes +
               2;
    return labeler->clusters * (4 * features * width / context->lanes + 16);
}

static void prepare(kmcl_job *job, kmcl_labeler *labeler)
{
    const char *file =
        job->context->cpu_kernels ? "labeling/direct_cpu.cl" : "labeling/direct_gpu.cl";
    labeler->state = (void *)kmcl_kernel_of(job, kmcl_labeling_recipe(job->context, labeler), file,
                                            "label_direct");
}

static void label(kmcl_job *job, kmcl_labeler *labeler, const kmcl_labeling_pass *pass)
{
    const kmcl_rows *rows = labeler->rows;
    for (size_t chunk = 0; kmcl_ok(job) && chunk < rows->chunks; chunk++)
        kmcl_launch_labeling(
            job, labeler, labeler->state, pass, chunk,
            KMCL_ARGUMENTS(KMCL_MEM(rows->values[chunk]), KMCL_UINT(kmcl_rows_in(rows, chunk)),
                           KMCL_MEM(pass->centroids), KMCL_UINT(labeler->clusters)));
}

const kmcl_labeling_method kmcl_direct_labeling = {"direct", true, cost, prepare, label};

/* Clusters an array in host memory, then labels new points.
 *
 *     cc host_arrays.c $(pkg-config --cflags --libs kmeans_cl)
 */
#include <kmeans_cl/kmeans_cl.h>

#include <stdio.h>
#include <stdlib.h>

int main(void)
{
    const float points[6][2] = {{0, 0}, {0, 1}, {1, 0}, {9, 9}, {9, 10}, {10, 9}};
    const float new_points[2][2] = {{1, 1}, {8, 8}};
    int32_t labels[2];

    kmcl_options *options = nullptr;
    kmcl_context *context = nullptr;
    kmcl_data *data = nullptr;
    kmcl_data *new_data = nullptr;
    kmcl_result *result = nullptr;

    /* KMCL_OK is 0, so the first failure ends the chain. */
    const bool failed =
        kmcl_options_create(&options) || kmcl_options_set(options, "clusters", "2") ||
        kmcl_context_create(options, &context) ||
        kmcl_data_from_host(context, points, kmcl_row_major(KMCL_FLOAT32, 6, 2), options, &data) ||
        kmcl_fit(data, options, nullptr, &result) ||
        kmcl_data_from_host(context, new_points, kmcl_row_major(KMCL_FLOAT32, 2, 2), options,
                            &new_data) ||
        kmcl_predict(kmcl_result_model(result), new_data, options, labels);

    if (failed) {
        fprintf(stderr, "%s\n", kmcl_last_error());
    } else {
        const float *centroids = kmcl_model_centroids(kmcl_result_model(result));
        printf("inertia %.3f\n", kmcl_result_summary(result)->inertia);
        for (int i = 0; i < 2; i++) {
            const float *nearest = centroids + 2 * (size_t)labels[i];
            printf("(%g, %g) is nearest to (%.3f, %.3f)\n", new_points[i][0], new_points[i][1],
                   nearest[0], nearest[1]);
        }
    }

    kmcl_result_free(result);
    kmcl_data_free(new_data);
    kmcl_data_free(data);
    kmcl_context_free(context);
    kmcl_options_free(options);
    return failed ? EXIT_FAILURE : EXIT_SUCCESS;
}

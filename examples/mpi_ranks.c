/* Clusters points of which each rank holds some.
 *
 *     cc mpi_ranks.c -o mpi_ranks $(pkg-config --cflags --libs kmeans_cl_mpi)
 *     mpirun -n 4 ./mpi_ranks
 */
#include <kmeans_cl/mpi.h>

#include <stdio.h>
#include <stdlib.h>

int main(void)
{
    int provided = 0, rank = 0, ranks = 1;
    MPI_Comm world = MPI_COMM_WORLD;
    MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(world, &rank);
    MPI_Comm_size(world, &ranks);

    const float points[6][2] = {{0, 0}, {0, 1}, {1, 0}, {9, 9}, {9, 10}, {10, 9}};
    const int first = 6 * rank / ranks, count = 6 * (rank + 1) / ranks - first;
    const kmcl_layout layout = kmcl_row_major(KMCL_FLOAT32, (size_t)count, 2);
    int32_t labels[6];

    kmcl_options *options = nullptr;
    kmcl_context *context = nullptr;
    kmcl_data *data = nullptr;
    kmcl_result *result = nullptr;

    /* A call that may fail on some ranks only goes through kmcl_mpi_agree(), so that the chain ends
     * at the same place on all. */
    const bool failed = kmcl_mpi_agree(world, kmcl_options_create(&options)) ||
                        kmcl_mpi_agree(world, kmcl_options_set(options, "clusters", "2")) ||
                        kmcl_mpi_context_create(world, options, &context) ||
                        kmcl_mpi_agree(world, kmcl_data_from_host(context, points[first], layout,
                                                                  options, &data)) ||
                        kmcl_mpi_fit(world, data, options, nullptr, &result) ||
                        kmcl_mpi_agree(world, kmcl_result_labels(result, labels));

    if (failed && rank == 0)
        fprintf(stderr, "%s\n", kmcl_last_error());
    for (int i = 0; !failed && i < count; i++)
        printf("point %d: cluster %d of inertia %.3f, on device %s\n", first + i, labels[i],
               kmcl_result_summary(result)->inertia, kmcl_context_device(context)->id);

    kmcl_result_free(result);
    kmcl_data_free(data);
    kmcl_context_free(context);
    kmcl_options_free(options);
    MPI_Finalize();
    return failed ? EXIT_FAILURE : EXIT_SUCCESS;
}

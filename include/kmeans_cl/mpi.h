/* libkmeans_cl_mpi: one fit on the ranks of a communicator, with the bytes of a lone process.
 *
 * Every rank of the communicator makes each of these calls, and all get the same status and
 * message. MPI is called on the calling thread only, so MPI_THREAD_FUNNELED is enough. The
 * communicator keeps its error handler, and must not be an intercommunicator. */
#ifndef KMEANS_CL_MPI_H
#define KMEANS_CL_MPI_H

#include <kmeans_cl/kmeans_cl.h>

#include <mpi.h>

/* The ranks of a host take its devices in turn; see kmcl_context_create_in_turn(). */
KMCL_API kmcl_status kmcl_mpi_context_create(MPI_Comm communicator, const kmcl_options *options,
                                             kmcl_context **context);

/* kmcl_fit() on the rows of all ranks, in the order of the ranks. `data` and the weights are this
 * rank's own, and may have no rows; so are the result's labels. All else is alike on every rank. */
KMCL_API kmcl_status kmcl_mpi_fit(MPI_Comm communicator, const kmcl_data *data,
                                  const kmcl_options *options, const kmcl_fit_extras *extras,
                                  kmcl_result **result);

/* For the status of a call that each rank made for itself, such as kmcl_data_from_host(): if it
 * failed on any rank, all get that failure. */
KMCL_API kmcl_status kmcl_mpi_agree(MPI_Comm communicator, kmcl_status status);

/* The communicator, as the core takes it. Not collective. */
KMCL_API kmcl_ranks kmcl_mpi_ranks(MPI_Comm communicator);

#endif

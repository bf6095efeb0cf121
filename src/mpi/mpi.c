#include "base/sizes.h"

#include <kmeans_cl/mpi.h>

/* MPI counts in an int, and some of its versions count the bytes in one too. */
constexpr size_t LONGEST_SUM = (size_t)1 << 27;

/* `user` is the communicator's number, so that there is nothing to free. */
static bool sum(uint64_t *values, size_t length, void *user)
{
    MPI_Comm communicator = MPI_Comm_f2c((MPI_Fint)(intptr_t)user);
    for (size_t done = 0; done < length; done += LONGEST_SUM)
        if (MPI_Allreduce(MPI_IN_PLACE, values + done, (int)kmcl_min(LONGEST_SUM, length - done),
                          MPI_UINT64_T, MPI_SUM, communicator) != MPI_SUCCESS)
            return false;
    return true;
}

/* The core refuses a count of 0. */
kmcl_ranks kmcl_mpi_ranks(MPI_Comm communicator)
{
    int started = 0, ended = 0, rank = 0, count = 0, two_groups = 0;
    MPI_Initialized(&started);
    MPI_Finalized(&ended);
    if (!started || ended || communicator == MPI_COMM_NULL)
        return (kmcl_ranks){};
    /* There, each group would get the other's sums. */
    MPI_Comm_test_inter(communicator, &two_groups);
    if (two_groups)
        return (kmcl_ranks){};
    MPI_Comm_rank(communicator, &rank);
    MPI_Comm_size(communicator, &count);
    const intptr_t number = MPI_Comm_c2f(communicator);
    /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
    return (kmcl_ranks){(size_t)rank, (size_t)count, sum, (void *)number};
}

kmcl_status kmcl_mpi_agree(MPI_Comm communicator, kmcl_status status)
{
    const kmcl_ranks ranks = kmcl_mpi_ranks(communicator);
    return kmcl_ranks_agree(&ranks, status);
}

static size_t rank_on_host(MPI_Comm communicator)
{
    int rank = 0;
    MPI_Comm host = MPI_COMM_NULL;
    if (kmcl_mpi_ranks(communicator).count > 0 &&
        MPI_Comm_split_type(communicator, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &host) ==
            MPI_SUCCESS) {
        MPI_Comm_rank(host, &rank);
        MPI_Comm_free(&host);
    }
    return (size_t)rank;
}

kmcl_status kmcl_mpi_context_create(MPI_Comm communicator, const kmcl_options *options,
                                    kmcl_context **context)
{
    const kmcl_status status = kmcl_mpi_agree(
        communicator, kmcl_context_create_in_turn(options, rank_on_host(communicator), context));
    if (status != KMCL_OK && context) {
        kmcl_context_free(*context);
        *context = nullptr;
    }
    return status;
}

kmcl_status kmcl_mpi_fit(MPI_Comm communicator, const kmcl_data *data, const kmcl_options *options,
                         const kmcl_fit_extras *extras, kmcl_result **result)
{
    const kmcl_ranks ranks = kmcl_mpi_ranks(communicator);
    kmcl_fit_extras shared = extras ? *extras : (kmcl_fit_extras){};
    shared.ranks = &ranks;
    return kmcl_fit(data, options, &shared, result);
}

/* The command keeps MPI's default of ending all ranks if an MPI call fails. */
#include "base/sizes.h"
#include "cli/launcher.h"
#include "io/console.h"
#include "io/memory.h"
#include "io/ranks.h"

#include <kmeans_cl/mpi.h>
#include <sched.h>

#define LABELS_PER_MESSAGE ((size_t)1 << 26)

static bool joined;
static int turn;

/* PoCL would start a thread for every core of the host, in every rank. */
static void share_cores(MPI_Comm host)
{
    int neighbours = 1;
    cpu_set_t own = {0}, together = {0};
    sched_getaffinity(0, sizeof own, &own);
    MPI_Comm_size(host, &neighbours);
    MPI_Allreduce(&own, &together, sizeof own, MPI_BYTE, MPI_BOR, host);
    const size_t fair = (size_t)(CPU_COUNT(&together) / neighbours);
    char *threads = formatted("%zu", kmcl_clamp(fair, 1, (size_t)CPU_COUNT(&own)));
    setenv("POCL_MAX_PTHREAD_COUNT", threads, false);
    free(threads);
}

kmcl_status launcher_join(void)
{
    joined = launched_ranks() > 1;
    if (!joined)
        return KMCL_OK;
    int provided = 0;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &provided);
    ranks_adopt(kmcl_mpi_ranks(MPI_COMM_WORLD));
    MPI_Comm host = MPI_COMM_NULL;
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &host);
    MPI_Comm_rank(host, &turn);
    share_cores(host);
    MPI_Comm_free(&host);
    return KMCL_OK;
}

kmcl_status launcher_leave(kmcl_status status)
{
    if (!joined)
        return status;
    status = ranks_agree(status);
    /* mpirun ends the other ranks as soon as one exits with a failure. */
    fflush(stdout);
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Finalize();
    return status;
}

size_t launcher_turn(void)
{
    return (size_t)turn;
}

kmcl_status launcher_collect_labels(int32_t *labels, size_t points)
{
    const kmcl_ranks *ranks = ranks_of_process();
    TRY(ranks_agree(KMCL_OK));
    for (size_t rank = 1; rank < ranks->count; rank++) {
        const stretch share = share_of_rank(points, rank);
        for (size_t done = 0; done < share.count; done += LABELS_PER_MESSAGE) {
            const int count = (int)kmcl_min(LABELS_PER_MESSAGE, share.count - done);
            if (ranks->rank == rank)
                MPI_Send(labels + done, count, MPI_INT32_T, 0, 0, MPI_COMM_WORLD);
            else if (ranks->rank == 0)
                MPI_Recv(labels + share.first + done, count, MPI_INT32_T, (int)rank, 0,
                         MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        }
    }
    return KMCL_OK;
}

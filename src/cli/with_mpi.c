/* The command keeps MPI's default of ending all ranks if an MPI call fails. */
#include "base/sizes.h"
#include "cli/launcher.h"
#include "io/console.h"
#include "io/memory.h"
#include "io/ranks.h"

#include <kmeans_cl/mpi.h>
#include <sched.h>

constexpr size_t LABELS_PER_MESSAGE = (size_t)1 << 26;

static bool joined;
static int turn;

/* Part `part` of `parts` even ones; at least one core. */
static cpu_set_t part_of(const cpu_set_t *cores, size_t part, size_t parts)
{
    const size_t count = (size_t)CPU_COUNT(cores), first = part * count / parts;
    const size_t end = kmcl_max((part + 1) * count / parts, first + 1);
    cpu_set_t taken = {};
    for (size_t core = 0, seen = 0; core < CPU_SETSIZE; core++) {
        if (!CPU_ISSET(core, cores))
            continue;
        if (seen >= first && seen < end)
            CPU_SET(core, &taken);
        seen++;
    }
    return taken;
}

/* Ranks that were given the same cores divide them. A rank spins while it waits, and would keep
 * another's threads from a core that they share. PoCL starts one for every core of the host unless
 * it is told otherwise. */
static void share_cores(MPI_Comm host)
{
    int neighbours = 1;
    cpu_set_t own = {};
    sched_getaffinity(0, sizeof own, &own);
    MPI_Comm_size(host, &neighbours);
    cpu_set_t *all = allocate((size_t)neighbours, sizeof own);
    MPI_Allgather(&own, sizeof own, MPI_BYTE, all, sizeof own, MPI_BYTE, host);
    size_t earlier = 0, others = 0;
    for (int rank = 0; rank < neighbours; rank++) {
        others += rank != turn && CPU_EQUAL(&all[rank], &own);
        earlier += rank < turn && CPU_EQUAL(&all[rank], &own);
    }
    free(all);
    const cpu_set_t part = part_of(&own, earlier, others + 1);
    if (others < (size_t)CPU_COUNT(&own))
        sched_setaffinity(0, sizeof part, &part);
    char *threads = formatted("%zu", kmcl_max((size_t)CPU_COUNT(&part), 1));
    setenv("POCL_MAX_PTHREAD_COUNT", threads, false);
    free(threads);
}

kmcl_status launcher_join(void)
{
    joined = launched_ranks() > 1;
    if (!joined)
        return KMCL_OK;
    int provided = 0;
    MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided);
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

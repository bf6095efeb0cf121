/* Running under mpirun. A build has either with_mpi.c or without_mpi.c. */
#ifndef KMCL_CLI_LAUNCHER_H
#define KMCL_CLI_LAUNCHER_H

#include <kmeans_cl/device.h>

#include <stdlib.h>

/* How many ranks mpirun has started; 0 without it. */
static inline size_t launched_ranks(void)
{
    const char *count = getenv("OMPI_COMM_WORLD_SIZE");
    return count ? strtoul(count, nullptr, 10) : 0;
}

/* Around a fit. The second returns the status that all ranks end with. */
kmcl_status launcher_join(void);
kmcl_status launcher_leave(kmcl_status status);

/* This rank's number among those of its host. */
size_t launcher_turn(void);

/* Every rank has the labels of its share of the points at the front of `labels`. The first rank's
 * array has room for all, and receives the rest. */
kmcl_status launcher_collect_labels(int32_t *labels, size_t points);

#endif

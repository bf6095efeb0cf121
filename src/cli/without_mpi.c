#include "cli/launcher.h"
#include "io/console.h"

/* Each rank would otherwise do all the work, and write over the others' files. */
kmcl_status launcher_join(void)
{
    if (launched_ranks() > 1)
        return FAIL(KMCL_ERROR_OPTION, "this kmeans-cl was built without MPI: install Open MPI "
                                       "(libopenmpi-dev), and configure with -Dmpi=enabled");
    return KMCL_OK;
}

kmcl_status launcher_leave(kmcl_status status)
{
    return status;
}

size_t launcher_turn(void)
{
    return 0;
}

/* NOLINTNEXTLINE(readability-non-const-parameter) */
kmcl_status launcher_collect_labels([[maybe_unused]] int32_t *labels,
                                    [[maybe_unused]] size_t points)
{
    return KMCL_OK;
}

/* The processes that share the command's fit: one, unless mpirun has started several.
 *
 * Each exchange starts by asking whether a rank has failed. So a rank that fails needs only to get
 * to ranks_agree(), whatever the others were about to do. */
#ifndef KMCL_IO_RANKS_H
#define KMCL_IO_RANKS_H

#include "io/matrix.h"

#include <kmeans_cl/ranks.h>

/* From here on only the first rank prints, or the first that fails. */
void ranks_adopt(kmcl_ranks ranks);

const kmcl_ranks *ranks_of_process(void);

typedef struct stretch {
    size_t first, count;
} stretch;

/* A rank's even share of some items. */
stretch share_of_rank(size_t items, size_t rank);
stretch own_share(size_t items);
matrix own_rows(const matrix *array);

/* The rows that this rank ever reads: those of its share, those of its share of the slices, and the
 * first, which is the origin of the moments. The first rank samples all. */
typedef struct reach {
    stretch share, slices;
} reach;

reach own_reach(const matrix *array);

static inline bool reaches(reach rows, size_t row)
{
    return row == 0 || row - rows.share.first < rows.share.count ||
           row - rows.slices.first < rows.slices.count;
}

/* The status of the first rank that has failed, now or before. That rank prints its error. */
kmcl_status ranks_agree(kmcl_status own);

/* Sums 64-bit integers; or spreads other values, where all other ranks have zeros in their place.
 */
kmcl_status ranks_sum(void *words, size_t count);

/* Refuses a file that not every rank can read for itself, or that plainly differs among them. */
kmcl_status ranks_check_file(const char *path);

#endif

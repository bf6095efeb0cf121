#include "io/ranks.h"

#include "base/sizes.h"
#include "io/console.h"
#include "io/memory.h"
#include "io/random.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

constexpr int GLANCED_PIECES = 16;
constexpr int PIECE_WORDS = 512;

static kmcl_ranks all = {.count = 1};
static kmcl_status agreed;

void ranks_adopt(kmcl_ranks ranks)
{
    all = ranks;
    if (all.rank > 0)
        console_mute(all.rank);
}

const kmcl_ranks *ranks_of_process(void)
{
    return &all;
}

stretch share_of_rank(size_t items, size_t rank)
{
    const size_t each = items / all.count, spare = items % all.count;
    return (stretch){rank * each + kmcl_min(rank, spare), each + (rank < spare)};
}

stretch own_share(size_t items)
{
    return share_of_rank(items, all.rank);
}

matrix own_rows(const matrix *array)
{
    const stretch share = own_share(array->layout.rows);
    matrix own = {share.count ? matrix_address(array, share.first, 0) : nullptr, array->layout};
    own.layout.rows = share.count;
    return own;
}

reach own_reach(const matrix *array)
{
    if (all.rank == 0)
        return (reach){.share = {0, array->layout.rows}};
    const stretch slices = own_share(matrix_slices(array));
    const size_t first = matrix_slice_start(array, slices.first);
    return (reach){own_share(array->layout.rows),
                   {first, matrix_slice_start(array, slices.first + slices.count) - first}};
}

static kmcl_status sum(uint64_t *words, size_t count)
{
    return all.sum(words, count, all.user)
               ? KMCL_OK
               : FAIL(KMCL_ERROR_DEVICE, "the exchange among the ranks has failed");
}

/* `next` is the length of the sum that follows, which must be the same everywhere. */
static kmcl_status agree(kmcl_status own, size_t next)
{
    if (all.count == 1 || agreed != KMCL_OK)
        return agreed != KMCL_OK ? agreed : own;
    uint64_t *statuses = allocate(2 * all.count, sizeof *statuses), *lengths = statuses + all.count;
    statuses[all.rank] = own;
    lengths[all.rank] = next;
    agreed = sum(statuses, 2 * all.count);
    for (size_t rank = 0; rank < all.count && agreed == KMCL_OK; rank++) {
        agreed = (kmcl_status)statuses[rank];
        if (agreed != KMCL_OK)
            console_settle_error(rank == all.rank);
    }
    for (size_t rank = 1; rank < all.count && agreed == KMCL_OK; rank++)
        if (lengths[rank] != lengths[0]) {
            agreed = FAIL(KMCL_ERROR_OPTION,
                          "rank %zu reads its input in another way than rank 0: all need the same "
                          "flags and files",
                          rank);
            console_settle_error(false);
        }
    free(statuses);
    return agreed;
}

kmcl_status ranks_agree(kmcl_status own)
{
    return agree(own, 0);
}

kmcl_status ranks_sum(void *words, size_t count)
{
    TRY(agree(KMCL_OK, count));
    return all.count == 1 ? KMCL_OK : sum(words, count);
}

/* Of the size, and of a few pieces from all over the file; 0 if it cannot be read. */
static uint64_t glance_at(const char *path, uint64_t size)
{
    const int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return 0;
    uint64_t sum = scramble(size);
    for (uint64_t i = 0; i < GLANCED_PIECES; i++) {
        uint64_t piece[PIECE_WORDS] = {};
        if (pread(file, piece, sizeof piece, (off_t)(size / GLANCED_PIECES * i)) > 0)
            for (size_t word = 0; word < PIECE_WORDS; word++)
                sum = scramble(sum + piece[word]);
    }
    close(file);
    return sum;
}

/* A file that cannot be read is for its reader to report. */
kmcl_status ranks_check_file(const char *path)
{
    if (all.count == 1)
        return KMCL_OK;
    struct stat file = {};
    const bool standard_input = strcmp(path, "-") == 0;
    if (standard_input || (stat(path, &file) == 0 && !S_ISREG(file.st_mode)))
        return FAIL(KMCL_ERROR_OPTION, "several ranks cannot share %s: give them a plain file",
                    standard_input ? "standard input" : path);
    const uint64_t own = glance_at(path, (uint64_t)file.st_size);
    uint64_t first = all.rank == 0 ? own : 0;
    TRY(ranks_sum(&first, 1));
    if (own && first && own != first)
        return FAIL(KMCL_ERROR_INPUT,
                    "%s differs from the file of rank 0: all ranks must name the same, whole file. "
                    "For a separate fit on each rank, unset OMPI_COMM_WORLD_SIZE",
                    path);
    return KMCL_OK;
}

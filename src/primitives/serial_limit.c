/* Measuring from how many values on a parallel search for the extremum is the faster. */
#include "base/clock.h"
#include "primitives/fold.h"

#include <math.h>

constexpr int FEWEST = 16;
constexpr int MOST = 1 << 22;
constexpr int REPEATS = 15;
/* At counts in a row. */
constexpr int CONVINCING_WINS = 3;

/* By less than this, a difference is noise. */
constexpr double CLEAR_GAIN = 0.9;

static double best_seconds(kmcl_job *job, kmcl_span values, size_t serial_limit, kmcl_span position)
{
    double best = INFINITY;
    for (size_t i = 0; i < REPEATS; i++) {
        const kmcl_holding *mark = kmcl_job_mark(job);
        const double started = kmcl_seconds();
        kmcl_find_extremum(job, values, KMCL_LESS, serial_limit, position);
        kmcl_wait(job);
        best = fmin(best, kmcl_seconds() - started);
        kmcl_job_free_since(job, mark);
    }
    return best;
}

size_t kmcl_measure_serial_limit(kmcl_job *job)
{
    const kmcl_span position = kmcl_position_or_own(job, nullptr);
    kmcl_span values = {kmcl_device_zeros(job, MOST, sizeof(float)), 0, FEWEST, KMCL_FLOAT32};
    size_t limit = FEWEST / 2;
    for (size_t wins = 0; kmcl_ok(job) && values.count <= MOST && wins < CONVINCING_WINS;
         values.count *= 2) {
        const bool parallel_wins = best_seconds(job, values, 0, position) <
                                   CLEAR_GAIN * best_seconds(job, values, SIZE_MAX, position);
        wins = parallel_wins ? wins + 1 : 0;
        limit = parallel_wins ? limit : values.count;
    }
    return limit;
}

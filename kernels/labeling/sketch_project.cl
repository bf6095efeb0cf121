/* Projects points for their sketches (see sketch.cl): SKETCH_WIDTH - 1 principal coordinates, then
 * the length of what they leave out. That length is a difference of squares, hence doubles.
 *
 * A work-item owns POINTS points, and makes 16 coordinates at a time. The axes are orthonormal, and
 * laid out as [SKETCH_PITCH / 16][FEATURES rounded up to 16][16], padded with zeros. */
#include "common/real.cl"
#include "labeling/sketch.cl"

#if CPU_KERNELS
#define POINTS (FLOAT_LANES == 16 ? 8 : FLOAT_LANES / 4)
#define STEP 16
#else
#define POINTS 4
#define STEP 4
#endif
#define AXIS_PITCH (DIVIDE_UP(FEATURES, 16) * 16)

typedef VECTOR(double, STEP) step_doubles;
DEFINE_FEATURE_LOADER(load_step, STEP)

INLINE step_doubles mapped_step(global const real *x, global const real *origin, double scale,
                                uint first)
{
    return CONVERT(
        double, STEP,
        INTO_BOX(VECTOR(real, STEP), load_step(x, first), load_step(origin, first), (real)scale));
}

KERNEL project_points(global const real *restrict points, uint count,
                      global const real *restrict origin, double scale,
                      global const double16 *restrict axes, global float16 *restrict projected)
{
    const uint panels = SKETCH_PITCH / 16;
    warm_for_group(axes, LESSER(panels * AXIS_PITCH * sizeof *axes, 65536));
    const uint batches = DIVIDE_UP(count, POINTS);
    const share mine = share_of(batches, ITEM, ITEMS, 256);
    FOR_SHARE (batch, batches, mine) {
        global const real *x[POINTS];
        double left_out[POINTS];
        UNROLLED
        for (uint p = 0; p < POINTS; p++) {
            x[p] = ROW(points, min(batch * POINTS + p, count - 1));
            left_out[p] = 0;
            for (uint byte = 0; !CPU_KERNELS && byte < LESSER(FEATURES * REAL_BYTES, 512);
                 byte += 128)
                PREFETCH((global const char *)x[p] + byte);
        }

        ROLLED
        for (uint panel = 0; panel < panels; panel++) {
            double16 sums[POINTS];
            UNROLLED
            for (uint p = 0; p < POINTS; p++)
                sums[p] = 0;
            ROLLED
            for (uint first = 0; first < FEATURES; first += STEP) {
                double mapped[POINTS][STEP];
                UNROLLED
                for (uint p = 0; p < POINTS; p++) {
                    const step_doubles step = mapped_step(x[p], origin, scale, first);
                    STORE(STEP, step, mapped[p]);
                    if (panel == 0)
                        left_out[p] += FOLD(STEP, ADD, step * step);
                }
#if CPU_KERNELS
                ROLLED
#else
                UNROLLED
#endif
                for (uint j = 0; j < STEP; j++) {
                    const double16 axis = axes[(size_t)panel * AXIS_PITCH + first + j];
                    UNROLLED
                    for (uint p = 0; p < POINTS; p++)
                        sums[p] = fma((double16)mapped[p][j], axis, sums[p]);
                }
            }
            UNROLLED
            for (uint p = 0; p < POINTS; p++) {
                const double16 squares = sums[p] * sums[p];
                left_out[p] -= FOLD(16, ADD, squares);
                if (panel == panels - 1)
                    ((double *)&sums[p])[(SKETCH_WIDTH - 1) % 16] = sqrt(GREATER(left_out[p], 0.0));
                if (batch * POINTS + p < count)
                    projected[(size_t)(batch * POINTS + p) * panels + panel] =
                        CONVERT(float, 16, sums[p]);
            }
        }
    }
}

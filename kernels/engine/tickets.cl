/* A row's potential is its weight times its distance to the nearest centroid so far. Potentials are
 * drawn and compared as whole tickets, scaled so that the largest has `ticket_bits` bits: sums of
 * integers are the same in any order. */
#include "common/base.cl"

/* Of the last draw. */
typedef struct {
    uint largest; /* the high word of the largest potential */
    uint unused;
    ulong sections[1]; /* as many as there are */
} tally;

/* A drawn row. As potentials fall, it stays a fair draw while its own is above `threshold`: that is
 * rejection sampling. */
typedef struct {
    double weight;
    double threshold;
} lot;

INLINE double ticket_scale(global const tally *counted, int ticket_bits)
{
    return counted->largest ? power_of_two(ticket_bits + 1022 - (int)(counted->largest >> 20)) : 0;
}

/* Any positive potential has a ticket. */
INLINE ulong tickets_of(double potential, double scale)
{
    return (long)(potential * scale) + (potential > 0);
}

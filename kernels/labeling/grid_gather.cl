/* Fetches LANES rows from anywhere, one to a lane. */
#include "labeling/grid.cl"
#include "labeling/short_rows.cl"

typedef VECTOR(uint, LANES) lane_uints;

#if CPU_KERNELS

/* Rows are loaded in pieces of 16 bytes. */
#if REAL_BYTES == 4
#define PIECE 4
#else
#define PIECE 2
#endif
#define GATHERED (DIVIDE_UP(FEATURES, PIECE) * PIECE)

DEFINE_FEATURE_LOADER(load_piece, PIECE)

/* The places of every other element of a piece, in the first vector and then in the second. */
#if PIECE == 4
#define PICKS(at) at, at + 2, LANES + at, LANES + at + 2
#else
#define PICKS(at) at, LANES + at
#endif
#if LANES == PIECE
#define EACH_PIECE(of, at) of(at)
#elif LANES == 2 * PIECE
#define EACH_PIECE(of, at) of(at), of(at + PIECE)
#else
#define EACH_PIECE(of, at) of(at), of(at + PIECE), of(at + 2 * PIECE), of(at + 3 * PIECE)
#endif
#if X86
#define UNZIP(a, b, odd) __builtin_shufflevector(a, b, EACH_PIECE(PICKS, odd))
#else
#define UNZIP(a, b, odd) shuffle2(a, b, (VECTOR(real_uint, LANES))(EACH_PIECE(PICKS, odd)))
#endif
#define PIECE_AT(at) pieces[at]

/* No element leaves its piece of a vector, which is what makes a shuffle cheap. */
INLINE void transpose_pieces(const VECTOR(real, PIECE) pieces[LANES], lanes columns[PIECE])
{
    UNROLLED
    for (uint i = 0; i < PIECE; i++)
        columns[i] = (lanes)(EACH_PIECE(PIECE_AT, i));
    UNROLLED
    for (uint done = 1; done < PIECE; done *= 2) {
        lanes next[PIECE];
        UNROLLED
        for (uint i = 0; i < PIECE; i += 2) {
            next[i / 2] = UNZIP(columns[i], columns[i + 1], 0);
            next[(PIECE + i) / 2] = UNZIP(columns[i], columns[i + 1], 1);
        }
        UNROLLED
        for (uint i = 0; i < PIECE; i++)
            columns[i] = next[i];
    }
}

INLINE void gather_rows(global const real *rows, lane_uints which, lanes gathered[GATHERED])
{
    /* Loading a lane back costs less than taking it out of the vector. */
    const volatile uint *stored = (const volatile uint *)&which;
    global const real *each[LANES];
    UNROLLED
    for (uint lane = 0; lane < LANES; lane++)
        each[lane] = ROW(rows, stored[lane]);
    UNROLLED
    for (uint j = 0; j < FEATURES; j += PIECE) {
        VECTOR(real, PIECE) pieces[LANES];
        UNROLLED
        for (uint lane = 0; lane < LANES; lane++)
            pieces[lane] = load_piece(each[lane], j);
        transpose_pieces(pieces, gathered + j);
    }
}

#else

#define GATHERED FEATURES
#define gather_rows(rows, which, gathered) load_row(ROW(rows, which), gathered)

#endif

/* Few rows of a warp change cluster at once. Where the warp can vote, they wait in local memory
 * until there is one for each lane. */
#include "labeling/sink.cl"

#define BATCHES_MOVES (FUSED && TENSOR_CORES && LOCAL_SIZE % 32 == 0)

#define DENSE_LANES 24

typedef struct {
    local uint2 *moves; /* 64 of (row, cluster) */
    uint count;
} waiting_room;

INLINE void release_moves(sink *out, global const real *rows, waiting_room *room)
{
    const uint count = min(room->count, 32u);
    room->count -= count;
    CONVERGE();
    if (LOCAL_ITEM % 32 < count) {
        const uint2 move = room->moves[room->count + LOCAL_ITEM % 32];
        relabel(out, rows, move.x, move.y);
    }
    CONVERGE();
}

/* By the whole warp, whose `lanes` have a move. */
INLINE void hand_in(sink *out, global const real *rows, waiting_room *room, uint lanes, bool mine,
                    uint row, uint to)
{
    if (!BATCHES_MOVES || popcount(lanes) >= DENSE_LANES) {
        if (mine)
            relabel(out, rows, row, to);
        return;
    }
    if (mine)
        room->moves[room->count + popcount(lanes & ((1u << LOCAL_ITEM % 32) - 1))] =
            (uint2)(row, to);
    room->count += popcount(lanes);
    if (room->count >= 32)
        release_moves(out, rows, room);
}

#define OPEN_ROOM(name)                                                                            \
    local uint2 waiting_moves[BATCHES_MOVES ? 2 * LOCAL_SIZE : 1];                                 \
    waiting_room name = {waiting_moves + (BATCHES_MOVES ? LOCAL_ITEM / 32 * 64 : 0), 0}

INLINE void close_room(sink *out, global const real *rows, waiting_room *room)
{
    if (BATCHES_MOVES)
        release_moves(out, rows, room);
}

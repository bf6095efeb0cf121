/* A pass over a grid (see grid.cl) on a GPU. A work-item looks up VECTOR_LENGTH rows at a time,
 * LOCAL_SIZE apart, and then takes those that need more in one loop. */
#include "labeling/grid_search.cl"
#include "labeling/waiting_room_gpu.cl"

#define GROUP_ROWS (LOCAL_SIZE * VECTOR_LENGTH)

KERNEL label_by_grid(global const real *restrict rows, uint count,
                     global const uint *restrict cells, GRID_PARAMETERS, SINK_PARAMETERS)
{
    OPEN_SINK(out, count);
    OPEN_ROOM(room);
    const grid g = GRID_OF_PARAMETERS;
    const uint stride = get_num_groups(0) * GROUP_ROWS;
    for (uint start = get_group_id(0) * GROUP_ROWS; start < count; start += stride) {
        const uint first = start + LOCAL_ITEM;
        if (start + GROUP_ROWS <= count) {
            PREFETCH_FOR_GROUP(ROW(rows, start), GROUP_ROWS * FEATURES * REAL_BYTES);
        }
        label4 heads[VECTOR_LENGTH];
        label before[VECTOR_LENGTH];
        UNROLLED
        for (uint i = 0; i < VECTOR_LENGTH; i++) {
            const uint row = min(first + i * LOCAL_SIZE, count - 1);
            heads[i] = cell_lists[cells[row]];
            before[i] = FUSED && row == first + i * LOCAL_SIZE ? labels[row] : heads[i].s0;
        }
        uint pending = 0;
        UNROLLED
        for (uint i = 0; i < VECTOR_LENGTH; i++) {
            if (first + i * LOCAL_SIZE >= count)
                continue;
            pending |= (uint)(heads[i].s1 != NO_LABEL || heads[i].s0 != before[i]) << i;
            if (!FUSED)
                labels[first + i * LOCAL_SIZE] = heads[i].s0;
        }
        for (; any_in_warp(pending); pending &= pending - 1) {
            const uint row = first + lowest_bit(pending) % VECTOR_LENGTH * LOCAL_SIZE;
            uint to = 0;
            bool moves = false;
            if (pending) {
                const uint from = labels[row];
                search_cells(&g, rows, cells, &row, &to);
                moves = to != from;
            }
            hand_in(&out, rows, &room, any_in_warp(moves), moves, row, to);
        }
    }
    close_room(&out, rows, &room);
    CLOSE_SINK(out);
}

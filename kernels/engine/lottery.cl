/* Drawing rows in proportion to their potentials (see tickets.cl). Tickets are counted by block and
 * by section, over all chunks, so that finding one takes three short searches. */
#include "common/random.cl"
#include "common/real.cl"
#include "engine/tickets.cl"
#include "primitives/group.cl"

#define SECTION_BLOCKS 256
/* Entries that a search skips at once, so that their loads overlap. */
#define STRIDE 16
#define DRAW_TEAM (CPU_KERNELS ? 1 : LESSER(LOCAL_SIZE, 32))

/* For the first draw, a row's potential is its weight, times a power of two. */
KERNEL weigh_rows(global const real *weights, uint count, int exponent, global double *potentials)
{
    const share mine = share_of(count, ITEM, ITEMS, 16384);
    FOR_SHARE (row, count, mine)
        potentials[row] = weights ? ldexp((double)weights[row], exponent) : 1;
}

KERNEL find_largest_potential(global const double *potentials, uint count, global tally *counted)
{
    local uint scratch[1];
    uint largest = 0;
    const uint blocks = DIVIDE_UP(count, CPU_KERNELS ? ROW_BLOCK : 1);
    const share mine = share_of(blocks, ITEM, ITEMS, SECTION_BLOCKS);
    FOR_SHARE (block, blocks, mine) {
        const size_t length = CPU_KERNELS ? ROW_BLOCK : 1;
        for (size_t row = block * length; row < min((size_t)count, (block + 1) * length); row++)
            largest = GREATER(largest, (uint)(as_ulong(potentials[row]) >> 32));
    }
    group_max(&counted->largest, largest, scratch);
}

/* A work-item owns a block. */
KERNEL count_tickets(global const double *potentials, uint count, ulong first_block,
                     int ticket_bits, global tally *counted, global ulong *blocks)
{
    const double scale = ticket_scale(counted, ticket_bits);
    const uint block_count = DIVIDE_UP(count, ROW_BLOCK);
    const share mine = share_of(block_count, ITEM, ITEMS, SECTION_BLOCKS);
    FOR_SHARE (block, block_count, mine) {
        const size_t first = (size_t)block * ROW_BLOCK;
        ulong tickets = 0;
        for (size_t row = first; row < min((size_t)count, first + ROW_BLOCK); row++)
            tickets += tickets_of(potentials[row], scale);
        blocks[first_block + block] = tickets;
        atom_add(counted->sections + (first_block + block) / SECTION_BLOCKS, tickets);
    }
}

/* Defines name(entries, index, end, scale, ticket): the entry, from `index` on, that holds the
 * ticket, which becomes its number within that entry. */
#define DEFINE_SEARCH(name, type, tickets_in)                                                      \
    CPU_OUT_OF_LINE ulong name(global const type *entries, ulong index, ulong end, double scale,   \
                               ulong *ticket)                                                      \
    {                                                                                              \
        for (; index + STRIDE < end; index += STRIDE) {                                            \
            ulong tickets = 0;                                                                     \
            UNROLLED                                                                               \
            for (uint i = 0; i < STRIDE; i++)                                                      \
                tickets += tickets_in(entries[index + i], scale);                                  \
            if (*ticket < tickets)                                                                 \
                break;                                                                             \
            *ticket -= tickets;                                                                    \
        }                                                                                          \
        while (*ticket >= tickets_in(entries[index], scale))                                       \
            *ticket -= tickets_in(entries[index++], scale);                                        \
        return index;                                                                              \
    }
#define AS_COUNTED(entry, scale) (entry)
DEFINE_SEARCH(find_entry, ulong, AS_COUNTED)
DEFINE_SEARCH(find_row, double, tickets_of)

/* A team makes a draw, and copies its row if it lies in this chunk. Other ranks hold
 * `tickets_before` and `tickets_after` this one's. */
KERNEL draw_rows(global const real *rows, uint count, uint features, global const real *weights,
                 global const double *potentials, ulong first_block, ulong block_count,
                 int ticket_bits, global const tally *counted, global const ulong *blocks,
                 ulong tickets_before, ulong tickets_after, ulong key, uint draws,
                 global real *drawn, global lot *lots)
{
    const ulong section_count = DIVIDE_UP(block_count, SECTION_BLOCKS);
    ulong own = 0;
    CPU_ROLLED
    for (ulong section = 0; section < section_count; section++)
        own += counted->sections[section];
    const share mine = share_of(draws, ITEM / DRAW_TEAM, ITEMS / DRAW_TEAM, 64);
    FOR_SHARE (draw, draws, mine) {
        ulong ticket =
            mul_hi(random_bits(key, 2 * (ulong)draw), tickets_before + own + tickets_after) -
            tickets_before;
        if (ticket >= own)
            continue;
        const ulong section = find_entry(counted->sections, 0, section_count, 0, &ticket);
        const ulong block =
            find_entry(blocks, section * SECTION_BLOCKS, block_count, 0, &ticket) - first_block;
        if (block >= DIVIDE_UP(count, ROW_BLOCK))
            continue;
        const ulong row = find_row(potentials, block * ROW_BLOCK, count,
                                   ticket_scale(counted, ticket_bits), &ticket);
        CPU_ROLLED
        for (uint j = ITEM % DRAW_TEAM; j < features; j += DRAW_TEAM)
            drawn[(size_t)draw * features + j] = rows[row * features + j];
        const double uniform =
            (double)(long)(random_bits(key, 2 * (ulong)draw + 1) >> 12) * 0x1p-52;
        if (lots && ITEM % DRAW_TEAM == 0)
            lots[draw] = (lot){weights ? weights[row] : 1, uniform * potentials[row]};
    }
}

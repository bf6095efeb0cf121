/* A checksum of rows that sums in any order, and so over chunks and ranks. A work-item owns a row:
 * it adds up the row's words, each times its column's odd factor, and scrambles the sum with the
 * row's number. */
#include "common/random.cl"
#include "primitives/group.cl"

KERNEL sum_checks(global const uint *restrict rows, uint count, uint words, ulong first_row,
                  global const ulong *restrict factors, global ulong *total)
{
    local uint scratch[2];
    ulong sum = 0;
    const share mine = share_of(count, ITEM, ITEMS, 16384);
    FOR_SHARE (row, count, mine) {
        ulong check = 0;
        for (uint word = 0; word < words; word++)
            check += rows[(size_t)row * words + word] * factors[word];
        sum += random_bits(check, first_row + row);
    }
    group_add(total, sum, scratch);
}

/* Moving items through an index map. The map counts items over all chunks, and a launch serves the
 * indices that fall in its chunk: `count` items from `first` on. */
#include "common/base.cl"

/* gathered[i] = source[map[i]], for items of `words` words. A team of `team` copies one. */
KERNEL gather(global const uint *source, ulong first, ulong count, uint words, uint team,
              global const ulong *map, ulong map_count, global uint *gathered)
{
    for (ulong i = ITEM / team; i < map_count; i += ITEMS / team)
        if (map[i] - first < count) {
            global const uint *from = source + (map[i] - first) * words;
            for (uint word = ITEM % team; word < words; word += team)
                gathered[i * words + word] = from[word];
        }
}

/* target[map[i]] = values[i], narrowed to `bytes` bytes. No index occurs twice. */
KERNEL scatter(global uchar *target, ulong first, ulong count, uint bytes, global const ulong *map,
               ulong map_count, global const uint *values)
{
    for (ulong i = ITEM; i < map_count; i += ITEMS)
        for (uint byte = 0; map[i] - first < count && byte < bytes; byte++)
            target[(map[i] - first) * bytes + byte] = (uchar)(values[i] >> 8 * byte);
}

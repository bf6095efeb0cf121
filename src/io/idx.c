/* IDX, the format of MNIST: two zero bytes, a type, a number of dimensions, each dimension's size
 * and the values, all big-endian. */
#include "base/sizes.h"
#include "io/console.h"
#include "io/format.h"

constexpr int TYPE_AT = 2;
constexpr int DIMENSIONS_AT = 3;
constexpr int SIZES_AT = 4;

static const struct {
    char code;
    kmcl_type type;
} types[] = {
    {0x08, KMCL_UINT8}, {0x09, KMCL_INT8},    {0x0b, KMCL_INT16},
    {0x0c, KMCL_INT32}, {0x0d, KMCL_FLOAT32}, {0x0e, KMCL_FLOAT64},
};

/* NULL unless the source starts as IDX does. */
static const kmcl_type *type_of(const source *input)
{
    if (input->size < SIZES_AT || little_endian(input->bytes, TYPE_AT) != 0 ||
        input->bytes[DIMENSIONS_AT] == 0)
        return nullptr;
    for (size_t i = 0; i < KMCL_COUNT(types); i++)
        if (input->bytes[TYPE_AT] == types[i].code)
            return &types[i].type;
    return nullptr;
}

static bool probe_idx([[maybe_unused]] const format *self, const source *input)
{
    return type_of(input) != nullptr;
}

static kmcl_status open_idx([[maybe_unused]] const format *self,
                            [[maybe_unused]] const kmcl_options *options, sheet *file)
{
    const source *input = &file->input;
    const kmcl_type *type = type_of(input);
    if (!type)
        return FAIL(KMCL_ERROR_INPUT, "%s does not start with an IDX header", input->name);
    const size_t end = SIZES_AT + sizeof(uint32_t) * (unsigned char)input->bytes[DIMENSIONS_AT];
    if (end > input->size)
        return FAIL(KMCL_ERROR_INPUT, "%s is cut short within its IDX header", input->name);

    size_t rows = 1, columns = 1;
    for (size_t at = SIZES_AT; at < end; at += sizeof(uint32_t)) {
        size_t *extent = at == SIZES_AT ? &rows : &columns;
        *extent = kmcl_times(*extent,
                             __builtin_bswap32(little_endian(input->bytes + at, sizeof(uint32_t))));
    }
    file->foreign_byte_order = !HOST_IS_BIG_ENDIAN;
    return sheet_place(file, end, kmcl_row_major(*type, rows, columns));
}

const format idx_format = {
    .extension = ".idx", .probe = probe_idx, .open = open_idx, .read = read_binary};

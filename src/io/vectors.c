/* Little-endian formats with no magic number, told by their extension or else by their size.
 *
 * [fbi]vecs        each row: a u32 length, then its float32, uint8 or int32 values
 * fbin             u32 rows, u32 features, then float32 rows
 * CL-kmeans .bin   u64 features, u64 0, u64 rows, then float32 columns */
#include "base/sizes.h"
#include "io/console.h"
#include "io/format.h"

constexpr size_t U32 = sizeof(uint32_t);
constexpr size_t U64 = sizeof(uint64_t);

/* Its rows are 0 if the source cannot hold one. */
static kmcl_layout vecs_layout(const format *self, const source *input)
{
    const size_t columns = input->size > U32 ? little_endian(input->bytes, U32) : 0;
    kmcl_layout layout = kmcl_row_major(self->type, 0, columns);
    layout.row_stride += U32;
    layout.rows = columns ? input->size / layout.row_stride : 0;
    return layout;
}

/* The rows before the first one of another length. */
static size_t vecs_regular_rows(const source *input, kmcl_layout layout)
{
    size_t row = 0;
    while (row < layout.rows &&
           little_endian(input->bytes + row * layout.row_stride, U32) == layout.columns)
        row++;
    return row;
}

static bool probe_vecs(const format *self, const source *input)
{
    const kmcl_layout layout = vecs_layout(self, input);
    return layout.columns <= KMCL_MAX_FEATURES &&
           vecs_regular_rows(input, layout) * layout.row_stride == input->size;
}

static kmcl_status open_vecs(const format *self, [[maybe_unused]] const kmcl_options *options,
                             sheet *file)
{
    const source *input = &file->input;
    const kmcl_layout layout = vecs_layout(self, input);
    if (layout.rows * layout.row_stride != input->size)
        return FAIL(KMCL_ERROR_INPUT,
                    "%s: the size disagrees with the header: %zu bytes are no whole number of rows "
                    "of %zu values",
                    input->name, input->size, layout.columns);
    const size_t regular = vecs_regular_rows(input, layout);
    if (regular < layout.rows)
        return FAIL(KMCL_ERROR_INPUT, "%s: row %zu does not have the first row's %zu values",
                    input->name, regular + 1, layout.columns);
    file->cells = (matrix){input->bytes + U32, layout};
    file->foreign_byte_order = HOST_IS_BIG_ENDIAN;
    return KMCL_OK;
}

/* Returns the size of the header; 0 if the source does not start with one. */
static size_t bin_header(const format *self, const source *input, kmcl_layout *layout)
{
    const char *at = input->bytes;
    if (self == &fbin_format && input->size >= 2 * U32) {
        const size_t columns = little_endian(at + U32, U32);
        *layout = kmcl_row_major(self->type, little_endian(at, U32), columns);
        return 2 * U32;
    }
    if (self == &cl_kmeans_format && input->size >= 3 * U64 && little_endian(at + U64, U64) == 0) {
        const size_t rows = little_endian(at + 2 * U64, U64);
        *layout = kmcl_column_major(self->type, rows, little_endian(at, U64));
        return 3 * U64;
    }
    return 0;
}

static bool probe_bin(const format *self, const source *input)
{
    kmcl_layout layout = {};
    const size_t header = bin_header(self, input, &layout);
    return header && kmcl_times(kmcl_times(layout.rows, layout.columns), sizeof(float)) ==
                         input->size - header;
}

static kmcl_status open_bin(const format *self, [[maybe_unused]] const kmcl_options *options,
                            sheet *file)
{
    kmcl_layout layout = {};
    const size_t header = bin_header(self, &file->input, &layout);
    if (!header)
        return FAIL(KMCL_ERROR_INPUT, "%s does not start with the header of %s", file->input.name,
                    self == &fbin_format ? "an .fbin file: rows and features as u32"
                                         : "a CL-kmeans .bin file: features, 0 and points as u64");
    file->foreign_byte_order = HOST_IS_BIG_ENDIAN;
    return sheet_place(file, header, layout);
}

const format fvecs_format = {.extension = ".fvecs",
                             .type = KMCL_FLOAT32,
                             .probe = probe_vecs,
                             .open = open_vecs,
                             .read = read_binary};
const format bvecs_format = {.extension = ".bvecs",
                             .type = KMCL_UINT8,
                             .probe = probe_vecs,
                             .open = open_vecs,
                             .read = read_binary};
/* Only its name tells it from fvecs. */
const format ivecs_format = {
    .extension = ".ivecs", .type = KMCL_INT32, .open = open_vecs, .read = read_binary};
const format fbin_format = {.extension = ".fbin",
                            .type = KMCL_FLOAT32,
                            .probe = probe_bin,
                            .open = open_bin,
                            .read = read_binary};
const format cl_kmeans_format = {.extension = ".bin",
                                 .type = KMCL_FLOAT32,
                                 .probe = probe_bin,
                                 .open = open_bin,
                                 .read = read_binary};

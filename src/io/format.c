#include "io/format.h"

#include "base/sizes.h"
#include "io/bulk.h"
#include "io/console.h"

#include <string.h>

/* Text comes last: it takes whatever is left. */
static const format *const formats[] = {
    &npy_format,   &cl_kmeans_format, &fbin_format, &fvecs_format,
    &bvecs_format, &ivecs_format,     &idx_format,  &text_format,
};

/* Formats that are not read, but that people will try. */
static const struct {
    const char *magic, *name;
} others[] = {
    {"PK\3\4", "a zip archive, such as .xlsx or .npz"},
    {"\xd0\xcf\x11\xe0", "an Excel workbook"},
    {"PAR1\x15", "a Parquet file"},
    {"\x89HDF", "an HDF5 file"},
    {"\x28\xb5\x2f\xfd", "compressed with zstd"},
    {"BZh91AY&SY", "compressed with bzip2"},
    {"\xfd\x37zXZ", "compressed with xz"},
};

static const format *format_of(const source *input)
{
    for (size_t i = 0; i < KMCL_COUNT(formats); i++)
        if (formats[i]->extension && source_has_extension(input, formats[i]->extension))
            return formats[i];
    for (size_t i = 0; i < KMCL_COUNT(formats); i++)
        if (formats[i]->probe && formats[i]->probe(formats[i], input))
            return formats[i];
    return &text_format;
}

kmcl_status sheet_load(const char *path, const kmcl_options *options, sheet *file)
{
    *file = (sheet){};
    TRY(source_open(path, &file->input));
    if (file->input.size == 0)
        return FAIL(KMCL_ERROR_INPUT, "%s is empty", file->input.name);
    const format *kind = file->kind = format_of(&file->input);
    for (size_t i = 0; i < KMCL_COUNT(others) && kind == &text_format; i++)
        if (source_starts_with(&file->input, others[i].magic))
            return FAIL(KMCL_ERROR_INPUT, "%s is %s; save the data as CSV or .npy",
                        file->input.name, others[i].name);
    TRY(kind->open(kind, options, file));
    if (file->cells.layout.columns > KMCL_MAX_FEATURES)
        return FAIL(KMCL_ERROR_INPUT, "%s has too many columns: the limit is %d", file->input.name,
                    KMCL_MAX_FEATURES);
    return kind->read(options, file);
}

void sheet_free(sheet *file)
{
    if (file->kind && file->kind->close)
        file->kind->close(file);
    free(file->unwanted);
    free(file->storage);
    free_bulk(file->copy);
    strings_free(&file->names);
    source_close(&file->input);
    *file = (sheet){};
}

uint64_t little_endian(const char *bytes, size_t size)
{
    uint64_t value = 0;
    while (size--)
        value = value << 8 | (unsigned char)bytes[size];
    return value;
}

kmcl_status sheet_place(sheet *file, size_t offset, kmcl_layout layout)
{
    const char *name = file->input.name;
    const size_t size = kmcl_type_size(layout.type), present = file->input.size - offset;
    if (kmcl_times(kmcl_times(layout.rows, layout.columns), size) != present)
        return FAIL(KMCL_ERROR_INPUT,
                    "%s: the size disagrees with the header, which promises %zu x %zu values of "
                    "%zu byte%s where %zu bytes follow",
                    name, layout.rows, layout.columns, size, plural(size), present);
    if (present == 0)
        return FAIL(KMCL_ERROR_INPUT, "%s holds no values: its shape is %zu x %zu", name,
                    layout.rows, layout.columns);
    file->cells = (matrix){file->input.bytes + offset, layout};
    return KMCL_OK;
}

/* Of values of 2, 4 or 8 bytes. */
static void swap_bytes(const char *from, size_t bytes, size_t size, char *to)
{
    size_t done = 0;
    for (uint64_t word = 0; done + sizeof word <= bytes; done += sizeof word) {
        memcpy(&word, from + done, sizeof word);
        word = __builtin_bswap64(word);
        /* That has also reversed the order of the values. */
        word = size <= 4 ? word << 32 | word >> 32 : word;
        word = size <= 2 ? (word & 0xffff0000ffff) << 16 | (word >> 16 & 0xffff0000ffff) : word;
        memcpy(to + done, &word, sizeof word);
    }
    for (; done < bytes; done++)
        to[done] = from[done ^ (size - 1)];
}

kmcl_status read_binary(const kmcl_options *options, sheet *file)
{
    const kmcl_type type = file->cells.layout.type;
    const size_t size = kmcl_type_size(type);
    file->complete = type != KMCL_FLOAT16 && type != KMCL_FLOAT32 && type != KMCL_FLOAT64;
    if (!file->foreign_byte_order || size == 1)
        return KMCL_OK;

    const char *from = file->cells.values;
    const size_t bytes = (size_t)(file->input.bytes + file->input.size - from);
    char *swapped = allocate_bulk(options, bytes, 1);
    swap_bytes(from, bytes, size, swapped);
    file->cells.values = file->copy = swapped;
    source_close(&file->input);
    return KMCL_OK;
}

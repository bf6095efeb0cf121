/* NumPy's .npy: a magic string, a version, and a Python dictionary that describes the values. */
#include "io/npy.h"

#include "base/sizes.h"
#include "io/console.h"
#include "io/format.h"

#include <ctype.h>
#include <string.h>

#define MAGIC "\x93NUMPY"
constexpr int VERSION_AT = 6;
constexpr int LENGTH_AT = 8;
constexpr int WRITTEN_HEADER_BYTES = 128;

static const struct {
    const char *code;
    kmcl_type type;
} types[] = {
    {"f2", KMCL_FLOAT16}, {"f4", KMCL_FLOAT32}, {"f8", KMCL_FLOAT64}, {"i1", KMCL_INT8},
    {"i2", KMCL_INT16},   {"i4", KMCL_INT32},   {"i8", KMCL_INT64},   {"u1", KMCL_UINT8},
    {"u2", KMCL_UINT16},  {"u4", KMCL_UINT32},  {"u8", KMCL_UINT64},  {"b1", KMCL_UINT8},
};

/* Where a key's value starts; "" if the key is absent. */
static const char *value_of(const char *dictionary, const char *key)
{
    const char *at = strstr(dictionary, key);
    at = at ? strchr(at, ':') : nullptr;
    return at ? at + 1 + strspn(at + 1, " ") : "";
}

/* Dimensions past the first become the columns. Returns how many there are; 0 if malformed. */
static size_t parse_shape(const char *at, size_t *rows, size_t *columns)
{
    size_t dimensions = 0;
    *rows = *columns = 1;
    if (*at++ != '(')
        return 0;
    while (isdigit((unsigned char)*at)) {
        char *after = nullptr;
        size_t *extent = dimensions++ ? columns : rows;
        *extent = kmcl_times(*extent, strtoull(at, &after, 10));
        at = after + strspn(after, "L, ");
    }
    return *at == ')' ? dimensions : 0;
}

static kmcl_status describe(const char *dictionary, size_t offset, sheet *file)
{
    const char *name = file->input.name, *order = value_of(dictionary, "fortran_order");
    const bool by_column = strncmp(order, "True", 4) == 0;
    size_t rows = 0, columns = 0;
    const size_t dimensions = parse_shape(value_of(dictionary, "shape"), &rows, &columns);
    if (!dimensions || (!by_column && strncmp(order, "False", 5) != 0))
        return FAIL(KMCL_ERROR_INPUT, "%s: the .npy header gives no shape and order of an array",
                    name);
    if (by_column && dimensions > 2)
        return FAIL(KMCL_ERROR_INPUT,
                    "%s has %zu dimensions in Fortran order; reshape it to rows x features", name,
                    dimensions);

    char byte_order = 0, code[8] = "";
    sscanf(value_of(dictionary, "descr"), "%*1['\"]%c%7[^'\"]", &byte_order, code);
    file->foreign_byte_order = byte_order == (HOST_IS_BIG_ENDIAN ? '<' : '>');
    for (size_t i = 0; i < KMCL_COUNT(types); i++)
        if (strcmp(code, types[i].code) == 0)
            return sheet_place(
                file, offset,
                (by_column ? kmcl_column_major : kmcl_row_major)(types[i].type, rows, columns));
    return FAIL(KMCL_ERROR_INPUT,
                "%s holds values of type '%s', not real numbers or integers of up to 64 bits; "
                "convert them with astype(float)",
                name, *code ? code : "record");
}

static bool probe_npy([[maybe_unused]] const format *self, const source *input)
{
    return source_starts_with(input, MAGIC);
}

static kmcl_status open_npy(const format *self, [[maybe_unused]] const kmcl_options *options,
                            sheet *file)
{
    const source *input = &file->input;
    if (!probe_npy(self, input) || input->size < LENGTH_AT + sizeof(uint32_t))
        return FAIL(KMCL_ERROR_INPUT, "%s does not start with a .npy header", input->name);
    const int version = (unsigned char)input->bytes[VERSION_AT];
    if (version < 1 || version > 3)
        return FAIL(KMCL_ERROR_INPUT, "%s is of the unknown .npy version %d", input->name, version);
    const size_t start = LENGTH_AT + (version == 1 ? sizeof(uint16_t) : sizeof(uint32_t));
    const size_t length = little_endian(input->bytes + LENGTH_AT, start - LENGTH_AT);
    if (length > input->size - start)
        return FAIL(KMCL_ERROR_INPUT, "%s is cut short within its .npy header", input->name);

    char *dictionary = allocated(strndup(input->bytes + start, length));
    const kmcl_status status = describe(dictionary, start + length, file);
    free(dictionary);
    return status;
}

const format npy_format = {
    .extension = ".npy", .probe = probe_npy, .open = open_npy, .read = read_binary};

void npy_write_header(FILE *stream, kmcl_type type, size_t rows, size_t columns)
{
    size_t entry = 0;
    while (types[entry].type != type)
        entry++;
    /* A precision of zero prints nothing for the value 0. */
    char *dictionary = formatted("{'descr': '%c%s', 'fortran_order': False, 'shape': (%zu,%.0zu)}",
                                 HOST_IS_BIG_ENDIAN ? '>' : '<', types[entry].code, rows, columns);
    const int length = WRITTEN_HEADER_BYTES - LENGTH_AT - sizeof(uint16_t);
    fprintf(stream, MAGIC "%c%c%c%c%-*s\n", 1, 0, length, 0, length - 1, dictionary);
    free(dictionary);
}

#include "model/safetensors.h"

#include "base/json.h"
#include "base/sizes.h"
#include "base/status.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "safetensors files are little-endian");

constexpr int MAX_HEADER_BYTES = 100000000; /* the format's own limit */
constexpr int HEADER_ALIGNMENT = 8;

static const char metadata_key[] = "__metadata__";

#define BAD_FILE(...) KMCL_FAIL(KMCL_ERROR_FILE, __VA_ARGS__)

size_t kmcl_tensor_bytes(const kmcl_tensor *tensor)
{
    return kmcl_times(kmcl_times(kmcl_max(tensor->rows, 1), tensor->columns),
                      kmcl_type_size(tensor->type));
}

static const char *dtype_name(kmcl_type type)
{
    return type == KMCL_FLOAT32 ? "F32" : "F64";
}

static json_t *describe(const kmcl_tensor *tensor, size_t start, size_t end)
{
    const json_int_t columns = (json_int_t)tensor->columns;
    json_t *shape = tensor->rows ? json_pack("[II]", (json_int_t)tensor->rows, columns)
                                 : json_pack("[I]", columns);
    return json_pack("{s:s, s:o, s:[II]}", "dtype", dtype_name(tensor->type), "shape", shape,
                     "data_offsets", (json_int_t)start, (json_int_t)end);
}

/* NULL if memory ran out. */
static char *header_text(json_t *metadata, const kmcl_tensor *tensors, size_t count)
{
    json_t *header = json_pack("{s:O}", metadata_key, metadata);
    int failed = 0;
    for (size_t i = 0, start = 0; i < count; i++) {
        const size_t end = start + kmcl_tensor_bytes(&tensors[i]);
        failed |= json_object_set_new(header, tensors[i].name, describe(&tensors[i], start, end));
        start = end;
    }
    char *text = failed ? nullptr : kmcl_json_text(header, JSON_COMPACT);
    json_decref(header);
    return text;
}

/* Closes the stream. */
static bool write_all(FILE *stream, const char *header, const kmcl_tensor *tensors, size_t count)
{
    const uint64_t length = kmcl_round_up(strlen(header), HEADER_ALIGNMENT);
    bool written = fwrite(&length, sizeof length, 1, stream) == 1 &&
                   fprintf(stream, "%-*s", (int)length, header) > 0;
    for (size_t i = 0; i < count && written; i++)
        written = fwrite(tensors[i].values, kmcl_tensor_bytes(&tensors[i]), 1, stream) == 1;
    written = written && fflush(stream) == 0 && fsync(fileno(stream)) == 0;
    return fclose(stream) == 0 && written;
}

/* A new name in the same folder, since rename() works only within one file system. */
static char *draft_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    uint64_t unique = (uint64_t)getpid();
    char *name = nullptr;
    (void)!getrandom(&unique, sizeof unique, 0);
    const int length = asprintf(&name, "%.*s.kmeans-cl-%016" PRIx64,
                                slash ? (int)(slash + 1 - path) : 0, path, unique);
    return length < 0 ? nullptr : name;
}

static kmcl_status replace_file(const char *path, const char *draft, const char *header,
                                const kmcl_tensor *tensors, size_t count)
{
    struct stat old;
    const bool exists = stat(path, &old) == 0;
    if (exists && !S_ISREG(old.st_mode))
        return BAD_FILE("cannot write %s: it is not a regular file", path);
    FILE *stream = fopen(draft, "wbxe");
    if (!stream)
        return BAD_FILE("cannot write %s: %s", path, strerror(errno));
    if (exists) /* A private file stays private. Some file systems have no modes. */
        (void)fchmod(fileno(stream), old.st_mode & ACCESSPERMS);
    if (write_all(stream, header, tensors, count) && rename(draft, path) == 0)
        return KMCL_OK;
    kmcl_set_error("cannot write %s: %s", path, strerror(errno));
    unlink(draft);
    return KMCL_ERROR_FILE;
}

kmcl_status kmcl_safetensors_write(const char *path, const char *draft, json_t *metadata,
                                   const kmcl_tensor *tensors, size_t count)
{
    char *header = header_text(metadata, tensors, count);
    char *name = draft ? strdup(draft) : draft_name(path);
    kmcl_status status = KMCL_OK;
    if (!header || !name)
        status = KMCL_OUT_OF_MEMORY();
    else if (strlen(header) > MAX_HEADER_BYTES)
        status = BAD_FILE("cannot write %s: the column names take more than 100 MB", path);
    else
        status = replace_file(path, name, header, tensors, count);
    free(name);
    free(header);
    return status;
}

static kmcl_status read_bytes(FILE *stream, size_t bytes, char **into)
{
    *into = malloc(kmcl_max(bytes, 1));
    if (!*into)
        return KMCL_OUT_OF_MEMORY();
    if (fread(*into, 1, bytes, stream) == bytes)
        return KMCL_OK;
    return BAD_FILE("%s", ferror(stream) ? strerror(errno) : "the file is truncated");
}

static kmcl_status read_header(FILE *stream, size_t bytes, kmcl_safetensors *file)
{
    char *text = nullptr;
    kmcl_status status = read_bytes(stream, bytes, &text);
    if (status == KMCL_OK) {
        status = kmcl_json_parse(text, bytes, &file->header);
        file->metadata = json_object_get(file->header, metadata_key);
        if (status == KMCL_ERROR_FILE)
            kmcl_set_error("the file is damaged: its header is not JSON (%s)", kmcl_last_error());
    }
    free(text);
    return status;
}

static size_t end_of_tensors(json_t *header)
{
    size_t end = 0;
    for (void *entry = json_object_iter(header); entry;
         entry = json_object_iter_next(header, entry)) {
        const json_t *offsets = json_object_get(json_object_iter_value(entry), "data_offsets");
        end = kmcl_max(end, (size_t)json_integer_value(json_array_get(offsets, 1)));
    }
    return end;
}

static kmcl_status read_stream(FILE *stream, kmcl_safetensors *file)
{
    struct stat facts;
    if (fstat(fileno(stream), &facts) != 0 || !S_ISREG(facts.st_mode))
        return BAD_FILE("it is not a regular file");
    uint64_t header_bytes = 0;
    if (fread(&header_bytes, sizeof header_bytes, 1, stream) != 1)
        return BAD_FILE("the file is empty or truncated");
    if (header_bytes > MAX_HEADER_BYTES)
        return BAD_FILE("it is not a safetensors file, or its start is damaged");
    const size_t rest = (size_t)facts.st_size - sizeof header_bytes;
    if (header_bytes > rest)
        return BAD_FILE("the file is truncated: it ends inside its header");
    KMCL_TRY(read_header(stream, header_bytes, file));

    file->data_bytes = end_of_tensors(file->header);
    if (file->data_bytes != rest - header_bytes)
        return BAD_FILE("the file is %s: it has %zu bytes of values, where its header says %zu",
                        file->data_bytes > rest - header_bytes ? "truncated" : "damaged",
                        (size_t)(rest - header_bytes), file->data_bytes);
    return read_bytes(stream, file->data_bytes, &file->data);
}

kmcl_status kmcl_safetensors_read(const char *path, kmcl_safetensors *file)
{
    FILE *stream = fopen(path, "rbe");
    if (!stream)
        return errno == ENOMEM ? KMCL_OUT_OF_MEMORY() : BAD_FILE("%s", strerror(errno));
    const kmcl_status status = read_stream(stream, file);
    fclose(stream);
    return status;
}

void kmcl_safetensors_close(kmcl_safetensors *file)
{
    json_decref(file->header);
    free(file->data);
}

const char *kmcl_safetensors_field(const kmcl_safetensors *file, const char *key)
{
    return json_string_value(json_object_get(file->metadata, key));
}

bool kmcl_safetensors_field_is(const kmcl_safetensors *file, const char *key, const char *expected)
{
    const char *found = kmcl_safetensors_field(file, key);
    return found && strcmp(found, expected) == 0;
}

kmcl_status kmcl_safetensors_find(const kmcl_safetensors *file, const char *name,
                                  kmcl_tensor *tensor)
{
    /* Unpacking an object would allocate, and a lack of memory would pass for damage. */
    const json_t *entry = json_object_get(file->header, name);
    const char *dtype = json_string_value(json_object_get(entry, "dtype"));
    json_t *shape = json_object_get(entry, "shape");
    json_int_t start = 0;
    json_int_t end = 0;
    json_int_t rows = 0;
    json_int_t columns = 0;
    const bool described =
        dtype && json_unpack(json_object_get(entry, "data_offsets"), "[II!]", &start, &end) == 0 &&
        (json_array_size(shape) == 1
             ? json_unpack(shape, "[I]", &columns) == 0
             : json_unpack(shape, "[II!]", &rows, &columns) == 0 && rows > 0);
    if (!described)
        return BAD_FILE("the file is damaged: it does not describe the tensor `%s`", name);

    const kmcl_type type = strcmp(dtype, dtype_name(KMCL_FLOAT32)) ? KMCL_FLOAT64 : KMCL_FLOAT32;
    *tensor = (kmcl_tensor){name, type, (size_t)rows, (size_t)columns, nullptr};
    if (strcmp(dtype, dtype_name(type)) != 0 || columns <= 0 || start < 0 || start > end ||
        (size_t)(end - start) != kmcl_tensor_bytes(tensor))
        return BAD_FILE("the file is damaged: the type, shape and size of `%s` disagree", name);
    tensor->values = file->data + start;
    return KMCL_OK;
}

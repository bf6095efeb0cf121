/* The safetensors container: an 8-byte length, a JSON header of that length, then the tensors. */
#ifndef KMCL_MODEL_SAFETENSORS_H
#define KMCL_MODEL_SAFETENSORS_H

#include <kmeans_cl/common.h>

#include <jansson.h>

/* A float32 or float64 matrix, or a vector if `rows` is 0. */
typedef struct kmcl_tensor {
    const char *name;
    kmcl_type type;
    size_t rows;
    size_t columns;
    const void *values; /* perhaps unaligned */
} kmcl_tensor;

size_t kmcl_tensor_bytes(const kmcl_tensor *tensor);

/* The file appears whole or not at all. `metadata` is an object of strings. `draft` names it while
 * it is being written; NULL for a new name. */
kmcl_status kmcl_safetensors_write(const char *path, const char *draft, json_t *metadata,
                                   const kmcl_tensor *tensors, size_t count);

typedef struct kmcl_safetensors {
    json_t *header;
    const json_t *metadata; /* NULL if there is none */
    char *data;
    size_t data_bytes;
} kmcl_safetensors;

/* Fills a zeroed struct, which the caller closes after a failure too. Messages omit the path. */
kmcl_status kmcl_safetensors_read(const char *path, kmcl_safetensors *file);
void kmcl_safetensors_close(kmcl_safetensors *file);

/* A string of the metadata; NULL if there is no such key. */
const char *kmcl_safetensors_field(const kmcl_safetensors *file, const char *key);
bool kmcl_safetensors_field_is(const kmcl_safetensors *file, const char *key, const char *expected);

/* Its values belong to the file. */
kmcl_status kmcl_safetensors_find(const kmcl_safetensors *file, const char *name,
                                  kmcl_tensor *tensor);

#endif

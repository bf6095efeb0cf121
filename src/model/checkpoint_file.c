#include "model/checkpoint_file.h"

#include "base/files.h"
#include "base/hash.h"
#include "base/status.h"

#include <kmeans_cl/fit.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define FORMAT "kmeans-cl checkpoint"
#define FORMAT_VERSION "1"

static uint64_t add_tensor(uint64_t sum, const kmcl_tensor *tensor)
{
    sum = kmcl_hash(sum, tensor->name, strlen(tensor->name));
    return kmcl_hash(sum, tensor->values, kmcl_tensor_bytes(tensor));
}

kmcl_status kmcl_checkpoint_file_write(const char *path, json_t *metadata,
                                       const kmcl_tensor *tensors, size_t count)
{
    uint64_t sum = KMCL_HASH_START;
    for (size_t i = 0; i < count; i++)
        sum = add_tensor(sum, &tensors[i]);
    /* Always the same draft, so that kills leave no pile of them. */
    char *draft = nullptr;
    if (json_object_set_new(metadata, "format", json_string(FORMAT)) ||
        json_object_set_new(metadata, "format_version", json_string(FORMAT_VERSION)) ||
        json_object_set_new(metadata, "checksum", json_string(kmcl_hex(sum).digits)) ||
        asprintf(&draft, "%s" KMCL_CHECKPOINT_DRAFT, path) < 0)
        return KMCL_OUT_OF_MEMORY();
    kmcl_make_parents(draft, ACCESSPERMS);
    unlink(draft);
    const kmcl_status status = kmcl_safetensors_write(path, draft, metadata, tensors, count);
    free(draft);
    return status;
}

kmcl_status kmcl_checkpoint_file_read(const char *path, kmcl_safetensors *file)
{
    KMCL_TRY(kmcl_safetensors_read(path, file));
    if (!kmcl_safetensors_field_is(file, "format", FORMAT))
        return KMCL_FAIL(KMCL_ERROR_FILE, "it is a safetensors file, but not a checkpoint");
    return KMCL_OK;
}

kmcl_status kmcl_checkpoint_file_check(const kmcl_safetensors *file)
{
    const char *version = kmcl_safetensors_field(file, "format_version");
    if (!kmcl_safetensors_field_is(file, "format_version", FORMAT_VERSION))
        return KMCL_FAIL(KMCL_ERROR_FILE,
                         "it has format version %.20s, and this kmeans-cl (" KMCL_VERSION
                         ") reads version " FORMAT_VERSION,
                         version ? version : "none");
    uint64_t sum = KMCL_HASH_START;
    for (void *entry = json_object_iter(file->header); entry;
         entry = json_object_iter_next(file->header, entry)) {
        kmcl_tensor tensor;
        if (json_object_iter_value(entry) == file->metadata)
            continue;
        KMCL_TRY(kmcl_safetensors_find(file, json_object_iter_key(entry), &tensor));
        sum = add_tensor(sum, &tensor);
    }
    if (!kmcl_safetensors_field_is(file, "checksum", kmcl_hex(sum).digits))
        return KMCL_FAIL(KMCL_ERROR_FILE, "the file is damaged: its checksum does not match");
    return KMCL_OK;
}

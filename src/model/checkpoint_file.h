/* The checkpoint file. docs/checkpoints.md defines the format. */
#ifndef KMCL_MODEL_CHECKPOINT_FILE_H
#define KMCL_MODEL_CHECKPOINT_FILE_H

#include "model/safetensors.h"

/* Adds the format's own keys to `metadata`, and makes the folder if need be. */
kmcl_status kmcl_checkpoint_file_write(const char *path, json_t *metadata,
                                       const kmcl_tensor *tensors, size_t count);

/* As kmcl_safetensors_read(), and fails unless the file says that it is a checkpoint. */
kmcl_status kmcl_checkpoint_file_read(const char *path, kmcl_safetensors *file);

/* Fails if the checkpoint is damaged or of another format version. */
kmcl_status kmcl_checkpoint_file_check(const kmcl_safetensors *file);

#endif

library_sources += files('checkpoint_file.c', 'model.c', 'model_file.c', 'safetensors.c')

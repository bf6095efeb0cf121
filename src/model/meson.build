library_sources += files('model.c', 'model_file.c', 'safetensors.c')

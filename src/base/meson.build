library_sources += files('host_memory.c', 'json.c', 'layout.c', 'limbs.c', 'parallel.c', 'status.c')

library_sources += files('host_memory.c', 'layout.c', 'limbs.c', 'parallel.c', 'status.c')

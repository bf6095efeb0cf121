library_sources += files('layout.c', 'limbs.c', 'parallel.c', 'status.c')

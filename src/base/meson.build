library_sources += files('layout.c', 'status.c')

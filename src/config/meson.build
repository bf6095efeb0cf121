library_sources += files('options.c', 'settings.c', 'table.c', 'value.c', 'yaml.c')

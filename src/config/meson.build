library_sources += files('options.c', 'parse.c', 'settings.c', 'table.c', 'value.c', 'yaml.c')

library_sources += files('convert.c', 'extrema.c', 'reduce.c', 'sample.c', 'scatter.c')

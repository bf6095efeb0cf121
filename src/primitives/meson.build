library_sources += files(
  'checksum.c',
  'convert.c',
  'extrema.c',
  'fold.c',
  'public.c',
  'reduce.c',
  'sample.c',
  'scatter.c',
  'search.c',
  'serial_limit.c',
  'span.c',
)

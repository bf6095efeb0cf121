library_sources += files(
  'axes.c',
  'choose.c',
  'direct.c',
  'labeler.c',
  'screen.c',
  'sieve.c',
  'sketch.c',
  'sketch_cpu.c',
  'sketch_gpu.c',
  'sketcher.c',
)

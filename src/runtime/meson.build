library_sources += files(
  'binary_cache.c',
  'buffer.c',
  'context.c',
  'device.c',
  'hopper.c',
  'job.c',
  'launch.c',
  'program.c',
  'rows.c',
  'signals.c',
  'transfer.c',
  'tuning.c',
)

library_sources += files(
  'global_atomic.c',
  'global_tables.c',
  'masses.c',
  'part_global.c',
  'part_local.c',
  'part_private.c',
  'pooling.c',
  'registry.c',
  'sums.c',
  'updater.c',
)

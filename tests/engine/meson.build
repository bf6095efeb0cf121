groups = [
  'cache',
  'cases',
  'checkpoint',
  'data',
  'device',
  'fit',
  'labeling',
  'predict',
  'process',
  'property',
  'races',
  'range',
  'ranks',
  'reference',
  'refusals',
  'refine',
  'seeding',
  'sizes',
  'strategies',
  'streaming',
  'variants',
]

sources = ['main.c']
foreach group : groups
  sources += 'test_@0@.c'.format(group)
endforeach

test_engine = executable(
  'test_engine',
  sources,
  dependencies: [test_support_dep, opencl_dep, threads_dep],
)

# Building kernels takes most of the time, so the groups that build the most start first.
# The group `races` is for Oclgrind, and adds nothing without it.
foreach group : groups
  if group == 'races'
    continue
  endif
  test(
    group,
    test_engine,
    args: group,
    suite: 'engine',
    timeout: 900,
    priority: group in ['labeling', 'sizes', 'strategies'] ? 1 : 0,
  )
endforeach

test('slow', test_engine, args: 'slow', suite: 'slow', timeout: 3600)

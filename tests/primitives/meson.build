test_primitives = executable(
  'test_primitives',
  'arrays.c',
  'main.c',
  'test_calls.c',
  'test_folds.c',
  'test_masses.c',
  'test_movement.c',
  dependencies: [test_support_dep, opencl_dep],
)

test('primitives', test_primitives, timeout: 900, priority: 1)

test_tuning = executable(
  'test_tuning',
  'test_tuning.c',
  dependencies: [test_support_dep, threads_dep],
)

test('tuning', test_tuning, timeout: 900)

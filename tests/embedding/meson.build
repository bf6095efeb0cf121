test_embedding = executable(
  'test_embedding',
  'test_embedding.c',
  dependencies: [test_support_dep, opencl_dep, threads_dep],
)
test('embedding', test_embedding, suite: 'embedding', timeout: 600)

test_model = executable(
  'test_model',
  'test_model.c',
  c_args: '-DFIXTURE="@0@"'.format(meson.current_source_dir() / 'version1.safetensors'),
  dependencies: test_support_dep,
)
test('model', test_model, suite: 'model')

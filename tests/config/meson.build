# Linked whole, since the tests also read the settings that the engine would get.
test_config = executable(
  'test_config',
  'test_config.c',
  include_directories: private_include,
  link_whole: libkmeans_cl.get_static_lib(),
  c_args: '-DSOURCE_ROOT="@0@"'.format(meson.project_source_root()),
  dependencies: test_support_dep,
)
test('config', test_config, suite: 'config')

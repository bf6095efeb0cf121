test_devices = executable(
  'test_devices',
  'test_devices.c',
  export_dynamic: true,
  dependencies: [test_support_dep, opencl_dep.partial_dependency(compile_args: true)],
)

test('devices', test_devices)

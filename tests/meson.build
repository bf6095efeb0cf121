cmocka_dep = dependency('cmocka')

# PoCL would otherwise hide an integer division by zero anywhere in the process.
test_environment = environment()
test_environment.set('POCL_SIGFPE_HANDLER', '0')
# No test reads or writes the winners that the user has tuned.
test_environment.set('KMEANS_CL_TUNING_DIR', '')
# Saving a binary makes PoCL compile it twice, and PoCL has a cache of its own.
test_environment.set('KMEANS_CL_CACHE_DIR', '')

add_test_setup('default', is_default: true, exclude_suites: ['slow'], env: test_environment)
add_test_setup('slow', env: test_environment)
subdir('support')
subdir('engine')
subdir('devices')
subdir('config')
subdir('model')
subdir('embedding')
subdir('primitives')
subdir('tuning')
subdir('faults')
if get_option('command')
  subdir('fuzz')
endif

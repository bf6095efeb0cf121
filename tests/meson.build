cmocka_dep = dependency('cmocka')

# PoCL would otherwise hide an integer division by zero anywhere in the process.
test_environment = environment()
test_environment.set('POCL_SIGFPE_HANDLER', '0')
# No test reads or writes the winners that the user has tuned.
test_environment.set('KMEANS_CL_TUNING_DIR', '')

# Either setting keeps PoCL from compiling each kernel twice. The first runs the command's code, and
# shares its cache; the second runs the code that PoCL makes for other programs.
as_the_command = test_environment
as_the_command.set('POCL_WORK_GROUP_SPECIALIZATION', '0')
as_other_programs = test_environment
as_other_programs.set('KMEANS_CL_CACHE_DIR', '')

add_test_setup('default', is_default: true, exclude_suites: ['slow'], env: as_the_command)
add_test_setup('slow', env: as_other_programs)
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

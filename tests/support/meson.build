# The reference checks the library, so it stays optimised whatever the build is for.
reference_library = static_library(
  'reference',
  'exact.c',
  'reference.c',
  'reference_variants.c',
  include_directories: public_include,
  c_args: ['-O3', '-fno-sanitize=all'],
)

test_support_dep = declare_dependency(
  sources: files('harness.c', 'problem.c', 'runner.c', 'samples.c', 'scope.c', 'team.c'),
  link_with: reference_library,
  include_directories: include_directories('.'),
  dependencies: [kmeans_cl_dep, cmocka_dep, math_dep, threads_dep],
)

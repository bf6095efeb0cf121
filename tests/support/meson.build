# The reference checks the library, so it stays optimised whatever the build is for.
reference_library = static_library(
  'reference',
  'exact.c',
  'reference.c',
  'reference_variants.c',
  include_directories: public_include,
  c_args: ['-O3', '-fno-sanitize=all'],
)

support_deps = [kmeans_cl_dep, cmocka_dep, math_dep, threads_dep]
support_library = static_library(
  'support',
  files('harness.c', 'problem.c', 'runner.c', 'samples.c', 'scope.c', 'team.c'),
  dependencies: support_deps,
)

test_support_dep = declare_dependency(
  link_with: [support_library, reference_library],
  include_directories: include_directories('.'),
  dependencies: support_deps,
)

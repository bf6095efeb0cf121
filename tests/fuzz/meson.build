readers_dep = declare_dependency(
  sources: 'readers.c',
  include_directories: private_include,
  link_with: command_library,
  link_args: '-Wl,--wrap=kmcl_safetensors_field_is',
  dependencies: [kmeans_cl_static_dep, io_deps, mpi_dep],
)

replay = executable('replay', 'replay.c', link_language: 'cpp', dependencies: readers_dep)
test('fuzz_corpus', replay, workdir: meson.current_source_dir(), timeout: 600, priority: -1)

# Needs Clang.
executable(
  'fuzz',
  'fuzz.c',
  link_language: 'cpp',
  link_args: '-fsanitize=fuzzer',
  dependencies: readers_dep,
  build_by_default: false,
)

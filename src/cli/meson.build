kmeans_cl_command = executable(
  'kmeans-cl',
  io_sources,
  files('arguments.c', 'fit.c', 'generate.c', 'job.c', 'listings.c', 'main.c', 'predict.c'),
  include_directories: private_include,
  # Statically, so that the installed command needs no library path.
  dependencies: [kmeans_cl_static_dep, io_deps],
  override_options: ['cpp_std=c++17'],
  install: true,
)

install_man('kmeans-cl.1')

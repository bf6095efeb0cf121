kmeans_cl_command = executable(
  'kmeans-cl',
  io_sources,
  files('arguments.c', 'fit.c', 'generate.c', 'job.c', 'listings.c', 'main.c', 'predict.c'),
  include_directories: [public_include, private_include],
  # Statically, so that the installed command needs no library path.
  link_with: libkmeans_cl.get_static_lib(),
  dependencies: io_deps,
  override_options: ['cpp_std=c++17'],
  install: true,
)

install_man('kmeans-cl.1')

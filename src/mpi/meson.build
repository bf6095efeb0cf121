mpi_sources = files('mpi.c')

libkmeans_cl_mpi = both_libraries(
  'kmeans_cl_mpi',
  mpi_sources,
  include_directories: private_include,
  dependencies: [kmeans_cl_dep, mpi_dep],
  gnu_symbol_visibility: 'hidden',
  version: meson.project_version(),
  install: true,
)
kmeans_cl_mpi_dep = declare_dependency(
  link_with: libkmeans_cl_mpi.get_shared_lib(),
  dependencies: [kmeans_cl_dep, mpi_dep],
)
meson.override_dependency('kmeans_cl_mpi', kmeans_cl_mpi_dep)

import('pkgconfig').generate(
  libkmeans_cl_mpi,
  name: 'kmeans_cl_mpi',
  description: 'Exact k-means on the ranks of an MPI communicator',
  requires: ['kmeans_cl', 'ompi-c'],
)

# A project of its own. It uses the installed library, or a checkout in subprojects/kmeans-cl.
project('kmeans-cl-examples', 'c', meson_version: '>=1.13', default_options: ['c_std=c23'])

kmeans_cl = dependency(
  'kmeans_cl',
  fallback: 'kmeans-cl',
  default_options: ['command=false'],
)

executable('host_arrays', 'host_arrays.c', dependencies: kmeans_cl)
executable('opencl_buffers', 'opencl_buffers.c', dependencies: [kmeans_cl, dependency('OpenCL')])
executable('own_strategy', 'own_strategy.c', dependencies: kmeans_cl)

kmeans_cl_mpi = dependency('kmeans_cl_mpi', required: false)
if kmeans_cl_mpi.found()
  executable('mpi_ranks', 'mpi_ranks.c', dependencies: kmeans_cl_mpi)
endif

project(
  'kmeans-cl',
  'c',
  version: '0.1.0',
  meson_version: '>=1.13',
  default_options: ['c_std=c23', 'cpp_std=c++23', 'buildtype=release', 'warning_level=2'],
)

cc = meson.get_compiler('c')
# Clang builds the fuzzers.
if cc.version().version_compare(cc.get_id() == 'clang' ? '<22' : '<16')
  error('kmeans-cl needs GCC 16 or Clang 22, but CC is', cc.get_id(), cc.version())
endif

add_project_arguments(
  '-D_GNU_SOURCE',
  '-DCL_TARGET_OPENCL_VERSION=120',
  '-DKMCL_VERSION="@0@"'.format(meson.project_version()),
  # Host arithmetic that decides a result must round alike on every processor.
  '-ffp-contract=off',
  '-Wshadow',
  '-Wmissing-prototypes',
  '-Wvla',
  language: 'c',
)

math_dep = cc.find_library('m', required: false)
threads_dep = dependency('threads')
dl_dep = dependency('dl')
opencl_dep = dependency('OpenCL')
yaml_dep = dependency('yaml-0.1')
jansson_dep = dependency('jansson')
mpi_dep = dependency(
  'ompi-c',
  required: get_option('mpi').disable_auto_if(get_option('python')),
  include_type: 'system',
)

public_include = include_directories('include')
private_include = include_directories('src')

library_sources = []
subdir('src/base')
subdir('src/config')
subdir('src/model')
subdir('kernels')
subdir('src/runtime')
subdir('src/primitives')
subdir('src/strategies')
subdir('src/labeling')
subdir('src/engine')

libkmeans_cl = both_libraries(
  'kmeans_cl',
  library_sources,
  include_directories: [public_include, private_include],
  dependencies: [math_dep, threads_dep, dl_dep, opencl_dep, yaml_dep, jansson_dep],
  gnu_symbol_visibility: 'hidden',
  version: meson.project_version(),
  install: not get_option('python'),
)
kmeans_cl_dep = declare_dependency(
  link_with: libkmeans_cl.get_shared_lib(),
  include_directories: public_include,
)
kmeans_cl_static_dep = declare_dependency(
  link_with: libkmeans_cl.get_static_lib(),
  include_directories: public_include,
)
meson.override_dependency('kmeans_cl', kmeans_cl_dep, static: false)
meson.override_dependency('kmeans_cl', kmeans_cl_static_dep, static: true)

if get_option('python')
  subdir('python')
else
  install_subdir(
    'include/kmeans_cl',
    install_dir: get_option('includedir'),
    install_tag: 'devel',
    exclude_files: mpi_dep.found() ? [] : ['mpi.h'],
  )
  import('pkgconfig').generate(
    libkmeans_cl,
    name: 'kmeans_cl',
    description: 'Exact k-means on OpenCL devices',
  )
endif

if mpi_dep.found()
  subdir('src/mpi')
endif

if get_option('command')
  subdir('src/io')
  subdir('src/cli')
elif get_option('config') != ''
  error('-Dconfig needs -Dcommand=true')
endif

if get_option('tests')
  subdir('tests')
endif

python = import('python').find_installation(pure: false)

python.extension_module(
  '_native',
  files(
    'native/bridge.c',
    'native/data.c',
    'native/fit.c',
    'native/loan.c',
    'native/model.c',
    'native/module.c',
  ),
  include_directories: public_include,
  link_with: libkmeans_cl.get_static_lib(),
  # The process may also hold a shared libkmeans_cl of another version.
  link_args: cc.get_supported_link_arguments('-Wl,--exclude-libs,ALL'),
  limited_api: '3.11',
  subdir: 'kmeans_cl',
  install: true,
)

python.install_sources(
  'kmeans_cl/__init__.py',
  'kmeans_cl/_data.py',
  'kmeans_cl/_devices.py',
  'kmeans_cl/_estimator.py',
  'kmeans_cl/_minibatch.py',
  'kmeans_cl/_native.pyi',
  'kmeans_cl/_parameters.py',
  'kmeans_cl/_records.py',
  'kmeans_cl/py.typed',
  subdir: 'kmeans_cl',
)

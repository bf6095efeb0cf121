command_library = static_library(
  'command',
  io_sources,
  files(
    'arguments.c',
    'checkpoint.c',
    'driver_cache.c',
    'fit.c',
    'generate.c',
    'job.c',
    'listings.c',
    'main.c',
    'mixture.c',
    'predict.c',
    'tune.c',
  ),
  mpi_dep.found() ? [files('with_mpi.c'), mpi_sources] : files('without_mpi.c'),
  include_directories: [public_include, private_include],
  dependencies: [io_deps, mpi_dep],
)

# Each program is the same command with its own preset.
presets = {'kmeans-cl': files('no_preset.c')}

if get_option('config') != ''
  config = meson.project_source_root() / get_option('config')
  program = 'kmeans-' + import('fs').stem(config)
  if program in presets
    error('-Dconfig: rename the file, since its program would be ' + program)
  endif
  make_preset = executable('make_preset', 'make_preset.c', dependencies: kmeans_cl_static_dep)
  presets += {
    program: custom_target(
      'preset',
      output: 'preset.c',
      command: [make_preset, config, program],
      depend_files: files(config),
      capture: true,
    ),
  }
endif

foreach program, preset : presets
  executable(
    program,
    preset,
    include_directories: private_include,
    link_whole: command_library,
    link_language: 'cpp',
    # Statically, so that the installed command needs no library path.
    dependencies: [kmeans_cl_static_dep, io_deps, mpi_dep],
    install: true,
  )
endforeach

install_man('kmeans-cl.1')

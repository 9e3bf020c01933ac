eigen_dep = dependency('eigen3', include_type: 'system')
tbb_dep = dependency('tbb', include_type: 'system')

public_include = include_directories('include')
private_include = include_directories('.', 'include')

# Host code that the algorithms call on every backend.
host_sources = files(
  'background/checks.cpp',
  'background/model_file.cpp',
  'background/polygon.cpp',
  'background/regions.cpp',
  'background/watch/events.cpp',
  'background/watch/tracker.cpp',
  'background/watch/watcher.cpp',
  'core/affine.cpp',
  'core/backend.cpp',
  'core/frame.cpp',
  'core/replacement_file.cpp',
  'denoise/noise_model.cpp',
  'jitter/pan_detector.cpp',
  'jitter/path_plan.cpp',
  'jitter/settings.cpp',
  'jitter/view_geometry.cpp',
  'jitter/view_path.cpp',
  'subspace/small_solves.cpp',
  'subspace/svd_step.cpp',
)

cpu_sources = files(
  'batch/alm.cpp',
  'batch/pcp.cpp',
  'batch/problem.cpp',
  'batch/rasl.cpp',
  'batch/spectrum.cpp',
  'cpu/background.cpp',
  'cpu/denoise.cpp',
  'cpu/executor.cpp',
  'cpu/fft.cpp',
  'cpu/gram.cpp',
  'cpu/jitter.cpp',
  'cpu/line_shift.cpp',
  'cpu/memory.cpp',
  'cpu/warp.cpp',
)

host_lib = static_library('rpca-host', host_sources,
  include_directories: private_include,
  dependencies: eigen_dep,
  gnu_symbol_visibility: 'inlineshidden',
  pic: true)

cpu_lib = static_library('rpca-cpu', cpu_sources,
  include_directories: private_include,
  dependencies: [eigen_dep, tbb_dep],
  gnu_symbol_visibility: 'inlineshidden',
  pic: true)

librpca = shared_library('rpca',
  link_whole: [host_lib, cpu_lib],
  link_args: '-Wl,--version-script=' + meson.current_source_dir() / 'exports.map',
  link_depends: 'exports.map',
  dependencies: tbb_dep,
  version: meson.project_version(),
  install: true)

install_subdir('include/rpca', install_dir: get_option('includedir'))

# rpca.pc finds the prefix from its own place, so that an installation can be moved. Meson's
# generator can do that only from 0.63.
pc_prefix = get_option('prefix').replace(' ', '\\ ')
if not fs.is_absolute(get_option('libdir'))
  pc_prefix = '${pcfiledir}/..'
  foreach folder : get_option('libdir').split('/')
    pc_prefix = pc_prefix / '..'
  endforeach
endif
configure_file(input: 'rpca.pc.in', output: 'rpca.pc',
  configuration: {
    'prefix': pc_prefix,
    'libdir': '${prefix}' / get_option('libdir'),
    'includedir': '${prefix}' / get_option('includedir'),
    'version': meson.project_version(),
  },
  install_dir: get_option('libdir') / 'pkgconfig')

rpca_dep = declare_dependency(link_with: librpca, include_directories: public_include)

# For tests, which reach past the exported API.
rpca_internal_dep = declare_dependency(
  link_with: [cpu_lib, host_lib],
  include_directories: private_include,
  dependencies: tbb_dep)

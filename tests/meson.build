test_main_dep = declare_dependency(
  link_with: static_library('test-main', 'support/main.cpp', dependencies: check_dep),
  include_directories: include_directories('.'),
  dependencies: check_dep)

emulated_executor_dep = []
if get_option('cuda-emulator')
  subdir('emulator')
endif

# Kernels against plain references, through for_each_executor. No Eigen here: nvcc builds them too.
kernel_suites = {
  'align': files('kernels/align.cpp', 'kernels/fft.cpp', 'kernels/jitter.cpp',
    'kernels/warp.cpp'),
  'denoise': files('kernels/denoise.cpp', 'kernels/denoise_groups.cpp',
    'kernels/denoise_repair.cpp'),
  'executor': files('kernels/executor.cpp'),
  'imaging': files('kernels/imaging.cpp'),
  'model': files('kernels/masks.cpp', 'kernels/model.cpp'),
  'render': files('kernels/render.cpp'),
  'subspace': files('kernels/subspace.cpp'),
}

# The library's host code and its public API.
library_suites = {
  'jitter': files('library/jitter_follow.cpp', 'library/jitter_lock.cpp'),
  'background': files('library/background.cpp', 'library/field.cpp',
    'library/model_file.cpp', 'library/polygon.cpp',
    'library/watcher.cpp'),
  'batch': files('library/batch.cpp'),
  'denoise': files('library/denoise_noise.cpp', 'library/denoise_stream.cpp'),
  'subspace': files('library/subspace.cpp'),
}

foreach name, sources : kernel_suites
  test('kernels-' + name, executable('kernels-' + name, sources,
    dependencies: [test_main_dep, rpca_internal_dep, emulated_executor_dep]), timeout: 600)
endforeach

foreach name, sources : library_suites
  test('library-' + name, executable('library-' + name, sources,
    dependencies: [test_main_dep, rpca_internal_dep, eigen_dep]), timeout: 600)
endforeach

if not get_option('plugin')
  subdir_done()
endif

subdir('elements')
subdir('bench')
subdir('gpu')
if get_option('cuda-emulator') and have_deepstream
  subdir('deepstream')
endif

test('demo', find_program('demo.sh'), args: get_variable('demo', disabler()),
  env: {'GST_PLUGIN_PATH': meson.project_build_root() / 'gst'}, depends: plugin, timeout: 600)

# A sanitized library loads only into sanitized programs.
if get_option('b_sanitize') == 'none'
  test('install', find_program('install/moved.sh'),
    args: [meson.project_build_root(), get_option('prefix') / get_option('libdir')],
    depends: [plugin, get_variable('cuda_module', librpca)], timeout: 600)
endif

if get_option('examples').allowed()
  test('examples', find_program('examples.py'),
    env: {
      'GST_PLUGIN_PATH': meson.project_build_root() / 'gst',
      'RPCA_EXAMPLES': meson.project_build_root() / 'examples',
    },
    depends: [plugin, frame_loop, record_clips, split_stack], timeout: 600)
endif

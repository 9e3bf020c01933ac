project('rpca', 'cpp',
  version: '0.2.0',
  license: 'LGPL-2.1-or-later',
  meson_version: '>= 0.61',
  default_options: ['cpp_std=c++17', 'buildtype=release', 'warning_level=2'])

cpp = meson.get_compiler('cpp')
fs = import('fs')

# Without the first three, loops with selects or square roots stay scalar.
add_project_arguments('-fopenmp-simd', '-fno-trapping-math', '-fno-math-errno', '-Wno-psabi',
  '-DRPCA_VERSION="@0@"'.format(meson.project_version()), language: 'cpp')

subdir('lib')
subdir('cuda')
if get_option('plugin')
  subdir('gst')
  if get_option('examples').allowed()
    subdir('examples')
  endif
endif

check_dep = dependency('check', required: get_option('tests'))
if check_dep.found()
  subdir('tests')
endif

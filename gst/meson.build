gst_deps = [
  dependency('gstreamer-1.0', version: '>= 1.20', include_type: 'system'),
  dependency('gstreamer-base-1.0', include_type: 'system'),
  dependency('gstreamer-video-1.0', include_type: 'system'),
]

base_sources = files(
  'base/allocation.cpp',
  'base/caps.cpp',
  'base/crop.cpp',
  'base/element.cpp',
  'base/filter.cpp',
  'base/frame_queue.cpp',
  'base/guard.cpp',
  'base/properties.cpp',
  'base/queue.cpp',
  'base/source.cpp',
  'base/sources.cpp',
  'memory/memory_kind.cpp',
  'memory/system.cpp',
  'meta/custom_meta.cpp',
  'meta/regions.cpp',
)

element_sources = files(
  'elements/background.cpp',
  'elements/background/boxes.cpp',
  'elements/background/explainer.cpp',
  'elements/background/report.cpp',
  'elements/denoise.cpp',
  'elements/jitter.cpp',
  'plugin.cpp',
)

subdir('memory')

gst_base_dep = declare_dependency(
  link_with: static_library('rpca-gst-base', base_sources,
    dependencies: [gst_deps, rpca_dep, gpu_memory_deps],
    gnu_symbol_visibility: 'inlineshidden',
    pic: true),
  include_directories: include_directories('.'),
  dependencies: [gst_deps, rpca_dep])

# GstAnalytics metadata, from GStreamer 1.24 on.
analytics_dep = dependency('gstreamer-analytics-1.0', include_type: 'system',
  required: get_option('analytics'))
if analytics_dep.found()
  analytics_dep = declare_dependency(compile_args: '-DRPCA_HAS_ANALYTICS',
    dependencies: analytics_dep)
endif

plugin = shared_module('gstrpca', element_sources,
  link_args: '-Wl,--version-script=' + meson.current_source_dir() / 'exports.map',
  link_depends: 'exports.map',
  dependencies: [gst_base_dep, analytics_dep],
  gnu_symbol_visibility: 'inlineshidden',
  install: true,
  install_dir: get_option('libdir') / 'gstreamer-1.0',
  install_rpath: '$ORIGIN/..')

harness_deps = [test_main_dep, gst_base_dep,
  dependency('gstreamer-check-1.0', include_type: 'system')]

harness_dep = declare_dependency(
  link_with: static_library('test-harness', '../support/harness.cpp',
    cpp_args: '-DRPCA_PLUGIN_FILE="@0@"'.format(plugin.full_path()),
    dependencies: harness_deps),
  dependencies: harness_deps)

# The elements of the plugin, through support/harness.h.
element_suites = {
  'denoise': files('denoise.cpp'),
  'jitter': files('jitter.cpp'),
  'background': files('background.cpp', 'debug_log.cpp'),
}

foreach name, sources : element_suites
  test('element-' + name, executable('element-' + name, sources,
      cpp_args: '-DRPCA_FIXTURES="@0@"'.format(meson.project_source_root() / 'tests/fixtures'),
      dependencies: [harness_dep, analytics_dep]),
    depends: plugin, timeout: 600)
endforeach

rtsp_server_dep = dependency('gstreamer-rtsp-server-1.0', include_type: 'system',
  required: get_option('tests'))
dependable_suites = ['control', 'frames', 'limits', 'neighbours', 'timing']
dependable_suites += rtsp_server_dep.found() ? ['rtsp'] : []

dependable_sources = ['dependable/modes.cpp']
foreach suite : dependable_suites
  dependable_sources += 'dependable' / suite + '.cpp'
endforeach

dependable = executable('dependable', dependable_sources,
  override_options: 'optimization=0',  # they take longer to optimise than to run
  dependencies: [harness_dep, rtsp_server_dep, dependency('threads'),
    dependency('gstreamer-app-1.0', include_type: 'system'),
    dependency('gstreamer-controller-1.0', include_type: 'system')])

foreach suite : dependable_suites
  test('dependable-' + suite, dependable, env: {'CK_RUN_SUITE': suite, 'GST_TRACERS': 'leaks'},
    depends: plugin, timeout: 600)
endforeach

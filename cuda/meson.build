cuda_host_sources = files('blas.cpp', 'fft.cpp', 'stream.cpp')
cuda_module_source = files('module.cpp')
cuda_executor_source = files('executor.cu')
cuda_processor_sources = files(
  'background.cu',
  'denoise.cu',
  'jitter.cu',
)
cuda_include = [include_directories('..'), private_include]

cuda_module_link_args = ['-Wl,--version-script=' + meson.current_source_dir() / 'exports.map']
# A missing symbol must fail the build, not the first machine that has a GPU.
cuda_module_link_args += get_option('b_sanitize') == 'none' ? ['-Wl,--no-undefined'] : []

# The toolkit's headers also serve the emulator and the plugin's GPU memory kinds.
nvcc = find_program('nvcc', '/usr/local/cuda/bin/nvcc', required: get_option('cuda').enabled())
cuda_headers_dep = dependency('', required: false)
cuda_libraries = []
if nvcc.found() and not meson.is_cross_build()
  cuda_root = fs.parent(fs.parent(nvcc.full_path()))
  headers = declare_dependency(
    include_directories: include_directories(cuda_root / 'include', is_system: true))
  if cpp.compiles('#include <cuda.h>\nstatic_assert(CUDA_VERSION >= 12020);',
                  dependencies: headers, name: 'CUDA 12.2 or later')
    cuda_headers_dep = headers
  endif
endif
if get_option('cuda-emulator') and not cuda_headers_dep.found()
  error('cuda-emulator needs the headers of CUDA 12.2 or later')
endif

cuda_option = get_option('cuda').require(cuda_headers_dep.found(),
  error_message: 'CUDA 12.2 or later is needed, with nvcc on PATH or in /usr/local/cuda')
have_cuda = cuda_option.allowed()
if have_cuda
  # The driver comes first: where it is missing, the loader then names it, and maps no other.
  foreach name : ['cuda', 'cudart_static', 'cufft', 'cublas']
    cuda_libraries += cpp.find_library(name, required: cuda_option,
      dirs: [cuda_root / 'lib64', cuda_root / 'lib64/stubs'])
    have_cuda = have_cuda and cuda_libraries[-1].found()
  endforeach
endif
summary('CUDA module', have_cuda, bool_yn: true)
if not have_cuda
  subdir_done()
endif

known_archs = []
foreach code : run_command(nvcc, '--list-gpu-code', check: true).stdout().split()
  known_archs += code.substring(3).to_int() >= 75 ? [code.substring(3)] : []
endforeach

cuda_archs = []
if get_option('cuda-archs') == ['native']
  plan = run_command(nvcc, '-arch=native', '--dryrun', '-c', cuda_executor_source, check: false)
  foreach arch : known_archs
    cuda_archs += plan.stderr().contains('compute_' + arch) ? [arch] : []
  endforeach
  cuda_archs = cuda_archs == [] ? ['75'] : cuda_archs
elif get_option('cuda-archs') == []
  foreach arch : ['75', '80', '86', '87', '89', '90', '110', '120']
    cuda_archs += arch in known_archs ? [arch] : []
  endforeach
else
  foreach given : get_option('cuda-archs')
    arch = given.strip().to_lower().replace('sm_', '').replace('.', '')
    if arch not in known_archs
      error('cuda-archs: "@0@" is neither native, on its own, nor one of @1@'.format(
        given, ', '.join(known_archs)))
    endif
    cuda_archs += arch
  endforeach
endif
summary('CUDA architectures', ', '.join(cuda_archs))

# The PTX is that of the oldest, which the driver can compile for any later GPU.
oldest_arch = cuda_archs[0]
nvcc_args = []
foreach arch : cuda_archs
  nvcc_args += '-gencode=arch=compute_@0@,code=sm_@0@'.format(arch)
  oldest_arch = arch.to_int() < oldest_arch.to_int() ? arch : oldest_arch
endforeach
nvcc_args += [
  '-gencode=arch=compute_@0@,code=compute_@0@'.format(oldest_arch),
  '-ccbin', cpp.cmd_array()[-1], '-std=c++17', '-O2', '--threads=0', '-Xfatbin=-compress-all',
  '-Xcompiler=-fPIC,-fvisibility=hidden,-Wno-psabi',
  '-Werror=' + (get_option('werror') ? 'all-warnings' : 'cross-execution-space-call'),
]
foreach folder : ['.', 'lib', 'lib/include']
  nvcc_args += '-I' + meson.project_source_root() / folder
endforeach

# Meson's own CUDA language does not rebuild a .cu file when a header changes.
nvcc_command = [nvcc, nvcc_args, '-x', 'cu', '-MD', '-MF', '@DEPFILE@', '-c', '@INPUT@',
  '-o', '@OUTPUT@']
cuda_objects = []
foreach source : cuda_executor_source + cuda_processor_sources
  cuda_objects += custom_target(
    input: source, output: '@PLAINNAME@.o', depfile: '@PLAINNAME@.d', command: nvcc_command)
endforeach

cuda_executor_lib = static_library('cuda-executor', cuda_host_sources, cuda_objects[0],
  include_directories: cuda_include,
  dependencies: cuda_headers_dep,
  gnu_symbol_visibility: 'inlineshidden',
  pic: true)

cuda_runtime_dep = declare_dependency(
  include_directories: cuda_include,
  dependencies: [cuda_headers_dep, cuda_libraries, dependency('threads'), cpp.find_library('rt')])

# librpca is listed before host_lib so that there is one copy of what it exports.
cuda_module = shared_module('rpca-cuda', cuda_module_source, cuda_objects,
  objects: cuda_executor_lib.extract_objects(cuda_host_sources),
  link_with: [librpca, host_lib],
  link_args: cuda_module_link_args,
  link_depends: 'exports.map',
  dependencies: cuda_runtime_dep,
  gnu_symbol_visibility: 'inlineshidden',
  install: true,
  install_dir: get_option('libdir') / 'rpca',
  install_rpath: cuda_root == '/usr' ? '' : cuda_root / 'lib64')

# librpca looks for the module in rpca/ beside itself, in the build tree too.
run_command('ln', '-sfn', '../cuda', meson.project_build_root() / 'lib/rpca', check: true)

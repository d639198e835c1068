# The run-time library as a Meson subproject: dependency('whittle', fallback: 'whittle'). The amalgamation has this
# file too, beside its whittle.cpp. In a checkout, CMake makes that file first.
project('whittle', 'cpp', version: '0.1.0', license: 'MIT', meson_version: '>=0.58')

if import('fs').exists('whittle.cpp')
  source = 'whittle.cpp'
else
  cmake = find_program('cmake', native: true)
  folder = meson.current_build_dir() / 'cmake'
  run_command(cmake, '-E', 'env', '--unset=CC', '--unset=CXX', cmake, '-S', meson.current_source_dir(), '-B', folder,
              '-G', 'Ninja', '-DWHITTLE_PROGRAM=OFF', check: true)
  joined = custom_target('joined', output: 'joined.log', capture: true, build_always_stale: true,
                         command: [cmake, '--build', folder, '--target', 'whittle-amalgamation'])
  source = custom_target('source', output: 'whittle.cpp', depends: joined,
                         command: [cmake, '-E', 'copy_if_different', folder / 'amalgamation/whittle.cpp', '@OUTPUT@'])
endif

cpp = meson.get_compiler('cpp')
flags = ['/utf-8', '/bigobj']
if cpp.get_argument_syntax() != 'msvc'
  flags = ['-fno-fast-math', '-ffp-contract=off']
  if host_machine.cpu_family() == 'x86'
    flags += ['-msse2', '-mfpmath=sse']
  endif
  if host_machine.system() == 'windows'
    flags += cpp.get_supported_arguments('-Wa,-mbig-obj')
    # Else each inline function has a section, and the assembler takes minutes.
    if cpp.get_id() == 'gcc' and get_option('optimization') not in ['2', '3']
      flags += ['-fno-weak', '-w']
    endif
  endif
endif

headers = include_directories('include')
threads = dependency('threads')
library = static_library('whittle', source, cpp_args: flags, include_directories: headers, dependencies: threads,
                         gnu_symbol_visibility: 'hidden',
                         override_options: ['cpp_std=c++20', 'cpp_eh=default', 'warning_level=0', 'werror=false'])
whittle_dep = declare_dependency(link_with: library, include_directories: headers, dependencies: threads)
meson.override_dependency('whittle', whittle_dep)

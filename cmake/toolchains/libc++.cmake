# Linux with clang and libc++, which is what Android's NDK has. Tests run under qemu.
include(${CMAKE_CURRENT_LIST_DIR}/root.cmake)
set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_C_COMPILER clang-19)
set(CMAKE_CXX_COMPILER clang++-19)
set(CMAKE_C_COMPILER_TARGET ${whittle_triple})
set(CMAKE_CXX_COMPILER_TARGET ${whittle_triple})
set(CMAKE_SYSROOT ${whittle_root})
set(CMAKE_CXX_FLAGS_INIT "-stdlib++-isystem ${whittle_root}/usr/lib/llvm-19/include/c++/v1")
# On 32-bit ARM, libc++ cannot throw through GCC's unwinder.
set(whittle_link "-fuse-ld=lld -stdlib=libc++ -lunwind -L${whittle_root}/usr/lib/llvm-19/lib -Wno-unused-command-line-argument")
set(CMAKE_EXE_LINKER_FLAGS_INIT "${whittle_link} -static")
set(CMAKE_SHARED_LINKER_FLAGS_INIT "${whittle_link} -static-libstdc++")
set(CMAKE_CROSSCOMPILING_EMULATOR qemu-${CMAKE_SYSTEM_PROCESSOR} -L ${whittle_root})

# 64-bit ARM, as `scripts/setup-target arm64` installs it.
set(CMAKE_SYSTEM_PROCESSOR aarch64)
set(whittle_target arm64)
set(whittle_triple aarch64-linux-gnu)
include(${CMAKE_CURRENT_LIST_DIR}/libc++.cmake)

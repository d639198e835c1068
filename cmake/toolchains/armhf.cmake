# 32-bit ARM, as `scripts/setup-target armhf` installs it.
set(CMAKE_SYSTEM_PROCESSOR arm)
set(whittle_target armhf)
set(whittle_triple armv7-linux-gnueabihf)
include(${CMAKE_CURRENT_LIST_DIR}/libc++.cmake)

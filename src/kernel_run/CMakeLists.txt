whittle_allow_short_initializers()

# The kernels on whittle's own device and threads, from files to files.
whittle_layer(kernel_run
    SOURCES astc_batch.cpp astc_device.cpp astc_pieces.cpp gpu.cpp vic_device.cpp vic_files.cpp
    PUBLIC whittle_media whittle_vulkan
    PRIVATE whittle_png)
target_include_directories(whittle_kernel_run SYSTEM PUBLIC ${WHITTLE_VOLK_DIR})
target_compile_definitions(whittle_kernel_run PUBLIC VK_NO_PROTOTYPES)

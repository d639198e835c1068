find_package(ZLIB REQUIRED)
find_path(WHITTLE_ZSTD_DIR zstd.h REQUIRED)
find_library(WHITTLE_ZSTD_LIBRARY NAMES zstd zstd_static REQUIRED)

# Image files, in and out.
whittle_layer(images
    SOURCES read_astc.cpp write_images.cpp
    PUBLIC whittle_astc whittle_system
    PRIVATE ZLIB::ZLIB ${WHITTLE_ZSTD_LIBRARY})
target_include_directories(whittle_images PUBLIC ..)
target_include_directories(whittle_images SYSTEM PRIVATE ${WHITTLE_ZSTD_DIR})

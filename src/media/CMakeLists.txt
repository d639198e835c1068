whittle_allow_short_initializers()

find_package(ZLIB REQUIRED)
find_path(WHITTLE_ZSTD_DIR zstd.h REQUIRED)
find_library(WHITTLE_ZSTD_LIBRARY NAMES zstd zstd_static REQUIRED)

# Image, video and job files, in and out.
whittle_layer(media
    SOURCES bc_error.cpp json_value.cpp read_textures.cpp vic_job.cpp write_images.cpp y4m.cpp
    PUBLIC whittle_astc whittle_system whittle_vic
    PRIVATE nlohmann_json::nlohmann_json whittle_png whittle_workload ZLIB::ZLIB ${WHITTLE_ZSTD_LIBRARY})
target_include_directories(whittle_media PUBLIC ${PROJECT_SOURCE_DIR}/kernels)
target_include_directories(whittle_media SYSTEM PRIVATE ${WHITTLE_ZSTD_DIR})

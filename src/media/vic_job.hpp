// A VIC job in JSON, with the files that it names. docs/vic.md has its keys.
#pragma once

#include <whittle/diagnostic.hpp>

#include "media/y4m.hpp"
#include "vic/job.hpp"

namespace whittle::vic {

/// Places the planes of a surface one after another from `start`, with the pitches that `where` has, and
/// returns their end. Throws Error.
std::uint64_t pack_planes(const SurfaceConfig& config, std::uint64_t start, whittle_vic_surface& where,
                          std::uint32_t row_alignment = 1);

enum class FileKind : std::uint8_t { Raw, Png, Y4m };

/// By its extension.
FileKind file_kind(const std::string& path);

struct Source {
    std::string path;
    std::string bytes;
    std::vector<std::size_t> frames;  ///< where each starts; one serves for every output frame
    std::size_t frame_size = 0;
};

struct JobFile {
    Config config;
    whittle_vic_frame where{};  ///< a slot's offsets count from its frame
    std::array<Source, WHITTLE_VIC_SLOTS> sources;
    std::size_t frame_count = 1;
    std::size_t output_size = 0;
    media::Y4mHeader video;                ///< of the output
    std::vector<std::string> other_paths;  ///< that it reads
};

/// For PNG the output becomes packed RGBA, and for Y4M packed planar YUV. Throws Error or Unsupported.
/// The files that it names are beside `path`.
JobFile parse_job(std::string_view text, const std::string& path, FileKind output,
                  std::vector<Diagnostic>& warnings);

}  // namespace whittle::vic

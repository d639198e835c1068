// Decodes ASTC files into image files.
#pragma once

#include <whittle/astc.h>
#include <whittle/diagnostic.hpp>

#include "kernel_run/processor.hpp"

#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace whittle::astc {

enum class FileKind : std::uint8_t { Png, Ktx2, Raw, Dds };

/// "png", "ktx2", "raw" or "dds", in any case.
std::optional<FileKind> file_kind(const std::string& extension);

struct Batch {
    std::string input;  ///< a file, or a folder to search
    std::string output;
    std::optional<FileKind> kind;                 ///< otherwise by the output's extension
    std::optional<whittle_astc_profile> profile;  ///< otherwise the file's
    std::optional<std::uint32_t> level;           ///< otherwise all for KTX2 and DDS, and else the first
    whittle_astc_target target = WHITTLE_ASTC_NATIVE;
    kernels::Processor processor = kernels::Processor::Best;
    std::string device;
    unsigned threads = 0;
};

struct FileTask {
    std::string input;
    std::string output;
    FileKind kind = FileKind::Png;
    bool makes_folder = false;
};

/// Throws Error for a folder that cannot be read or has no input, and std::invalid_argument if the options
/// make no sense together.
std::vector<FileTask> plan_files(const Batch& batch);

struct BatchResult {
    std::vector<Diagnostic> diagnostics;
    std::size_t failed = 0;       ///< their outputs are as they were
    std::size_t unsupported = 0;  ///< of those that failed
};

/// A file that fails does not stop the others. `on_done` is called after each, from its thread. Throws
/// Unsupported if Vulkan is asked for and there is no device.
BatchResult decode_files(const Batch& batch, const std::vector<FileTask>& tasks,
                         const std::function<void()>& on_done);

}  // namespace whittle::astc

// VIC's binary configuration, Y4M, and jobs in JSON, whose files are in the current folder.
#include "fuzz.hpp"
#include "media/vic_job.hpp"

namespace whittle {
namespace {

constexpr std::uint64_t kMostBytes = 1U << 16;

/// The buffers are as small as `whittle_vic_measure` allows, so the sanitizer sees any access past them.
void compose(std::string_view config) {
    whittle_vic_frame frame{};
    frame.config = config.data();
    whittle_vic_sizes sizes;
    if (whittle_vic_measure(&frame, &sizes).status != WHITTLE_OK) return;
    std::uint64_t in = 0;
    std::uint64_t out = 0;
    for (std::size_t plane = 0; plane < 3; ++plane) {
        for (const auto& slot : sizes.slots) in = std::max(in, slot[plane]);
        frame.output.offsets[plane] = out;
        out += sizes.output[plane];
    }
    if (in > kMostBytes * 64 || out > kMostBytes) return;
    const std::vector<std::uint8_t> sources(in, 0xA5);
    std::vector<std::uint8_t> output(out);
    whittle_vic_compose(&frame, sources.data(), sources.size(), output.data(), output.size());
}

}  // namespace

void fuzz(std::string_view bytes) {
    if (bytes.size() == WHITTLE_VIC_CONFIG_SIZE) return compose(bytes);
    if (bytes.starts_with(media::kY4mMagic)) {
        std::vector<std::size_t> starts;
        media::read_y4m(bytes, starts);
        for (const std::size_t start : starts) require(start < bytes.size(), "a frame lies in the file");
        return;
    }
    std::vector<Diagnostic> warnings;
    const vic::JobFile file =
        vic::parse_job(bytes, "job.json", static_cast<vic::FileKind>(bytes.size() % 3), warnings);
    vic::Job job;
    vic::resolve(file.config, file.where, {{kMostBytes}, {file.output_size}}, job);
}

}  // namespace whittle

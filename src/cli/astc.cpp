#include "cli/command.hpp"
#include "cli/processor_options.hpp"
#include "kernel_run/astc_batch.hpp"
#include "support/terminal.hpp"

#include <algorithm>

namespace whittle::cli {
namespace {

class Astc : public Command {
public:
    void declare(Options& options) override {
        options.argument("IN", "A .astc, KTX or KTX2 file, or a folder of them; - is standard input",
                         batch_.input);
        options.option("-o", "OUT", "A .png, .ktx2, .dds or .raw file, or for a folder a folder",
                       batch_.output);
        options.option("--format", "KIND",
                       "png, ktx2, dds or raw (default: by OUT's extension; png for a folder)",
                       [this](const std::string& text) {
                           batch_.kind = astc::file_kind(text);
                           if (!batch_.kind) throw UsageError("'" + text + "' is not png, ktx2, dds or raw");
                       });
        options.option(
            "--to", "FORMAT", "bc7, bc3, bc1, bc6h, rgba16f or rgb9e5 (default: RGBA8, or RGBA16F for HDR)",
            [this](const std::string& text) {
                constexpr std::string_view kTargets[] = {"rgba16f", "rgb9e5", "bc1", "bc3", "bc6h", "bc7"};
                const auto* found = std::ranges::find(kTargets, text);
                if (found == std::end(kTargets))
                    throw UsageError("'" + text + "' is not bc7, bc3, bc1, bc6h, rgba16f or rgb9e5");
                batch_.target = static_cast<whittle_astc_target>(WHITTLE_ASTC_FLOAT16 + (found - kTargets));
            });
        options.flag("--ldr", "Decode as linear LDR, whatever the file says",
                     [this] { choose(WHITTLE_ASTC_LDR); });
        options.flag("--srgb", "Decode as sRGB, whatever the file says",
                     [this] { choose(WHITTLE_ASTC_SRGB); });
        options.flag("--hdr", "Decode as HDR, to half floats", [this] { choose(WHITTLE_ASTC_HDR); });
        options.option("--level", "N", "Only this mip level (default: all for KTX2 and DDS, else 0)",
                       [this](const std::string& text) {
                           batch_.level = parse_number<std::uint32_t>(text);
                           if (!batch_.level) throw UsageError("'" + text + "' is not a number from 0");
                       });
        declare_processor(options, batch_.processor, batch_.device);
        options.option("-j", "N", "Threads (default: all cores)", batch_.threads, 1U);
    }

    Exit run() override {
        if (batch_.output.empty()) throw UsageError("-o is required");
        settle_processor(batch_.processor, batch_.device);
        std::vector<astc::FileTask> tasks;
        try {
            tasks = astc::plan_files(batch_);
        } catch (const std::invalid_argument& error) {
            throw UsageError(error.what());
        }
        ProgressBar bar(tasks.size());
        astc::BatchResult result = astc::decode_files(batch_, tasks, [&] { bar.advance(); });
        diagnostics = std::move(result.diagnostics);
        if (result.failed != 0 && tasks.size() > 1) {
            diagnostics.push_back(
                {Severity::Note,
                 std::to_string(result.failed) + " of " + std::to_string(tasks.size()) + " inputs failed",
                 "whittle"});
        }
        return result.failed == 0                    ? Exit::Done
               : result.failed == result.unsupported ? Exit::NoVerdict
                                                     : Exit::Failed;
    }

private:
    void choose(whittle_astc_profile profile) {
        if (batch_.profile.value_or(profile) != profile)
            throw UsageError(
                "a texture has one profile: it cannot be both sRGB and HDR, or either and --ldr");
        batch_.profile = profile;
    }

    astc::Batch batch_;
};

}  // namespace

std::unique_ptr<Command> make_astc() { return std::make_unique<Astc>(); }

}  // namespace whittle::cli

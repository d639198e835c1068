#include "cli/command.hpp"
#include "cli/shared_options.hpp"
#include "driver/program.hpp"

namespace whittle::cli {
namespace {

class Validate : public Command {
public:
    void declare(Options& options) override {
        options.arguments("IN", "SPIR-V, SPIR-V text or GLSL; - is standard input",
                          [this](const std::string& path) { files_.push_back({path}); });
        declare_input_options(options, options_);
    }

    Exit run() override {
        bool invalid = false;
        bool unknown = false;
        for (driver::StageFile& file : files_) file.stage = options_.glsl.stage;
        const auto siblings = driver::find_siblings(files_);
        for (std::size_t i = 0; i < files_.size(); ++i) {
            try {
                options_.siblings = siblings[i];
                const driver::Input input = driver::load_input(files_[i].path, options_, diagnostics);
                driver::Diagnostics broken_rules;
                const spirv::Validation validation = require_sound(input, options_.target, broken_rules);
                // With no stated target, it is held to the rules of the API that it looks made for.
                for (Diagnostic rule : broken_rules) {
                    rule.severity = Severity::Error;
                    rule.message += "\n  --target-env says what else it is for";
                    throw Error(rule);
                }
                if (validation.valid()) continue;
                diagnostics.push_back({Severity::Warning, "no verdict: " + validation.message, input.name});
                unknown = true;
            } catch (const Error& error) {
                diagnostics.push_back(error.diagnostic());
                invalid = true;
            }
        }
        return invalid ? Exit::Failed : unknown ? Exit::NoVerdict : Exit::Done;
    }

private:
    std::vector<driver::StageFile> files_;
    driver::InputOptions options_;
};

}  // namespace

std::unique_ptr<Command> make_val() { return std::make_unique<Validate>(); }

}  // namespace whittle::cli

#include "cli/command.hpp"
#include "cli/shared_options.hpp"
#include "spirv/text.hpp"
#include "support/files.hpp"
#include "support/paths.hpp"

namespace whittle::cli {
namespace {

class Assemble : public Command {
public:
    void declare(Options& options) override {
        options.argument("IN", "SPIR-V text; - is standard input", path_);
        options.option("-o", "OUT", "The module (default: a.spvasm makes a.spv here); - is standard output",
                       output_);
        declare_target_options(options, target_);
    }

    Exit run() override {
        if (output_.empty() && path_ == kStandardStream) throw UsageError("with standard input, give -o");
        if (output_.empty()) output_ = to_path(path_).filename().replace_extension(".spv").string();

        driver::Input input;
        input.name = input_name(path_);
        const std::string bytes = read_file(path_);
        if (driver::detect_kind(bytes, input.name) == driver::InputKind::Binary) {
            throw Error({Severity::Error, "this is a SPIR-V binary already", input.name});
        }
        input.words = spirv::assemble(as_text(bytes, input.name), input.name, target_);
        write_beside(input, output_, as_bytes(input.words));
        return Exit::Done;
    }

private:
    std::string path_;
    std::string output_;
    spirv::Target target_;
};

}  // namespace

std::unique_ptr<Command> make_as() { return std::make_unique<Assemble>(); }

}  // namespace whittle::cli

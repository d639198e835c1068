#include "amdgpu/report.hpp"
#include "cli/comparison.hpp"
#include "cli/shared_options.hpp"
#include "support/files.hpp"

namespace whittle::cli {
namespace {

class Isa : public Command {
public:
    void declare(Options& options) override {
        options.argument("IN", "A fragment or compute shader: GLSL, SPIR-V or SPIR-V text", path_);
        options.option("--gpu", "NAME", "gfx900 to gfx1151, as LLVM names them (default gfx1030)",
                       [this](const std::string& name) {
                           if (!amdgpu::generation_of(name))
                               throw UsageError("'" + name + "' is not one of " + amdgpu::known_gpus());
                           lowering_.gpu = name;
                       });
        options.option("--isel", "dag|global", "LLVM's instruction selector (default dag)",
                       [this](const std::string& name) {
                           if (name != "dag" && name != "global")
                               throw UsageError("'" + name + "' is neither dag nor global");
                           selector_ = name == "dag" ? amdgpu::Selector::Dag : amdgpu::Selector::Global;
                       });
        options.flag("--no-a16", "Keep every image address at 32 bits",
                     [this] { lowering_.narrows = false; });
        options.flag("--relaxed-precision", "Also narrow mediump operands", lowering_.narrows_relaxed);
        options.option("-o", "FILE", "Write the code object, or with --emit-llvm the IR", output_);
        options.flag("--emit-llvm", "Give the LLVM IR, and make no machine code", emits_ir_);
        options.flag("--json", "Print the result as JSON", json_);
        options.option("--entry", "NAME", "The entry point, if there are several", lowering_.entry);
        declare_spec_option(options, constants_);
        declare_input_options(options, input_);
    }

    Exit run() override {
        if (json_ && (emits_ir_ || output_ == kStandardStream))
            throw UsageError("--json cannot go with --emit-llvm or -o -");
        input_.glsl.debug_info = true;
        const driver::Input input = load_valid(path_, input_, constants_, diagnostics);
        std::vector<std::string> read = input.includes;
        read.push_back(input.name);
        if (!output_.empty()) refuse_to_replace_any(read, output_);
        try {
            write(amdgpu::lower(input.words, lowering_));
        } catch (const Unsupported& error) {
            Diagnostic diagnostic = error.diagnostic();
            if (diagnostic.file.empty()) diagnostic.file = input.name;
            throw Unsupported(diagnostic);
        }
        return Exit::Done;
    }

private:
    void write(const amdgpu::Lowered& lowered) const {
        const std::string screen(kStandardStream);
        if (emits_ir_) return write_file(output_.empty() ? screen : output_, lowered.ir);
        const amdgpu::Llvm llvm;
        const amdgpu::Compiled compiled = llvm.compile(lowered.ir, lowered.gpu, selector_);
        if (!output_.empty()) write_file(output_, amdgpu::to_code_object(lowered, compiled, llvm));
        if (output_ != screen)
            write_file(screen,
                       json_ ? amdgpu::to_json(lowered, compiled) : amdgpu::to_text(lowered, compiled));
    }

    std::string path_;
    std::string output_;
    bool emits_ir_ = false;
    bool json_ = false;
    amdgpu::Options lowering_;
    amdgpu::Selector selector_ = amdgpu::Selector::Dag;
    driver::InputOptions input_;
    std::vector<Specialization> constants_;
};

}  // namespace

std::unique_ptr<Command> make_isa() { return std::make_unique<Isa>(); }

}  // namespace whittle::cli

#include "cli/command.hpp"
#include "cli/shared_options.hpp"
#include "spirv/text.hpp"

namespace whittle::cli {
namespace {

class Disassemble : public Command {
public:
    void declare(Options& options) override {
        options.flag("--raw-id", "Write ids as numbers, not names",
                     [this] { style_ = spirv::IdStyle::Numbers; });
        view_.declare(options);
    }

    Exit run() override {
        return view_.print(diagnostics, ModuleView::Needs::Complete,
                           [this](spirv::WordSpan words) { return spirv::disassemble(words, style_); });
    }

private:
    ModuleView view_;
    spirv::IdStyle style_ = spirv::IdStyle::Names;
};

}  // namespace

std::unique_ptr<Command> make_dis() { return std::make_unique<Disassemble>(); }

}  // namespace whittle::cli

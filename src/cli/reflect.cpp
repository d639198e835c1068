#include "spirv/reflect.hpp"
#include "cli/command.hpp"
#include "cli/shared_options.hpp"
#include "spirv/host_program.hpp"

namespace whittle::cli {
namespace {

class Reflect : public Command {
public:
    void declare(Options& options) override {
        options.flag("--json", "No effect: the output is always JSON", [] {});
        view_.declare(options);
    }

    Exit run() override {
        return view_.print(diagnostics, ModuleView::Needs::Valid, [](spirv::WordSpan words) {
            return spirv::to_json(spirv::reflect(words), spirv::read_host_duties(spirv::Binary(words)));
        });
    }

private:
    ModuleView view_;
};

}  // namespace

std::unique_ptr<Command> make_reflect() { return std::make_unique<Reflect>(); }

}  // namespace whittle::cli

#include "cli/command.hpp"
#include "cli/processor_options.hpp"
#include "kernel_run/vic_files.hpp"

namespace whittle::cli {
namespace {

class Vic : public Command {
public:
    void declare(Options& options) override {
        options.argument("JOB", "A job in JSON; - is standard input", request_.job);
        options.option("-o", "OUT", "A .png or .y4m file; any other name gets raw planes", request_.output);
        declare_processor(options, request_.processor, request_.device);
    }

    Exit run() override {
        if (request_.output.empty()) throw UsageError("-o is required");
        settle_processor(request_.processor, request_.device);
        try {
            vic::compose_files(request_, diagnostics);
        } catch (const std::invalid_argument& error) {
            throw UsageError(error.what());
        }
        return Exit::Done;
    }

private:
    vic::Request request_;
};

}  // namespace

std::unique_ptr<Command> make_vic() { return std::make_unique<Vic>(); }

}  // namespace whittle::cli

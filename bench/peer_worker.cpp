// spirv-opt -O, as a library.
#include "support/error.hpp"
#include "worker.hpp"

#include <spirv-tools/optimizer.hpp>

namespace whittle::bench {
namespace {

spirv::Words optimize(spirv::WordSpan words) {
    std::string cause = "no message";
    spvtools::Optimizer optimizer(SPV_ENV_UNIVERSAL_1_6);  // one cannot be run twice
    optimizer.SetMessageConsumer([&](spv_message_level_t, const char*, const spv_position_t&,
                                     const char* message) { cause = message; });
    optimizer.RegisterPerformancePasses();
    spvtools::OptimizerOptions options;
    options.set_run_validator(false);
    spirv::Words output;
    if (!optimizer.Run(words.data(), words.size(), &output, options)) throw Error(cause);
    return output;
}

}  // namespace
}  // namespace whittle::bench

int main() {
    return whittle::bench::serve(
        {std::string("spirv-opt ") + spvSoftwareVersionString(), whittle::bench::optimize, nullptr});
}

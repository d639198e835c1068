#include "variants/shader.hpp"

#include "driver/input.hpp"
#include "spirv/walk.hpp"
#include "support/error.hpp"

#include <numeric>

namespace whittle::testing {

Words compile(const std::string& source, const std::string& extensions) {
    driver::InputOptions options;
    options.target.set_environment("vulkan1.1");
    driver::Diagnostics diagnostics;
    const std::string head =
        "#version 450\n" + extensions + "layout(binding = 0) buffer Dst { uint dst[16]; };\n";
    return driver::parse_input(head + source, "test.comp", options, diagnostics).words;
}

Words valid(OptimizeResult result) {
    if (!result.diagnostics.empty()) throw Error(result.diagnostics[0]);
    const spirv::Validation validation = spirv::validate(result.words);
    if (!validation.valid()) throw Error(validation.message);
    return std::move(result.words);
}

Words variant(const PreparedModule& prepared, const Words& values, Effort effort,
              std::span<const FixedUniform> fixed) {
    std::vector<MapEntry> map;
    for (std::uint32_t id = 0; id < values.size(); ++id) map.push_back({id, 4 * id, 4});
    return valid(prepared.specialize({effort, map, std::as_bytes(std::span(values)), fixed}));
}

Words run(spirv::WordSpan module, Words block, std::vector<Specialization> constants) {
    Words dst(16);
    std::iota(dst.begin(), dst.end(), 0U);
    const ExecuteResult result =
        execute(module, {.bindings = {{0, 0, std::as_writable_bytes(std::span(dst))},
                                      {0, 1, std::as_writable_bytes(std::span(block))}},
                         .push_constants = std::as_bytes(std::span(block)),
                         .specializations = std::move(constants)});
    if (result.status != ExecuteResult::Status::Done) throw Error(result.diagnostics.at(0));
    return dst;
}

std::size_t count(spirv::WordSpan module, spirv::Op op) {
    return spirv::find_all(spirv::Binary(module), op).size();
}

}  // namespace whittle::testing

#include "spirv/host_program.hpp"

#include "spirv/editor.hpp"
#include "spirv/record.hpp"
#include "support/error.hpp"

#include <algorithm>

namespace whittle::spirv {
namespace {

constexpr std::string_view kPrefix = "whittle.host ";
constexpr std::uint32_t kVersion = 1;

Op op_named(std::string_view name) {
    for (std::size_t i = 0; i < kOpCount; ++i) {
        if (name == info(static_cast<Op>(i)).name) return static_cast<Op>(i);
    }
    throw Unsupported("the host program has the unknown operation " + std::string(name));
}

void read_record(Record& record, HostDuties& duties) {
    const std::string kind = record.word();
    HostStep step{kind == "step" ? op_named(record.word()) : Op::Nop, {}};
    std::vector<std::uint32_t>& numbers = step.args;
    while (!record.done()) numbers.push_back(record.number());
    HostProgram& program = duties.program;
    const bool are_steps = std::ranges::all_of(numbers, [&](auto at) { return at < program.steps.size(); });
    if (kind == "uniform" && numbers.size() == 2) {
        duties.made_uniform.push_back(step.place());
    } else if (kind == "block" && numbers.size() == 2 && !duties.block) {
        duties.block = step.place();
    } else if (kind == "word" && numbers.size() == 1 && are_steps) {
        program.results.push_back(numbers[0]);
    } else if (kind == "step" && (step.op == Op::Load       ? numbers.size() == 3
                                  : step.op == Op::Constant ? numbers.size() == 1
                                                            : are_steps && !step.is_leaf())) {
        program.steps.push_back(std::move(step));
    } else {
        record.fail();
    }
}

}  // namespace

HostDuties read_host_duties(const Binary& binary) {
    HostDuties duties;
    std::vector<Record> records = read_records(binary, kPrefix, "host", kVersion);
    if (!records.empty() && !records[0].done()) records[0].fail();
    for (std::size_t i = 1; i < records.size(); ++i) read_record(records[i], duties);
    const std::size_t words = duties.program.results.size();
    if (words % 4 != 0 || words > kMaxUniformBytes / 4 || duties.block.has_value() != (words != 0))
        throw Error("the host records do not fill a derived block");
    return duties;
}

Words with_host_duties(const Binary& binary, const HostDuties& duties) {
    Editor editor(binary);
    const auto add = [&](const auto&... parts) { append_record(editor.records(), kPrefix, parts...); };
    add(kVersion);
    for (const DescriptorPlace& place : duties.made_uniform) add("uniform", place.set, place.binding);
    if (duties.block) add("block", duties.block->set, duties.block->binding);
    for (const HostStep& step : duties.program.steps) add("step", info(step.op).name, step.args);
    for (const std::uint32_t result : duties.program.results) add("word", result);
    return editor.write([](const Instruction& inst, Words&) { return !is_record(inst, kPrefix); });
}

}  // namespace whittle::spirv

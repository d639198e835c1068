#include "spirv/host_program.hpp"

#include "support/error.hpp"
#include "support/text.hpp"

#include <algorithm>

namespace whittle::spirv {
namespace {

constexpr std::string_view kPrefix = "whittle.host ";
constexpr std::string_view kVersion = "1";

std::string_view take_word(std::string_view& text) {
    const std::string_view word = text.substr(0, text.find(' '));
    text.remove_prefix(std::min(word.size() + 1, text.size()));
    return word;
}

Op op_named(std::string_view name) {
    for (std::size_t i = 0; i < kOpCount; ++i) {
        if (name == info(static_cast<Op>(i)).name) return static_cast<Op>(i);
    }
    throw Unsupported("the host program has the unknown operation " + std::string(name));
}

/// Returns whether it is well formed.
bool read_record(std::string_view text, HostDuties& duties) {
    const std::string_view kind = take_word(text);
    HostStep step{kind == "step" ? op_named(take_word(text)) : Op::Nop, {}};
    std::vector<std::uint32_t>& numbers = step.args;
    while (!text.empty()) {
        const auto number = parse_number<std::uint32_t>(take_word(text));
        if (!number) return false;
        numbers.push_back(*number);
    }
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
        return false;
    }
    return true;
}

Words records(const HostDuties& duties) {
    Words out;
    const auto add = [&](std::string_view kind, const std::vector<std::uint32_t>& numbers) {
        std::string text = std::string(kPrefix).append(kind);
        for (const std::uint32_t number : numbers) text += ' ' + std::to_string(number);
        Words operands;
        append_string(operands, text);
        append_instruction(out, Op::SourceExtension, operands);
    };
    add(kVersion, {});
    for (const DescriptorPlace& place : duties.made_uniform) add("uniform", {place.set, place.binding});
    if (duties.block) add("block", {duties.block->set, duties.block->binding});
    for (const HostStep& step : duties.program.steps)
        add(std::string("step ") + info(step.op).name, step.args);
    for (const std::uint32_t result : duties.program.results) add("word", {result});
    return out;
}

}  // namespace

bool is_host_record(const Instruction& inst) {
    return inst.op == Op::SourceExtension && inst.string(1).starts_with(kPrefix);
}

HostDuties read_host_duties(const Binary& binary) {
    HostDuties duties;
    bool has_version = false;
    for (const Instruction inst : binary) {
        if (inst.op == Op::Function) break;
        if (!is_host_record(inst)) continue;
        const std::string_view text = inst.string(1).substr(kPrefix.size());
        if (!has_version && text != kVersion && parse_number<std::uint32_t>(text))
            throw Unsupported("the host records are of version " + std::string(text));
        if (has_version ? !read_record(text, duties) : text != kVersion)
            inst.fail("holds a malformed host record");
        has_version = true;
    }
    const std::size_t words = duties.program.results.size();
    if (words % 4 != 0 || words > kMaxUniformBytes / 4 || duties.block.has_value() != (words != 0))
        throw Error("the host records do not fill a derived block");
    return duties;
}

Words with_host_duties(const Binary& binary, const HostDuties& duties) {
    Words out(binary.words().begin(), binary.words().begin() + kHeaderWords);
    Words pending = records(duties);
    for (const Instruction inst : binary) {
        const OpClass group = info(inst.op).group;
        if (inst.op == Op::Name || inst.op == Op::MemberName || inst.op == Op::ModuleProcessed ||
            group == OpClass::Annotation || group == OpClass::TypeDeclaration) {
            out.insert(out.end(), pending.begin(), pending.end());
            pending.clear();
        }
        if (!is_host_record(inst)) out.insert(out.end(), inst.words.begin(), inst.words.end());
    }
    return out;
}

}  // namespace whittle::spirv

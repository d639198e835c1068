#include "spirv/coverage_rules.hpp"

#include "spirv/coverage.hpp"
#include "spirv/editor.hpp"

#include <algorithm>
#include <set>

namespace whittle::spirv {
namespace {

class Rules {
public:
    explicit Rules(const Binary& binary) : binary_(binary), module_(binary) {}

    std::optional<Validation> check() {
        std::optional<Instruction> capability;
        bool has_extension = false;
        std::vector<Instruction> decorations;
        for (const Instruction inst : binary_) {
            if (declares_coverage(inst) && inst.op == Op::Capability) capability = inst;
            has_extension |= declares_coverage(inst) && inst.op == Op::Extension;
            if (built_in_word(inst, kCoverageMask) != 0) decorations.push_back(inst);
        }
        if (!capability && !decorations.empty())
            broken(decorations[0], "requires the capability FragmentCoverageMESA");
        if (capability && !has_extension) {
            report(*capability, "the capability FragmentCoverageMESA requires OpExtension \"" +
                                    std::string(kCoverageExtension) + '"');
        }
        bool has_members = false;
        for (const Instruction& inst : decorations) {
            const Op target = module_.definition(inst.word(1), inst).op;
            has_members |= inst.op == Op::MemberDecorate || target == Op::DecorationGroup;
            if (inst.op == Op::Decorate && target != Op::Variable && target != Op::DecorationGroup)
                broken(inst, "must decorate a variable or a member of a struct");
        }
        for (const Instruction& variable : module_.variables) {
            // The type of any other variable may be one that the grammar lacks.
            if (variable.op == Op::Variable && (has_members || is_mask({variable.word(2)})))
                check_variable(variable);
        }
        for (const Instruction& entry : module_.entry_points) check_entry_point(entry);
        return result_;
    }

private:
    bool is_mask(Subject subject) const { return module_.is(subject, kCoverageMask); }

    void check_variable(const Instruction& variable) {
        const Instruction& pointer = module_.definition(variable.word(1), variable);
        if (pointer.op != Op::TypePointer) return;
        const Instruction* held = &module_.definition(pointer.word(3), pointer);
        if (is_mask({variable.word(2)})) check_mask(variable, {variable.word(2)}, *held);
        while (held->op == Op::TypeArray && module_.definition(held->word(2), *held).offset < held->offset)
            held = &module_.definition(held->word(2), *held);
        for (std::uint32_t i = 0; held->op == Op::TypeStruct && i + 2 < held->words.size(); ++i) {
            if (is_mask({held->word(1), i}))
                check_mask(variable, {held->word(1), i}, module_.definition(held->word(2 + i), *held));
        }
    }

    void check_mask(const Instruction& variable, Subject subject, const Instruction& type) {
        masks_.insert(variable.word(2));
        if (StorageClass{variable.word(3)} != StorageClass::Input) {
            broken(variable, "must have the storage class Input, not " +
                                 enumerant_name(Kind::StorageClass, variable.word(3)));
        }
        const Instruction& word = type.op == Op::TypeArray ? module_.definition(type.word(2), type) : type;
        if (word.op != Op::TypeInt || word.word(2) != 32)
            broken(variable, "must be a 32-bit integer, or an array of them");
        if (module_.has(subject, Decoration::Location) || module_.has(subject, Decoration::Component))
            broken(variable, "cannot have a Location or a Component");
        if (subject.member != Subject::kWhole && type.op != Op::TypeArray && !result_) {
            result_ = {Verdict::Unknown,
                       "SPIRV-Tools cannot judge FragmentCoverageMaskMESA as a scalar member of a struct",
                       0,
                       {}};
        }
    }

    void check_entry_point(const Instruction& entry) {
        const WordSpan listed = interface_of(entry);
        const auto count =
            std::ranges::count_if(masks_, [&](auto id) { return std::ranges::count(listed, id) != 0; });
        if (count != 0 && ExecutionModel{entry.word(1)} != ExecutionModel::Fragment) {
            broken(entry, "is only for the Fragment stage, not " +
                              enumerant_name(Kind::ExecutionModel, entry.word(1)));
        }
        if (count > 1) broken(entry, "is in the interface of one entry point twice");
    }

    void broken(const Instruction& at, const std::string& rule) {
        report(at, "the built-in FragmentCoverageMaskMESA " + rule);
    }

    void report(const Instruction& at, const std::string& message) {
        if (result_ && result_->verdict == Verdict::Invalid) return;
        std::size_t number = 0;
        for (const Instruction inst : binary_) number += inst.offset <= at.offset ? 1 : 0;
        result_ = {Verdict::Invalid, "word " + std::to_string(at.offset) + ": " + message, number, {}};
    }

    const Binary& binary_;
    Declarations module_;
    std::set<std::uint32_t> masks_;  ///< the variables that are one, or hold one
    std::optional<Validation> result_;
};

}  // namespace

void hide_coverage(Words& words) {
    Editor editor(words);
    std::uint32_t location = 4096;
    for (const Instruction inst : head_of(editor.binary())) {
        if (inst.op == Op::Capability && declares_coverage(inst)) {
            editor.replace_word(inst, 1, Capability::Shader);
        } else if (built_in_word(inst, kCoverageMask) == 4) {
            editor.replace_word(inst, 4, BuiltIn::SampleMask);
        } else if (built_in_word(inst, kCoverageMask) == 3) {
            emit(editor.replace(inst), Op::Decorate, inst.word(1), Decoration::Location, location);
            location += 2;
        }
    }
    words = editor.write();
}

std::optional<Validation> check_coverage_rules(const Binary& binary) {
    return mentions_coverage(binary) ? Rules(binary).check() : std::nullopt;
}

}  // namespace whittle::spirv

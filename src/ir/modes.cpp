#include "ir/modes.hpp"

namespace whittle::ir {

EntryModes modes_of(Module& module, const Decorations& decorations, const EntryPoint& entry) {
    using spirv::ExecutionMode;
    EntryModes modes;
    const auto side = [&](Ref constant) {
        return static_cast<std::uint32_t>(module.scalar(constant).value_or(0));
    };
    for (const Annotation& annotation : module.annotations) {
        const bool is_mode = annotation.op == Op::ExecutionMode || annotation.op == Op::ExecutionModeId;
        if (!is_mode || annotation.target != entry.function) continue;
        const std::uint32_t* words = &module.words[annotation.words.first];
        const ExecutionMode mode = modes.all.emplace_back(static_cast<ExecutionMode>(words[0]));
        modes.first_operands.push_back(annotation.words.size() > 1 ? words[1] : 0);
        for (std::size_t i = 0; i < 3; ++i) {
            if (mode == ExecutionMode::LocalSize) modes.group_size[i] = words[1 + i];
            if (mode == ExecutionMode::LocalSizeId) modes.group_size[i] = side(Ref::from_bits(words[1 + i]));
        }
    }
    for (Index i = 0; i < module.global_count(); ++i) {
        const Ref ref = Ref::global(i);
        if (!module.is_constant(ref) || decorations.built_in(ref) != spirv::BuiltIn::WorkgroupSize) continue;
        for (Index k = 0; k < 3; ++k) modes.group_size[k] = side(module.element(ref, k));
    }
    return modes;
}

}  // namespace whittle::ir

#pragma once

#include "ir/ops.hpp"
#include "spirv/evaluate.hpp"

namespace whittle::passes {

/// A rough count of the machine operations in an instruction with no effects, for the passes' own choices.
inline ir::Index cost_of(const ir::View& view, ir::Index index) {
    using ir::Op;
    const ir::Inst& inst = view.function()[index];
    const ir::Index lanes = std::max<ir::Index>(view.module().type(inst.type).lanes(), 1);
    switch (inst.op) {
    case Op::AccessChain:
    case Op::InBoundsAccessChain:
    case Op::Bitcast:
    case Op::CopyObject:
    case Op::CompositeConstruct:
    case Op::CompositeExtract:
    case Op::CompositeInsert:
    case Op::VectorShuffle: return 0;
    case Op::Load: return 1;
    case Op::Any:
    case Op::All:
    case Op::Dot: return 4;
    case Op::FDiv:
    case Op::FMod:
    case Op::FRem:
    case Op::UDiv:
    case Op::SDiv:
    case Op::UMod:
    case Op::SMod:
    case Op::SRem:
    case Op::GlslSqrt: return 8 * lanes;
    default:
        return !ir::traits(inst.op).is_lanewise ? 16 : ir::traits(inst.op).is_approximate ? 8 * lanes : lanes;
    }
}

}  // namespace whittle::passes

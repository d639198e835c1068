// The one cost model, which the passes and `whittle cost` share: what one run of an instruction makes a
// driver do, if it lowers SPIR-V literally. docs/cost.md has the rules.
#pragma once

#include "ir/view.hpp"

#include <string_view>

namespace whittle::analysis {

enum class Work : std::uint8_t {
    Input,
    Uniform,
    Load,
    Store,
    Output,
    Shared,
    Scratch,
    Fetch,
    Atomic,
    Barrier,
    Multiplication,
    Division,
    Transcendental,
    Arithmetic,
    Branch,
    Call,
};
inline constexpr std::size_t kWorkKinds = 16;

struct WorkKind {
    std::string_view key;
    ir::Index weight;
};

inline constexpr std::array<WorkKind, kWorkKinds> kWork{{{"input_loads", 1},
                                                         {"uniform_loads", 1},
                                                         {"loads", 4},
                                                         {"stores", 4},
                                                         {"output_stores", 1},
                                                         {"shared", 4},
                                                         {"scratch", 4},
                                                         {"fetches", 8},
                                                         {"atomics", 16},
                                                         {"barriers", 16},
                                                         {"multiplications", 1},
                                                         {"divisions", 8},
                                                         {"transcendentals", 4},
                                                         {"arithmetic", 1},
                                                         {"branches", 1},
                                                         {"calls", 1}}};

struct Charge {
    Work kind = Work::Arithmetic;
    ir::Index count = 0;
    ir::Index bytes = 0;  ///< of each, for an access to memory
    bool is_write = false;
};

using Charges = SmallVector<Charge, 4>;

/// Whether an operation is free, since it only names or rearranges values.
constexpr bool only_moves(ir::Op op) {
    using enum ir::Op;
    switch (op) {
    case AccessChain:
    case InBoundsAccessChain:
    case ImageTexelPointer:
    case Bitcast:
    case CopyObject:
    case CopyLogical:
    case CompositeConstruct:
    case CompositeExtract:
    case CompositeInsert:
    case VectorShuffle:
    case Transpose:
    case SampledImage:
    case Image:
    case ExpectKHR: return true;
    default: return false;
    }
}

Charges work_of(const ir::View& view, ir::Index index);

/// The weighted sum.
std::uint64_t price(const Charges& charges);
std::uint64_t price_of(const ir::View& view, ir::Index index);
/// Of an operation on scalars that is not yet in a function. One that only moves values is free.
std::uint64_t price_of(ir::Op op);

}  // namespace whittle::analysis

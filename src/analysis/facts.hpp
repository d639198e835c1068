// What holds of the words of a function while it is built: their bits, ranges and order. It comes from their
// operations, the workgroup's size, ASSUMEs, and the branches and loops around the point that is being built.
#pragma once

#include "analysis/bounds.hpp"
#include "analysis/patterns.hpp"
#include "ir/builder.hpp"
#include "ir/decorations.hpp"

namespace whittle::analysis {

/// The workgroup size, if all entry points have one and the same, which no specialization can change.
std::optional<std::array<std::uint32_t, 3>> fixed_group_size(ir::Module& module,
                                                             const ir::Decorations& decorations);

/// Of an operation on words, from those of its operands. A condition's are not looked at.
Bounds bounds_of(ir::Op op, const std::array<Bounds, 4>& args);

inline bool operator==(const Bounds& a, const Bounds& b) {
    return a.zeros == b.zeros && a.ones == b.ones && a.low == b.low && a.high == b.high &&
           a.signed_low == b.signed_low && a.signed_high == b.signed_high;
}

/// Whether a host could compute an instruction before the job, given which of the earlier ones it could.
template <class IsPerJob>
bool is_per_job(const ir::View& view, ir::Index index, const IsPerJob& is_earlier_per_job) {
    const ir::Inst& inst = view.function()[index];
    if (inst.effect > ir::Effect::Partial || inst.attrs.pinned() || index == 0) return false;
    if (inst.op == ir::Op::Load) {
        const ir::Ref pointer = view.arg(ir::Ref::local(index), 0);
        const ir::StorageClass storage = view.type(pointer).storage;
        return (storage == ir::StorageClass::Uniform || storage == ir::StorageClass::PushConstant) &&
               is_in_bounds(view, pointer);
    }
    for (const ir::Ref arg : view.function().args(index)) {
        if (arg.is_local() ? !is_earlier_per_job(arg) : !arg.is_literal() && !view.module().is_constant(arg))
            return false;
    }
    return true;
}

class Facts {
public:
    /// The builder must have an advisor, since only then does it note what it learns.
    Facts(const ir::Builder& builder, const ir::Decorations& decorations,
          std::optional<std::array<std::uint32_t, 3>> group_size)
        : builder_(builder), decorations_(decorations), group_size_(group_size) {}

    /// For what is no word, it is anything.
    Bounds of(ir::Ref value);
    bool holds(Ordering ordering);
    /// Whether a host could compute it from uniform blocks and push constants, before the job.
    bool is_per_job(ir::Ref value);
    /// Whether it is a power of two, or 0.
    bool has_one_bit_at_most(ir::Ref value, int depth = 4);
    /// Whether a branch or an ASSUME has ever left a value one possibility.
    bool has_fixed_a_value() {
        catch_up();
        return has_fixed_a_value_;
    }
    /// Adds what holds of a value wherever it is used.
    void declare(ir::Ref value, const Bounds& bounds);

private:
    struct Entry {
        Bounds bounds;  // here and now
        bool is_per_job = false;
    };
    struct Undo {
        ir::Index scope;
        ir::Index value;  // 0 for an ordering
        Bounds before;
    };

    void catch_up();
    void describe_until(ir::Index end);
    Bounds look_up(ir::Ref value, int depth) const;
    Bounds of_built_in(ir::Ref vector, ir::Index axis) const;
    Bounds of_sum(ir::Ref value, int depth) const;
    Bounds derive(ir::Ref value, int depth) const;
    bool proves(const Ordering& ordering, int depth) const;
    void learn(ir::Ref condition, bool truth, ir::Index scope, int depth);
    void narrow(ir::Ref value, const Bounds& bounds, ir::Index scope);
    void narrow_by(const Ordering& ordering, ir::Index scope);

    const ir::Builder& builder_;
    const ir::Decorations& decorations_;
    std::optional<std::array<std::uint32_t, 3>> group_size_;
    std::vector<Entry> entries_;  // by instruction
    std::vector<Ordering> orderings_;
    std::vector<Undo> undos_;
    std::vector<std::pair<ir::Ref, ir::Index>> powers_;  // of two, or 0; each while a scope is open
    bool has_fixed_a_value_ = false;
    std::size_t lessons_taken_ = 0;
    ir::Index last_lesson_ = 0;  // its position: values before it may be known better than their entries say
};

}  // namespace whittle::analysis

#include "hoist/guard.hpp"

#include <algorithm>
#include <utility>

namespace whittle::hoist {

using namespace ir;
using spirv::BuiltIn;

namespace {

constexpr std::size_t kWork = 1 << 18;
constexpr int kMaxRounds = 1024;
constexpr int kMaxDepth = 64;
constexpr std::uint32_t kAll = 0xFFFFFFFF;

/// `a op b` as `a < b` or `a <= b`.
struct Order {
    bool is_signed;
    bool is_strict;
    bool is_swapped;
};

std::optional<Order> order_of(Op op) {
    switch (op) {
    case Op::ULessThan: return Order{false, true, false};
    case Op::ULessThanEqual: return Order{false, false, false};
    case Op::UGreaterThan: return Order{false, true, true};
    case Op::UGreaterThanEqual: return Order{false, false, true};
    case Op::SLessThan: return Order{true, true, false};
    case Op::SLessThanEqual: return Order{true, false, false};
    case Op::SGreaterThan: return Order{true, true, true};
    case Op::SGreaterThanEqual: return Order{true, false, true};
    default: return std::nullopt;
    }
}

/// The workgroup's size along an axis, unless the pipeline can change it.
std::optional<std::uint64_t> group_size(Module& module, const Decorations& decorations, Ref function,
                                        Index axis) {
    for (Index i = 0; i < module.global_count(); ++i) {
        const Ref ref = Ref::global(i);
        if (decorations.built_in(ref) != BuiltIn::WorkgroupSize) continue;
        return axis < module.global(ref).inst.count ? module.scalar(module.arg(ref, axis)) : std::nullopt;
    }
    for (const Annotation& mode : module.annotations) {
        if ((mode.op != Op::ExecutionMode && mode.op != Op::ExecutionModeId) || mode.target != function ||
            mode.words.size() != 4)
            continue;
        const std::uint32_t word = module.words[mode.words.first + 1 + axis];
        const auto kind = static_cast<spirv::ExecutionMode>(module.words[mode.words.first]);
        if (kind == spirv::ExecutionMode::LocalSize) return word;
        if (kind == spirv::ExecutionMode::LocalSizeId) return module.scalar(Ref::from_bits(word));
    }
    return std::nullopt;
}

/// Runs one function on the host's cells.
class Walker {
public:
    Walker(Maker& maker, const View& view, const Decorations& decorations, const Sources& sources,
           bool has_groups)
        : passes(maker.constant(1)),
          maker_(maker),
          view_(view),
          function_(view.function()),
          decorations_(decorations),
          lowering_(maker, view, decorations, sources, false),
          has_groups_(has_groups),
          reach_{passes, has_groups},
          arrivals_(function_.size(), nowhere()) {
        walk(function_.all());
    }

    Cell passes;
    std::set<Index> untested;

private:
    /// The jobs that may come to a place, and whether all their invocations do.
    struct Reach {
        Cell jobs;
        bool is_whole;
    };
    /// The least and the greatest that a word may be in a job.
    struct Span {
        Cell least = Cell::Unknown;
        Cell most = Cell::Unknown;
    };

    Reach nowhere() { return {maker_.constant(0), true}; }
    bool is_reached() const { return maker_.value(reach_.jobs) != 0U; }
    Reach under(Reach reach, Cell condition) {
        return condition == Cell::Unknown ? Reach{reach.jobs, false}
                                          : Reach{maker_.both(reach.jobs, condition), reach.is_whole};
    }
    Reach joined(Reach a, Reach b) { return {maker_.either(a.jobs, b.jobs), a.is_whole && b.is_whole}; }
    Reach take_arrivals(Index marker) { return std::exchange(arrivals_[marker], nowhere()); }

    void walk(Range range) {
        for (Index index = range.first; index < range.last && is_reached(); index = function_.next(index)) {
            const Inst& inst = function_[index];
            work_ -= work_ != 0 ? 1 : 0;
            if (opens_construct(inst.op)) {
                construct(index);
            } else if (inst.op == Op::AssumeTrueKHR) {
                assume(index);
            } else if (inst.op == Op::Repeat) {
                const Cell holds = lowering_.cell(function_.args(index)[0]);
                const Cell leaves = function_.is_negated(index) ? holds : maker_.negated(holds);
                arrivals_[inst.link] = joined(arrivals_[inst.link], under(reach_, leaves));
                reach_ = under(reach_, maker_.negated(leaves));
                return;
            } else {
                lowering_.visit(index);
                // No job that is defined reads past an array, which bounds a loop over one.
                if (inst.op == Op::Jump || lowering_.was_out_of_bounds() || index + 1 == range.last)
                    leave(index);
            }
        }
    }

    void leave(Index index) {
        const Inst& inst = function_[index];
        if (inst.op == Op::Jump) arrivals_[inst.link] = joined(arrivals_[inst.link], reach_);
        farthest_ = std::max(farthest_, inst.op == Op::Jump ? inst.link : function_.size());
        reach_ = nowhere();
    }

    void construct(Index opener) {
        const Reach entry = reach_;
        const Index end = function_.end_of(opener);
        const Index farthest = std::exchange(farthest_, 0);
        forget({opener, end});
        if (function_[opener].op == Op::Loop) {
            loop(opener, end);
        } else {
            const Index first = function_[opener].op == Op::Switch ? opener + 1 : opener;
            for (Index marker = first; marker != end; marker = function_[marker].link) {
                const auto arrivals = take_arrivals(marker);
                reach_ = joined(under(entry, lowering_.takes(marker)), arrivals);
                walk(function_.region(marker));
            }
        }
        const Reach arrivals = take_arrivals(end);
        reach_ = farthest_ <= end ? entry : arrivals;
        farthest_ = std::max(farthest, farthest_);
        for (const Index phi : function_.phis(end)) lowering_.visit(phi);
    }

    void forget(Range range) {
        work_ -= std::min<std::size_t>(work_, range.size() / 8);
        for (const Index index : range) lowering_.set(index, {});
    }

    void round(Index opener) {
        const Index next = function_[opener].link;
        walk(function_.region(opener));
        reach_ = take_arrivals(next);
        for (const Index phi : function_.phis(next))
            lowering_.set(
                phi, function_.args(phi).size() == 1 ? lowering_.cells(function_.args(phi)[0]) : Cells{});
        walk(function_.region(next));
    }

    /// First a round that stands for all. If that leaves an ASSUME untested, then one round after another.
    void loop(Index opener, Index end) {
        const Reach entry = reach_;
        const Cell passed = passes;
        std::set<Index> outer = std::exchange(untested, {});
        reach_.is_whole = false;
        round(opener);
        const std::set<Index> left = std::exchange(untested, {});
        const Reach exits = {arrivals_[end].jobs, false};
        const Cell generic = std::exchange(passes, passed);
        const Index farthest = farthest_;

        reach_ = entry;
        for (int count = 0; count < kMaxRounds && work_ != 0 && !left.empty() &&
                            untested.size() < left.size() && is_reached();
             ++count) {
            std::vector<Cells> carried;
            for (const Index phi : function_.phis(opener))
                carried.push_back(lowering_.cells(function_.args(phi)[count == 0 ? 0 : 1]));
            forget({opener, end});
            for (const Index phi : function_.phis(opener)) lowering_.set(phi, carried[phi - opener - 1]);
            round(opener);
        }
        if (is_reached()) {
            passes = generic;
            untested = left;
        }
        if (!left.empty()) forget({opener, end});
        arrivals_[end] = exits;
        farthest_ = farthest;
        untested.merge(outer);
    }

    void assume(Index index) {
        is_whole_ = true;
        const Cell met = meets(view_.arg(Ref::local(index), 0), 0, true, 0);
        passes = maker_.both(passes, maker_.either(maker_.negated(reach_.jobs), met));
        if (!is_whole_) untested.insert(index);
    }

    /// Whether a condition is as wanted in every invocation. What the host cannot know counts as met.
    Cell meets(Ref value, Index lane, bool wanted, int depth) {
        if (const Cell known = lowering_.cell(value, lane); known != Cell::Unknown)
            return wanted ? known : maker_.negated(known);
        const Op op = value.is_local() && depth < kMaxDepth && work_ != 0 ? view_.op(value) : Op::Nop;
        work_ -= work_ != 0 ? 1 : 0;
        const auto part = [&](Index operand, Index at) {
            return meets(view_.arg(value, operand), at, wanted, depth + 1);
        };
        const auto combine = [&](bool all, Cell a, Cell b) {
            return all ? maker_.both(a, b) : maker_.either(a, b);
        };
        Cell result = Cell::Unknown;
        if (op == Op::LogicalNot) {
            result = meets(view_.arg(value, 0), lane, !wanted, depth + 1);
        } else if (op == Op::LogicalAnd || op == Op::LogicalOr) {
            const Cell first = part(0, lane);
            result = combine((op == Op::LogicalAnd) == wanted, first, part(1, lane));
        } else if (op == Op::All || op == Op::Any) {
            result = part(0, 0);
            for (Index i = 1; i < view_.type(view_.arg(value, 0)).lanes(); ++i)
                result = combine((op == Op::All) == wanted, result, part(0, i));
        } else if (op == Op::Phi) {
            result = meets_after_branch(value.index(), wanted, depth + 1);
        } else if (const std::optional<Order> order = order_of(op); order && reach_.is_whole) {
            const Index low = order->is_swapped == wanted ? 1 : 0;
            const Span below = span(view_.arg(value, low), lane, 0);
            result = is_below(below, span(view_.arg(value, 1 - low), lane, 0), order->is_signed,
                              order->is_strict == wanted);
        }
        is_whole_ &= result != Cell::Unknown;
        return result != Cell::Unknown ? result : maker_.constant(1);
    }

    /// GLSL's && and || are branches. The phi is as wanted if some edge is always taken and gives that.
    Cell meets_after_branch(Index phi, bool wanted, int depth) {
        const Index branch = lowering_.nesting().opener[phi];
        if (function_[branch].op != Op::If || function_.args(phi).size() != 2 ||
            view_.type(Ref::local(phi)).lanes() != 1)
            return Cell::Unknown;
        const Ref condition = function_.args(branch)[0];
        Cell result = maker_.constant(0);
        for (const Index jump : lowering_.nesting().jumps[function_.end_of(branch)]) {
            const bool side = (jump < function_[branch].link) != function_.is_negated(branch);
            const Ref incoming = view_.arg(Ref::local(phi), function_.edge(jump));
            const Cell gives = incoming == condition ? maker_.constant(side == wanted ? 1 : 0)
                                                     : meets(incoming, 0, wanted, depth);
            if (maker_.value(gives) != 0U)
                result = maker_.either(result, maker_.both(gives, meets(condition, 0, side, depth)));
        }
        return result;
    }

    Cell is_below(Span a, Span b, bool is_signed, bool is_strict) {
        const Op op = is_signed ? (is_strict ? Op::SLessThan : Op::SLessThanEqual)
                                : (is_strict ? Op::ULessThan : Op::ULessThanEqual);
        Cell result = maker_.apply(op, {a.most, b.least});
        for (const Span& side : {a, b}) {
            // A span that passes the sign bit is not one of signed numbers.
            if (!is_signed || side.least == side.most) continue;
            const Cell signs = maker_.apply(Op::BitwiseXor, {side.least, side.most});
            result = maker_.both(result, maker_.apply(Op::SGreaterThanEqual, {signs, maker_.constant(0)}));
        }
        return result;
    }

    /// Of a sum or a product: all words if it may wrap.
    Span grown(Op op, Span a, Span b) {
        const Cell most = maker_.apply(op, {a.most, b.most});
        const Cell wraps = maker_.apply(op == Op::IAdd ? Op::ULessThan : Op::UMulExtended,
                                        {op == Op::IAdd ? most : b.most, a.most});
        return {maker_.apply(Op::Select, {wraps, maker_.constant(0), maker_.apply(op, {a.least, b.least})}),
                maker_.apply(Op::Select, {wraps, maker_.constant(kAll), most})};
    }

    Span span_of_input(Ref pointer, Index axis) {
        if (view_.is_access_chain(pointer)) {
            axis = maker_.value(lowering_.cell(view_.arg(pointer, 1))).value_or(3);
            pointer = view_.arg(pointer, 0);
        }
        const std::optional<BuiltIn> built_in = decorations_.built_in(pointer);
        if (!built_in || axis > 2 || !has_groups_) return {};
        const Cell groups = maker_.groups(axis);
        const auto below = [&](Cell count) {
            const Cell one = maker_.constant(1);
            return Span{maker_.constant(0),
                        maker_.apply(Op::ISub, {maker_.apply(Op::GlslUMax, {count, one}), one})};
        };
        if (built_in == BuiltIn::NumWorkgroups) return {groups, groups};
        if (built_in == BuiltIn::WorkgroupId) return below(groups);
        const std::optional<std::uint64_t> size =
            group_size(view_.module(), decorations_, function_.self, axis);
        if (!size) return {};
        const Cell side = maker_.constant(static_cast<std::uint32_t>(*size));
        if (built_in == BuiltIn::LocalInvocationId) return below(side);
        if (built_in != BuiltIn::GlobalInvocationId) return {};
        const auto within = below(side);
        return grown(Op::IAdd, grown(Op::IMul, below(groups), {side, side}), within);
    }

    Span span(Ref value, Index lane, int depth) {
        if (const Cell known = lowering_.cell(value, lane); known != Cell::Unknown) return {known, known};
        if (!value.is_local() || view_.type(value).width != 32 || depth > kMaxDepth || work_ == 0) return {};
        --work_;
        const auto part = [&](Index operand, Index at) {
            return span(view_.arg(value, operand), at, depth + 1);
        };
        const auto literal = [&](Index operand) { return view_.module().word(view_.arg(value, operand)); };
        const Op op = view_.op(value);
        switch (op) {
        case Op::Load: return span_of_input(view_.arg(value, 0), lane);
        case Op::Bitcast: return part(0, lane);
        case Op::CompositeExtract:
            return view_.type(view_.arg(value, 0)).is_vector() ? part(0, literal(1)) : Span{};
        case Op::CompositeConstruct:
            return view_.arg_count(value) == view_.type(value).lanes() ? part(lane, 0) : Span{};
        case Op::VectorShuffle: {
            const Index first = view_.type(view_.arg(value, 0)).lanes();
            return literal(2 + lane) < first ? part(0, literal(2 + lane))
                                             : part(1, literal(2 + lane) - first);
        }
        case Op::IAdd:
        case Op::IMul: {
            const Span first = part(0, lane);
            return grown(op, first, part(1, lane));
        }
        case Op::ShiftLeftLogical: {
            const Cell factor =
                maker_.apply(op, {maker_.constant(1), lowering_.cell(view_.arg(value, 1), lane)});
            return grown(Op::IMul, part(0, lane), {factor, factor});
        }
        case Op::UDiv:
        case Op::ShiftRightLogical: {
            const Span whole = part(0, lane);
            const Cell by = lowering_.cell(view_.arg(value, 1), lane);
            return {maker_.apply(op, {whole.least, by}), maker_.apply(op, {whole.most, by})};
        }
        default: return {};
        }
    }

    Maker& maker_;
    const View view_;
    const Function& function_;
    const Decorations& decorations_;
    Lowering lowering_;
    bool has_groups_;
    Reach reach_;
    std::vector<Reach> arrivals_;  // by marker
    Index farthest_ = 0;           // of the places that the current construct has jumped to
    std::size_t work_ = kWork;
    bool is_whole_ = true;  // the current ASSUME is tested in full
};

}  // namespace

Guard make_guard(Module& module, std::span<const spirv::DescriptorPlace> also_sources) {
    const Decorations decorations(module);
    const Sources sources = find_sources(module, decorations, also_sources);
    Maker maker;
    Guard test;
    Cell passes = maker.constant(1);
    for (const Function& function : module.functions) {
        const bool has_groups = std::ranges::any_of(module.entry_points, [&](const EntryPoint& entry) {
            return entry.function == function.self &&
                   static_cast<spirv::ExecutionModel>(entry.model) == spirv::ExecutionModel::GLCompute;
        });
        if (std::ranges::count(function.code, Op::AssumeTrueKHR, &Inst::op) == 0) continue;
        const Walker walker(maker, View(module, function), decorations, sources, has_groups);
        passes = maker.both(passes, walker.passes);
        for (const Index index : walker.untested)
            test.untested.insert(decorations.place(function[index].location));
    }
    test.program = maker.program(std::array{passes});
    return test;
}

}  // namespace whittle::hoist

// Moves what is the same for a whole job to the host, which puts it in one more uniform block.
//
//   y = x * (job.peak / (job.white - job.black));   =>   y = x * uintBitsToFloat(derived.v0.x);
//
// Values share a 16-byte vector only if its load is made on every way to them, so a load replaces at least
// one operation wherever it runs, or else runs once before a loop.
#include "ir/sweep.hpp"
#include "passes/interface/host_work.hpp"
#include "passes/rewrite.hpp"
#include "support/error.hpp"

#include <algorithm>

namespace whittle::passes {

using namespace ir;
using hoist::Cell;
using hoist::Cells;
using spirv::Decoration;
using spirv::DescriptorPlace;

namespace {

constexpr Index kMaxVectors = spirv::kMaxUniformBytes / 16;
/// A larger value is better rebuilt from its parts.
constexpr std::size_t kMaxWords = 16;

/// Copies a function with other values in place of some.
class Replacer : public Rewriter {
public:
    using Rewriter::Rewriter;

protected:
    virtual Ref replacement(Index index) = 0;

    void visit(Index index) override {
        const auto replace_if_chosen = [&](Index at) {
            const Ref value = out_.reachable() ? replacement(at) : Ref();
            if (value) define(at, value);
            return static_cast<bool>(value);
        };
        if (!replace_if_chosen(index)) copy(index);
        if (!opens_construct(source_[index].op)) return;
        for (const Index phi : source_.phis(source_.end_of(index))) replace_if_chosen(phi);
    }
};

/// Puts a token that holds its index in place of each candidate, to see which are still used.
class Prober : public Replacer {
public:
    Prober(Builder& out, const Function& source, const std::vector<bool>& candidates)
        : Replacer(out, source), candidates_(candidates) {}

private:
    Ref replacement(Index index) override {
        return candidates_[index]
                   ? out_.keep({Op::Bitcast, source_[index].type, Refs{Ref::literal(index)}, {}})
                   : Ref();
    }

    const std::vector<bool>& candidates_;
};

/// A vector of the block, and where a function loads it.
struct Vector {
    Index number;
    Index before;  // the instruction
    Index until;   // the end of that one's region
};

struct Word {
    Cell cell;
    Index vector = 0;  // of its function's
    Index lane = 0;
};

struct Plan {
    std::vector<Vector> vectors;
    std::map<Index, std::vector<Word>> values;  // by instruction
};

class Planner {
public:
    explicit Planner(Module& module)
        : module_(module), decorations_(module), sources_(hoist::find_sources(module, decorations_)) {}

    Plan plan(const Function& function) {
        const bool keeps_floats = !module_.has_ieee_floats || module_.wants_exact_floats;
        hoist::Lowering lowering(maker, View(module_, function), decorations_, sources_, keeps_floats);
        std::vector<bool> candidates(function.size());
        for (const Index index : function.all()) {
            lowering.visit(index);
            candidates[index] = is_worth_a_load(function[index].type, lowering.cells(Ref::local(index)));
        }
        Plan plan;
        if (std::ranges::count(candidates, true) == 0) return plan;
        for (const Index index : still_used(function, candidates)) {
            const Cells cells = lowering.cells(Ref::local(index));
            if (vectors.size() + kMaxWords / 4 > kMaxVectors) break;
            const Vector home = home_of(function, lowering.nesting(), index);
            for (const Cell cell : cells) plan.values[index].push_back(place(cell, home, plan));
        }
        return plan;
    }

    hoist::Maker maker;
    std::vector<Cells> vectors;

private:
    bool holds_boolean(Ref type_ref) const {
        const Type type = module_.type(type_ref);
        for (Index i = 0; i < type.count && type.is_aggregate(); ++i) {
            if (holds_boolean(module_.element_type(type_ref, i))) return true;
        }
        return type.lane_kind == TypeKind::Bool;
    }

    /// A boolean costs a comparison too.
    bool is_worth_a_load(Ref type, const Cells& cells) const {
        if (cells.empty() || cells.size() > kMaxWords || std::ranges::count(cells, Cell::Unknown) != 0)
            return false;
        const std::uint32_t least = holds_boolean(type) ? 2 : 1;
        return std::ranges::any_of(cells, [&](Cell cell) { return maker.depth(cell) >= least; });
    }

    std::set<Index> still_used(const Function& function, const std::vector<bool>& candidates) const {
        Function probed{function.self, {}, {}};
        Builder builder(module_, probed, nullptr, function.size());
        builder.keep_all();
        Prober(builder, function, candidates).run();
        sweep(module_, probed);
        std::set<Index> used;
        for (const Index index : probed.all()) {
            if (probed[index].op == Op::Bitcast && probed[index].count == 1 &&
                probed.args(index)[0].is_literal() && probed.args(index)[0].index() < candidates.size() &&
                candidates[probed.args(index)[0].index()])
                used.insert(probed.args(index)[0].index());
        }
        return used;
    }

    /// Where the instruction is, or before the outermost loop around it.
    static Vector home_of(const Function& function, const hoist::Nesting& nesting, Index index) {
        Index before = function[index].op == Op::Phi ? nesting.opener[index] : index;
        for (Index at = before; nesting.region[at] != 0;) {
            at = nesting.opener[nesting.region[at]];
            if (function[at].op == Op::Loop) before = at;
        }
        const Index region = nesting.region[before];
        return {0, before, region != 0 ? function[region].link : function.size()};
    }

    /// Finds or makes a lane for a word.
    Word place(Cell cell, Vector home, Plan& plan) {
        if (maker.value(cell)) return {cell};
        std::optional<Index> with_room;
        for (Index i = 0; i < plan.vectors.size(); ++i) {
            const Vector& vector = plan.vectors[i];
            if (vector.before > home.before || vector.until <= home.before) continue;
            const Cells& lanes = vectors[vector.number];
            const auto lane = static_cast<Index>(std::ranges::find(lanes, cell) - lanes.begin());
            if (lane < lanes.size()) return {cell, i, lane};
            if (lane < 4) with_room = i;
        }
        if (!with_room) {
            with_room = static_cast<Index>(plan.vectors.size());
            home.number = static_cast<Index>(vectors.size());
            plan.vectors.push_back(home);
            vectors.emplace_back();
        }
        Cells& lanes = vectors[plan.vectors[*with_room].number];
        lanes.push_back(cell);
        return {cell, *with_room, static_cast<Index>(lanes.size() - 1)};
    }

    Module& module_;
    const Decorations decorations_;
    const hoist::Sources sources_;
};

class Loader : public Replacer {
public:
    Loader(Builder& out, const Function& source, const Plan& plan, const hoist::Maker& maker, Ref block)
        : Replacer(out, source), plan_(plan), maker_(maker), block_(block), loaded_(plan.vectors.size()) {
        for (Index i = 0; i < plan.vectors.size(); ++i) waiting_.emplace(plan.vectors[i].before, i);
    }

private:
    void visit(Index index) override {
        const Ref type = module_.vector_type(module_.int_type(false), 4);
        for (auto [at, end] = waiting_.equal_range(index); at != end; ++at) {
            const Ref member = module_.index_constant(plan_.vectors[at->second].number);
            const Ref pointer = out_.emit(Op::AccessChain, module_.pointer_type(StorageClass::Uniform, type),
                                          {block_, member});
            loaded_[at->second] = out_.emit(Op::Load, type, {pointer});
        }
        Replacer::visit(index);
    }

    Ref replacement(Index index) override {
        const auto found = plan_.values.find(index);
        if (found == plan_.values.end()) return {};
        const Word* next = found->second.data();
        return assemble(source_[index].type, next);
    }

    Ref assemble(Ref type_ref, const Word*& next) {
        const Type type = module_.type(type_ref);
        if (type.lanes() != 1) {
            Refs parts;
            for (Index i = 0; i < type.count; ++i)
                parts.push_back(assemble(module_.element_type(type_ref, i), next));
            return out_.emit(Op::CompositeConstruct, type_ref, parts);
        }
        const Word& word = *next++;
        if (const std::optional<std::uint32_t> bits = maker_.value(word.cell))
            return module_.constant(type_ref, *bits);
        const Ref bits = out_.extract(loaded_[word.vector], word.lane);
        if (type.kind == TypeKind::Bool)
            return out_.emit(Op::INotEqual, type_ref, {bits, module_.zero(out_.type_of(bits))});
        return type_ref == out_.type_of(bits) ? bits : out_.emit(Op::Bitcast, type_ref, {bits});
    }

    const Plan& plan_;
    const hoist::Maker& maker_;
    Ref block_;
    std::vector<Ref> loaded_;
    std::multimap<Index, Index> waiting_;  // the vectors to load before an instruction
};

Ref declare_block(Module& module, DescriptorPlace place, Index vectors, bool has_names) {
    const auto annotate = [&](Op op, Ref target, spirv::Words words, std::string_view name = {}) {
        if (!name.empty() && !has_names) return;
        if (!name.empty()) spirv::append_string(words, name);
        const auto first = static_cast<Index>(module.words.size());
        module.words.insert(module.words.end(), words.begin(), words.end());
        module.annotations.push_back({op, target, {first, static_cast<Index>(module.words.size())}, {}});
    };
    const auto word = [](auto value) { return static_cast<std::uint32_t>(value); };
    const std::vector<Ref> members(vectors, module.vector_type(module.int_type(false), 4));
    const Ref type = module.add(Op::TypeStruct, {}, members);
    module.describe_type(type);
    const Ref variable = module.add(Op::Variable, module.pointer_type(StorageClass::Uniform, type),
                                    Refs{module.literal(word(StorageClass::Uniform))});
    module.global(variable).is_new = true;
    module.global(variable).is_kept = true;
    annotate(Op::Name, type, {}, "WhittleDerived");
    annotate(Op::Name, variable, {}, "whittle_derived");
    annotate(Op::Decorate, type, {word(Decoration::Block)});
    annotate(Op::Decorate, variable, {word(Decoration::DescriptorSet), place.set});
    annotate(Op::Decorate, variable, {word(Decoration::Binding), place.binding});
    for (Index i = 0; i < vectors; ++i) {
        annotate(Op::MemberName, type, {i}, 'v' + std::to_string(i));
        annotate(Op::MemberDecorate, type, {i, word(Decoration::Offset), 16 * i});
    }
    return variable;
}

/// The one asked for, or the binding after the last of the lowest set that has a uniform block.
DescriptorPlace choose_place(const Module& module, const OptimizeOptions& options) {
    const Decorations decorations(module);
    std::set<DescriptorPlace> taken;
    for (Index i = 0; i < module.global_count(); ++i) {
        if (const auto place = hoist::place_of(decorations, Ref::global(i))) taken.insert(*place);
    }
    DescriptorPlace place = spirv::kPushPlace;
    if (options.hoist_binding) {
        place = {options.hoist_set, *options.hoist_binding};
    } else {
        for (const auto& [variable, source] : hoist::find_sources(module, decorations))
            place = std::min(place, source);
        place = {place == spirv::kPushPlace ? 0 : place.set, 0};
        for (const DescriptorPlace& other : taken) {
            if (other.set == place.set) place.binding = other.binding + 1;
        }
    }
    if (taken.contains(place) || place.set == spirv::kPushPlace.set) {
        throw OptionError("set " + std::to_string(place.set) + ", binding " + std::to_string(place.binding) +
                          " is not free for the derived block: choose another with --hoist-binding");
    }
    return place;
}

}  // namespace

bool hoist_to_host(Context& context, const OptimizeOptions& options, spirv::HostDuties& duties,
                   std::vector<Diagnostic>& warnings) {
    Module& module = context.module;
    Planner planner(module);
    std::vector<Plan> plans;
    plans.reserve(module.functions.size());
    for (const Function& function : module.functions) plans.push_back(planner.plan(function));
    if (planner.vectors.empty()) return false;
    if (planner.vectors.size() + kMaxWords / 4 > kMaxVectors)
        warnings.push_back({Severity::Warning, "the derived block is full, so the rest is not hoisted", {}});

    duties.block = choose_place(module, options);
    const Ref block =
        declare_block(module, *duties.block, static_cast<Index>(planner.vectors.size()), !options.strip);
    for (std::size_t i = 0; i < plans.size(); ++i) {
        if (!plans[i].values.empty())
            rewrite<Loader>(context, module.functions[i], plans[i], planner.maker, block);
    }
    Cells words;
    for (Cells& lanes : planner.vectors) {
        lanes.resize(4, planner.maker.constant(0));
        words.insert(words.end(), lanes.begin(), lanes.end());
    }
    duties.program = planner.maker.program(words);
    return true;
}

}  // namespace whittle::passes

// What the optimizer cannot do safely, but a shader's author can.
#include "analysis/patterns.hpp"
#include "cost/report.hpp"
#include "cost/tally.hpp"
#include "ir/decorations.hpp"
#include "passes/suggest.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace whittle::cost {

using namespace ir;
using analysis::Work;

namespace {

/// Of the total, for an invocation to be told to own more outputs.
constexpr double kRepeatedShare = 0.25;

class Adviser {
public:
    Adviser(const exec::Program& program, const exec::Outcome& outcome, Profile& profile)
        : program_(program),
          outcome_(outcome),
          profile_(profile),
          module_(program.module()),
          decorations_(module_) {}

    void on_shared_memory() {
        struct Traffic {
            double reads = 0;
            double writes = 0;
            Line line;
        };
        std::map<std::uint32_t, Traffic> variables;
        each_run([&](const View& view, Index index, double runs) {
            const Inst& inst = view.function()[index];
            const Ref pointer = inst.count != 0 && !view.is_access_chain(Ref::local(index))
                                    ? view.function().args(index)[0]
                                    : Ref();
            if (pointer.is_literal() || view.type(pointer).kind != TypeKind::Pointer ||
                view.type(pointer).storage != StorageClass::Workgroup)
                return;
            Traffic& traffic = variables[view.root(pointer).bits()];
            // An atomic makes it more than a copy.
            (inst.op == Op::Store ? traffic.writes : traffic.reads) +=
                inst.op == Op::Load || inst.op == Op::Store ? runs : 1e9;
            if (inst.op == Op::Load) traffic.line = line_of(inst);
        });
        for (const auto& [variable, traffic] : variables) {
            if (traffic.reads == 0 || traffic.reads > traffic.writes * 1.001) continue;
            const double barriers =
                variables.size() == 1
                    ? priced(Work::Barrier, profile_.counts.of_kind[static_cast<std::size_t>(Work::Barrier)])
                    : 0;
            add("shared_read_once", traffic.line,
                priced(Work::Shared, traffic.reads + traffic.writes) + barriers,
                fmt::format("what is written to shared '{}' is read only once; read it where it came from",
                            decorations_.name(Ref::from_bits(variable))));
        }
    }

    void on_repeats() {
        const auto repeated = [](const Counts& counts) {
            return counts.same_for_job + counts.same_for_workgroup;
        };
        if (!is_compute() || profile_.lines.empty()) return;
        const auto& [line, counts] = *std::ranges::max_element(
            profile_.lines, {}, [&](const auto& each) { return repeated(each.second); });
        if (repeated(profile_.counts) >= kRepeatedShare * profile_.counts.total) {
            add("own_a_block", line, 0.75 * repeated(profile_.counts),
                fmt::format(
                    "{} of {} is the same in neighbouring invocations; let each own a block of four outputs",
                    figure(repeated(profile_.counts)), figure(profile_.counts.total)));
        }
        // Neighbours that divide their id by a constant share what they load with it.
        each_run([&](const View& view, Index index, double runs) {
            const Inst& inst = view.function()[index];
            const bool is_shift = inst.op == Op::ShiftRightLogical || inst.op == Op::ShiftRightArithmetic;
            const std::uint32_t by =
                is_shift || inst.op == Op::UDiv || inst.op == Op::SDiv
                    ? analysis::word_constant(view, view.function().args(index)[1]).value_or(0)
                    : 0;
            const std::uint32_t sharers = is_shift && by < 5 ? 1U << by : by;
            if (sharers < 2 || sharers > 16 || (is_shift && by > 4) ||
                !is_global_id(view, view.function().args(index)[0]))
                return;
            const Line own = line_of(inst);
            const double loads =
                priced(Work::Load, profile_.lines[own].of_kind[static_cast<std::size_t>(Work::Load)]);
            add("own_a_block", own, (std::max(loads, runs * priced(Work::Load, 1))) * (sharers - 1) / sharers,
                fmt::format(
                    "{0} neighbouring invocations work from one element; let each own a block of {0} outputs",
                    sharers));
        });
    }

    void on_workgroup(std::uint32_t subgroup) {
        const workload::Extent shape = program_.group_size();
        const std::uint32_t size = shape[0] * shape[1] * shape[2];
        if (!is_compute() || size % subgroup == 0) return;
        Line line;
        for (const auto& [file, text] : profile_.sources) {
            const auto found = std::ranges::find_if(
                text, [](const std::string& each) { return each.find("local_size_") != std::string::npos; });
            if (found != text.end()) line = {file, static_cast<std::uint32_t>(found - text.begin() + 1)};
        }
        const std::uint32_t idle = subgroup - size % subgroup;
        add("partial_subgroup", line, profile_.counts.total * idle / size,
            fmt::format(
                "a workgroup of {} leaves {} lanes of a subgroup of {} idle; make it a multiple of 64", size,
                idle, subgroup));
    }

    void on_subgroup_size() {
        std::optional<Line> first_use;
        std::optional<std::pair<Line, std::uint32_t>> constant;
        bool asks = false;
        each_run([&](const View& view, Index index, double) {
            const Inst& inst = view.function()[index];
            const RefSpan args = view.function().args(index);
            const bool is_exchange = spirv::info(inst.op).group == spirv::OpClass::NonUniform;
            if (is_exchange && !first_use) first_use = line_of(inst);
            asks |= inst.op == Op::Load &&
                    decorations_.built_in(view.root(args[0])) == spirv::BuiltIn::SubgroupSize;
            const std::uint32_t last =
                inst.count > 1 ? analysis::word_constant(view, args.back()).value_or(0) : 0;
            const std::uint32_t size = inst.op == Op::UDiv || inst.op == Op::UMod     ? last
                                       : inst.op == Op::BitwiseAnd                    ? last + 1
                                       : inst.op == Op::ShiftRightLogical && last < 7 ? 1U << last
                                       : is_exchange ? std::bit_ceil(std::min(last, 127U) + 1)
                                                     : 0;
            if ((size == 32 || size == 64) && !constant && (is_exchange || is_global_id(view, args[0], true)))
                constant = {line_of(inst), size};
        });
        if (!first_use || !constant || asks) return;
        add("fixed_subgroup_size", constant->first, 0,
            fmt::format(
                "it takes a subgroup to have {} lanes, but devices have 4 to 128; use gl_SubgroupSize",
                constant->second));
    }

    void on_assumptions(spirv::WordSpan words) {
        for (const passes::Suggestion& each : passes::suggest_assumptions(words))
            add("needs_assume", {each.file, each.line}, each.saving,
                "this folds further with ASSUME(" + each.condition + "), if that holds");
    }

private:
    bool is_compute() const { return program_.stage() == spirv::ExecutionModel::GLCompute; }
    static double priced(Work kind, double count) {
        return count * analysis::kWork[static_cast<std::size_t>(kind)].weight;
    }
    Line line_of(const Inst& inst) const {
        const auto [file, number] = decorations_.place(inst.location);
        return {file, number};
    }

    /// Also through a variable that is set to it.
    bool is_global_id(const View& view, Ref value, bool or_local = false, int depth = 0) const {
        while (view.op(value) == Op::Bitcast || view.op(value) == Op::CompositeExtract)
            value = view.arg(value, 0);
        if (view.op(value) != Op::Load || depth > 2) return false;
        const Ref variable = view.root(view.arg(value, 0));
        using enum spirv::BuiltIn;
        if (const auto built_in = decorations_.built_in(variable))
            return built_in == GlobalInvocationId ||
                   (or_local && (built_in == LocalInvocationId || built_in == LocalInvocationIndex));
        for (Index index = value.index(); index-- > 1 && value.index() - index < 4096;) {
            if (view.function()[index].op == Op::Store && view.function().args(index)[0] == variable)
                return is_global_id(view, view.function().args(index)[1], or_local, depth + 1);
        }
        return false;
    }

    /// For each instruction that ran, with how often an invocation ran it.
    template <class Visit>
    void each_run(Visit visit) {
        for (std::size_t i = 0; i < outcome_.counts.size(); ++i) {
            const auto [function, index] = program_.counted()[i];
            if (outcome_.counts[i].runs != 0)
                visit(
                    View(module_, module_.functions[function]), index,
                    static_cast<double>(outcome_.counts[i].runs) / static_cast<double>(outcome_.invocations));
        }
    }

    void add(std::string kind, Line line, double saving, std::string message) {
        if (std::ranges::count(profile_.advice, message, &Advice::message) == 0)
            profile_.advice.push_back({std::move(kind), std::move(line), saving, std::move(message)});
    }

    const exec::Program& program_;
    const exec::Outcome& outcome_;
    Profile& profile_;
    Module& module_;
    Decorations decorations_;
};

}  // namespace

void advise(const check::Shader& shader, const exec::Program& program, const exec::Outcome& outcome,
            std::uint32_t subgroup_size, Profile& profile) {
    Adviser adviser(program, outcome, profile);
    adviser.on_shared_memory();
    adviser.on_repeats();
    adviser.on_workgroup(subgroup_size);
    adviser.on_subgroup_size();
    adviser.on_assumptions(shader.words);
    std::ranges::stable_sort(profile.advice, std::greater(), &Advice::saving);
}

}  // namespace whittle::cost

#include "prove/witness.hpp"

#include "check/constants.hpp"
#include "check/rebinding.hpp"
#include "check/trial.hpp"
#include "check/values.hpp"
#include "prove/refine.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace whittle::prove {
namespace {

using check::Plan;

constexpr std::uint32_t kLargeWords = 1U << 22;
constexpr std::array<std::uint32_t, 3> kFewGroups{64, 8, 2};
constexpr std::uint32_t kManyGroups = 65535;
constexpr unsigned kFewTurns = 4;
constexpr unsigned kManyTurns = 20;

class Finder {
public:
    Finder(Pair& pair, const Reading& reading, Jobs jobs, check::CheckOptions options, Budget& budget)
        : pair_(pair),
          jobs_(jobs),
          options_(std::move(options)),
          encoding_(pair, reading, Overlap::Whole, budget),
          terms_(encoding_.terms) {
        options_.job.for_executor = true;
        if (jobs == Jobs::Large) options_.job.words = kLargeWords;
    }

    Witness run(unsigned effort) {
        if (jobs_ == Jobs::Specialized && encoding_.a.constants.empty() && encoding_.b.constants.empty())
            return {};
        keep_within(check::make_plan(*pair_.shaders[0], *pair_.shaders[1], options_.job));
        const Refinement found = refine(terms_, encoding_.memory, encoding_.a, encoding_.b, effort);
        if (found.answer != Answer::Fails) return {{}, found.answer == Answer::Holds};
        model_ = found.model;
        return {confirm()};
    }

private:
    /// Calls `visit` with each buffer of the plan that the shaders have, and its place.
    template <class Visit>
    void each_buffer(const Plan& plan, Visit visit) {
        for (const workload::Binding& binding : plan.layout.bindings) {
            const auto region =
                encoding_.memory.regions().find(binding_region(binding.set, binding.binding).name);
            for (std::size_t i = 0;
                 i < binding.resources.size() && region != encoding_.memory.regions().end(); ++i) {
                if (plan.contents[binding.resources[i]].block)
                    visit(binding.resources[i], Place{&region->second, terms_.constant(32, i)});
            }
        }
    }
    Term narrowed(Term input) const {
        return encoding_.narrowed.contains(input) ? encoding_.narrowed.at(input) : input;
    }
    std::uint64_t value(Term term) { return model_.values(terms_, {&term, 1}).at(term); }

    void keep_within(const Plan& plan) {
        TermList roots;
        for (Behaviour side : {encoding_.a, encoding_.b}) {
            side.group_id = side.group_count = {};
            transform(side, [&](Term term) { return roots.emplace_back(term); });
        }
        const TermList used = terms_.cone(roots);
        TermList& bounds = encoding_.a.bounds;
        for (std::size_t axis = 0; axis < 3; ++axis) {
            const Term count = encoding_.a.group_count[axis];
            const Term id = encoding_.a.group_id[axis];
            // More workgroups than are needed would only race.
            if (!std::ranges::binary_search(used, count)) {
                const bool has_id = std::ranges::binary_search(used, source_of(terms_.wires(id)[0]));
                bounds.push_back(
                    terms_.equal(count, terms_.add(terms_.like(id, 1), has_id ? id : terms_.like(id, 0))));
            }
            bounds.push_back(terms_.below(id, count));
            bounds.push_back(terms_.below(
                count, terms_.like(count, 1 + (jobs_ == Jobs::Large ? kManyGroups : kFewGroups[axis]))));
        }
        each_buffer(plan, [&](std::uint32_t resource, const Place& place) {
            const Term size = narrowed(encoding_.memory.size_in_bytes(place));
            const Term whole = terms_.like(size, plan.layout.resources[resource].range);
            const bool may_be_short =
                jobs_ == Jobs::Short && plan.layout.resources[resource].range == 4 * options_.job.words;
            bounds.push_back(may_be_short ? terms_.invert(terms_.below(whole, size))
                                          : terms_.equal(size, whole));
            bounds.push_back(
                terms_.both(terms_.nonzero(size), terms_.invert(terms_.nonzero(terms_.resize(size, 2)))));
            if (jobs_ != Jobs::Overlapping || !plan.contents[resource].may_alias)
                bounds.push_back(terms_.invert(encoding_.memory.is_joined(*place.region)));
        });
    }

    std::vector<Specialization> constants() {
        using spirv::reflection::TypeKind;
        std::map<std::uint32_t, std::string> texts;
        for (std::size_t side = 0; side < 2; ++side) {
            const auto& terms = (side == 0 ? encoding_.a : encoding_.b).constants;
            for (const auto& constant : spirv::reflect(pair_.shaders[side]->words).spec_constants) {
                if (!terms.contains(constant.id)) continue;
                const std::uint64_t bits = value(terms.at(constant.id));
                const unsigned width = terms_.width(terms.at(constant.id));
                texts.emplace(constant.id, constant.type.kind == TypeKind::Float
                                               ? fmt::format("{}", decode_float(bits, width))
                                           : constant.type.kind == TypeKind::Int
                                               ? std::to_string(sign_extend(bits, width))
                                           : width == 1 ? (bits != 0 ? "true" : "false")
                                                        : std::to_string(bits));
            }
        }
        std::vector<Specialization> list;
        list.reserve(texts.size());
        for (const auto& [id, text] : texts) list.push_back({id, text});
        return list;
    }

    /// Binds the buffers as the model has them.
    void rebind(Plan& plan, check::Rebinding& rebinding) {
        std::vector<std::uint32_t> joined;
        each_buffer(plan, [&](std::uint32_t resource, const Place& place) {
            if (value(encoding_.memory.is_joined(*place.region)) != 0) joined.push_back(resource);
            const auto size =
                static_cast<std::uint32_t>(value(narrowed(encoding_.memory.size_in_bytes(place))));
            if (jobs_ != Jobs::Short || size >= plan.layout.resources[resource].range) return;
            plan.layout.resources[resource].range = size;
            rebinding.description +=
                fmt::format("{}{} is cut to {} bytes", rebinding.description.empty() ? "" : ", and ",
                            place.region->name, size);
        });
        if (joined.size() < 2) return;
        const std::uint32_t owner = std::ranges::max(joined, {}, [&](std::uint32_t resource) {
            return std::pair(plan.contents[resource].is_written, plan.layout.resources[resource].range);
        });
        for (const std::uint32_t view : joined) {
            if (view != owner) rebinding.description = check::alias(plan, view, owner);
        }
        rebinding.kind = check::Rebinding::Kind::Aliased;
    }

    /// Writes the model's words and inputs over those of `input`.
    void fill(const Plan& plan, check::Case& input) {
        TermList roots;
        for (Behaviour* side : {&encoding_.a, &encoding_.b})
            transform(*side, [&](Term term) { return roots.emplace_back(term); });
        for (const auto& entry : encoding_.narrowed) roots.insert(roots.end(), {entry.first, entry.second});
        const auto values = model_.values(terms_, roots);
        std::map<std::pair<std::string, std::uint64_t>, std::span<std::uint8_t>> buffers{
            {{push_constants().name, 0}, input.data.push}};
        each_buffer(plan, [&](std::uint32_t index, const Place& place) {
            const workload::Resource& resource = plan.layout.resources[index];
            if (resource.owner) input.data.resources[index].clear();
            buffers[{place.region->name, terms_[place.descriptor].value}] =
                std::span(input.data.resources[resource.owner.value_or(index)])
                    .subspan(resource.offset, resource.range);
        });
        // Of two values for one word, a 0 is mostly one that the model left open.
        for (const bool is_zero : {true, false}) {
            for (const Term term : terms_.cone(roots)) {
                const Node& node = terms_[term];
                if (node.kind != Kind::Unknown || node.args.size() != 3 || values.at(node.args[2]) != 0)
                    continue;
                const auto buffer = buffers.find({terms_.name(term), values.at(node.args[0])});
                const std::uint64_t word = values.at(narrowed(term));
                if (buffer == buffers.end() || values.at(node.args[1]) >= buffer->second.size() / 4 ||
                    (word == 0) != is_zero)
                    continue;
                for (unsigned i = 0; i < 4; ++i)
                    buffer->second[4 * values.at(node.args[1]) + i] =
                        static_cast<std::uint8_t>(word >> 8 * i);
            }
        }
        for (const Behaviour* side : {&encoding_.a, &encoding_.b}) {
            for (const auto& [key, term] : side->ports) {
                if (input.ports.contains(key)) std::ranges::fill(input.ports.at(key).values, values.at(term));
            }
        }
        for (std::size_t axis = 0; axis < 3; ++axis)
            input.data.groups[axis] = static_cast<std::uint32_t>(values.at(encoding_.a.group_count[axis]));
    }

    std::optional<check::Report> confirm() {
        check::Report specialized;
        specialized.constants = constants();
        const check::Shader a = check::as_reported(*pair_.shaders[0], specialized);
        const check::Shader b = check::as_reported(*pair_.shaders[1], specialized);
        const auto plan = std::make_shared<Plan>(check::make_plan(a, b, options_.job));
        std::vector<exec::Port> ports = check::decode(a, plan->a.entry, exec::Probe::None).ports();
        std::ranges::copy(check::decode(b, plan->b.entry, exec::Probe::None).ports(),
                          std::back_inserter(ports));
        check::Rebinding rebinding{check::Rebinding::Kind::Longer, plan, {}, {}};
        for (const Specialization& each : specialized.constants)
            rebinding.description +=
                fmt::format("{}specialization constant {} is {}",
                            rebinding.description.empty() ? "" : ", and ", each.id, each.value);
        // What the model leaves open is all zeros, or else generated.
        rebinding.inputs.assign(2, check::make_case(*plan, ports, 0, 1));
        check::level_out(*plan, rebinding.inputs[0], 0);
        rebind(*plan, rebinding);
        for (check::Case& input : rebinding.inputs) fill(*plan, input);
        const workload::Extent& groups = rebinding.inputs[0].data.groups;
        if (std::uint64_t{groups[0]} * groups[1] * groups[2] > 2 * kManyGroups) return std::nullopt;
        check::Report report = check::check_inputs(a, b, options_, rebinding);
        report.constants = specialized.constants;
        return report.difference ? std::optional(report) : std::nullopt;
    }

    Pair& pair_;
    Jobs jobs_;
    check::CheckOptions options_;
    Encoding encoding_;
    Terms& terms_;
    Model model_;
};

}  // namespace

Witness find_witness(Pair& pair, Reading reading, Jobs jobs, const check::CheckOptions& options,
                     unsigned effort, Budget& budget) {
    if (jobs == Jobs::Long && !pair.has_loops) return {};
    reading.unrolling = Unrolling::Cut;
    reading.turns = jobs == Jobs::Long ? kManyTurns : kFewTurns;
    for (std::size_t side = 0; side < 2 && jobs != Jobs::Specialized; ++side) {
        for (const auto& constant : spirv::reflect(pair.shaders[side]->words).spec_constants)
            reading.fixed_constants.insert(constant.id);
    }
    return Finder(pair, reading, jobs, options, budget).run(effort);
}

}  // namespace whittle::prove

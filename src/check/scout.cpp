#include "check/scout.hpp"

#include "check/fit.hpp"
#include "check/values.hpp"

#include <algorithm>
#include <utility>

namespace whittle::check {
namespace {

using exec::FaultKind;

constexpr Effort kSteeringEffortPerRun = 200'000;
/// Goals that more effort would reach are rare, and those that none can are many.
constexpr std::uint32_t kMostRunsOfEffort = 256;
/// Beyond the runs that were wanted, for code that has not run.
constexpr std::uint32_t kLeastRunsOfEffort = 32;
constexpr Effort kPressingEffortPerRun = 1'000'000;
/// So that a few dear goals do not take it all.
constexpr Effort kPressingEffortPerGoal = 400'000;
constexpr std::uint32_t kMostPressedRuns = 192;
constexpr int kMostBarrenTries = 256;
constexpr Effort kMendingEffort = 2'000'000;
constexpr std::uint32_t kScoutedInvocations = 4096;
constexpr std::uint8_t kTriesPerGoal = 2;
/// Level inputs come from here on, ever more rarely.
constexpr std::uint32_t kFirstLevelRun = 6;
/// After so many inputs in a row that could not be mended, no more are.
constexpr int kMostFailedMends = 8;
constexpr int kMostMendedInvocations = 24;
constexpr int kMostTurnsPerInvocation = 32;
constexpr std::size_t kMostPioneers = 3;

std::vector<Knob> without(std::vector<Knob> knobs, std::span<const Knob> fixed) {
    std::erase_if(knobs,
                  [&](const Knob& knob) { return std::ranges::count(fixed, knob.at, &Knob::at) != 0; });
    return knobs;
}

bool any_of(const std::array<bool, 3>& orders) { return orders[0] || orders[1] || orders[2]; }

/// A wrong address does not show where all data is the same, or is read as 0, or where nothing is written.
bool is_telling(const Case& input, const exec::Outcome& outcome) {
    const auto has_landed = [](const exec::StoreCount& store) { return store.defined != 0; };
    return !input.is_level && std::ranges::any_of(outcome.stores, has_landed) &&
           !mostly_dropped(outcome.stores) && 2 * outcome.missed_reads <= outcome.invocations;
}

bool has_gaps(const exec::Reach& reach) {
    return reach.stores.missed != 0 || 8 * reach.code.missed > reach.code.total;
}

}  // namespace

bool has_assumed_comparisons(const exec::Program& program) {
    return std::ranges::any_of(program.comparisons(), any_of, &exec::ComparisonSite::assumed);
}

Scout::Scout(const Plan& plan, std::vector<exec::Program> programs, std::uint64_t seed, std::uint32_t runs)
    : plan_(plan),
      programs_(std::move(programs)),
      seed_(seed),
      runs_(runs),
      random_(~seed),
      effort_(kSteeringEffortPerRun * std::min(runs, kMostRunsOfEffort)),
      breeding_{kPressingEffortPerRun * std::clamp(runs, kLeastRunsOfEffort, kMostRunsOfEffort)} {
    for (const exec::Program& program : programs_) {
        ports_.insert(ports_.end(), program.ports().begin(), program.ports().end());
        leads_.emplace_back(program.comparisons().size());
    }
    sums_.resize(programs_.size());
    if (!programs_.empty() && has_assumed_comparisons(programs_[0])) mends_to_try_ = kMostFailedMends;
}

Case Scout::next() {
    if (!bases_.empty() && varied_ < runs_ / 4) return mended(vary_bases());
    // The first quarter shows what chance finds by itself.
    if (generated_ >= (runs_ + 3) / 4 && steered_ < runs_ / 2) {
        if (std::optional<Case> steered = steer()) {
            ++steered_;
            return std::move(*steered);
        }
    }
    if (generated_ < kFirstLevelRun || generated_ - kFirstLevelRun < levelled_ * levelled_) return generate();
    Case input = make_case(plan_, ports_, seed_, generated_);
    level_out(plan_, input, levelled_++);
    return mended(std::move(input));
}

Case Scout::generate() { return mended(make_case(plan_, ports_, seed_, generated_++)); }

/// Each invocation is a base with one input changed, so that each comparison on its way decides alone.
Case Scout::vary_bases() {
    ++varied_;
    const std::shared_ptr<const Case> origin = bases_.front().input;
    Case input = *origin;
    input.is_level = false;
    for (std::size_t lane = 0; lane < kInvocationsPerRun && !bases_.empty() && bases_.front().input == origin;
         ++lane) {
        Base& base = bases_.front();
        std::size_t count = 0;
        for (auto& [key, port] : input.ports) {
            if (port.values.size() == 1) continue;
            const std::uint64_t old = origin->ports.at(key).values[base.lane];
            const std::uint32_t size = port.scalar.size;
            const bool is_float = port.scalar.kind == workload::Channel::Float;
            port.values[lane] = count++ != base.ports_done ? old
                                : is_float                 ? float_bits(float_value(old, size) + 0.75, size)
                                                           : old ^ 1;
        }
        if (++base.ports_done >= count) bases_.pop_front();
    }
    return input;
}

Case Scout::mended(Case input) {
    if (mends_to_try_ > 0) mends_to_try_ = mend(input, {}) ? kMostFailedMends : mends_to_try_ - 1;
    return input;
}

std::optional<Case> Scout::press_on() {
    const std::vector<exec::Reach> all = reach();
    if (std::ranges::none_of(all, has_gaps) || pressed_ == kMostPressedRuns) return std::nullopt;
    if (pressed_++ == 0) {
        effort_ = kPressingEffortPerRun * std::clamp(runs_, kLeastRunsOfEffort, kMostRunsOfEffort);
        for (std::vector<Lead>& leads : leads_) {
            for (Lead& lead : leads) lead.tries = {};
        }
    }
    // Chance comes first, since it finds much at once. Each goes on until it fails, and then the other.
    for (int turn = 0; turn < 2; ++turn, is_breeding_ = !is_breeding_) {
        if (std::optional<Case> input = is_breeding_ ? breed_further(all) : steer(all)) return input;
    }
    return std::nullopt;
}

std::optional<Case> Scout::breed_further(std::span<const exec::Reach> reach) {
    for (int tries = 0; tries < kMostBarrenTries && breeding_.effort > 0; ++tries) {
        const std::size_t program = has_gaps(reach[0]) && (tries % 4 != 3 || !has_gaps(reach[1])) ? 0 : 1;
        // The latest have come furthest, but may be a dead end.
        const std::uint32_t choice = random_.below(8);
        Case input = pioneers_.empty() || choice == 0 ? generate()
                     : choice == 1                    ? *busiest_.input
                     : choice < 5                     ? *pioneers_[0].input
                                                      : *random_.pick(pioneers_).input;
        input.is_level = false;
        for (const Bytes& bytes : input.data.resources)
            breeding_.effort -= std::ssize(bytes) / (choice == 0 ? 16 : 256);
        const std::optional<exec::Outcome> outcome =
            breed(plan_, programs_[program], input, random_, breeding_);
        if (outcome && is_news(program, *outcome)) return mended(std::move(input));
    }
    return std::nullopt;
}

bool Scout::is_news(std::size_t program, const exec::Outcome& outcome) const {
    const exec::Outcome& sum = sums_[program];
    const auto is_known = [](const exec::StoreCount& now, const exec::StoreCount& before) {
        return now.defined == 0 || before.defined != 0;
    };
    return !std::ranges::equal(outcome.reached, sum.reached, std::less_equal()) ||
           !std::ranges::equal(outcome.stores, sum.stores, is_known);
}

void Scout::keep(std::size_t program, const std::shared_ptr<const Case>& input,
                 const exec::Outcome& outcome) {
    Witness witness{input, program, outcome.stores, 0, outcome.steps};
    for (const exec::StoreCount& store : outcome.stores) witness.landed += store.defined;
    // In a level input, one value cannot be told from another.
    if (program == 0 && (!busiest_.input || (witness.landed > busiest_.landed && !input->is_level)))
        busiest_ = witness;
    if (!is_news(program, outcome)) return;
    pioneers_.push_front(std::move(witness));
    if (pioneers_.size() > 4 * kMostPioneers) pioneers_.pop_back();
}

void Scout::learn(std::size_t program, const std::shared_ptr<const Case>& input,
                  const exec::Outcome& outcome) {
    if (input) keep(program, input, outcome);
    sums_[program].add(outcome);
    const bool tells = input && is_telling(*input, outcome);
    for (std::size_t site = 0; site < outcome.comparisons.size(); ++site) {
        const exec::ComparisonCover& cover = outcome.comparisons[site];
        if (!cover.is_reached()) continue;
        Lead& lead = leads_[program][site];
        for (std::size_t order = 0; order < 3; ++order) lead.cover.seen[order] |= cover.seen[order];
        if (!input) continue;
        for (std::size_t order = 0; order < 3; ++order) lead.seen_well[order] |= tells && cover.seen[order];
        if (tells || !any_of(lead.seen_well)) {
            lead.cover.first = cover.first;
            lead.input = input;
        }
        if (!input->is_level || plan_.is_compute || std::exchange(lead.was_level, true)) continue;
        const auto is_it = [&](const Base& base) {
            return base.input == input && base.lane == cover.first.lane;
        };
        if (std::ranges::none_of(bases_, is_it)) bases_.push_back({input, cover.first.lane});
    }
}

std::pair<std::uint32_t, std::uint32_t> Scout::branches() const {
    if (programs_.empty()) return {};
    return {static_cast<std::uint32_t>(std::ranges::count(sums_[0].branches, true)),
            static_cast<std::uint32_t>(sums_[0].branches.size())};
}

std::vector<exec::Reach> Scout::reach() const {
    std::vector<exec::Reach> all;
    for (std::size_t i = 0; i < programs_.size(); ++i) all.push_back(programs_[i].reach(sums_[i]));
    return all;
}

std::vector<Scout::Witness> Scout::witnesses() const {
    if (programs_.empty() || !busiest_.input) return {};
    std::vector<Witness> all{busiest_};
    for (const Witness& pioneer : pioneers_) {
        if (all.size() <= kMostPioneers && std::ranges::count(all, pioneer.input, &Witness::input) == 0)
            all.push_back(pioneer);
    }
    return all;
}

std::uint32_t Scout::words_needed(const Witness& witness) const {
    std::uint32_t words = 0;
    for (const Witness& pioneer : pioneers_) {
        for (std::size_t i = 0; i < pioneer.stores.size() && pioneer.input == witness.input; ++i) {
            if (sums_[pioneer.program].stores[i].landed == 0 && !pioneer.stores[i].is_texel)
                words = std::max(words, pioneer.stores[i].needed[0]);
        }
    }
    return words;
}

std::vector<std::vector<std::uint32_t>> Scout::touched_bytes(Case input) const {
    exec::Trace trace;
    std::vector<exec::Write> writes;
    exec::RunOptions options = first_groups();
    options.trace = &trace;
    options.writes = &writes;
    run_in_place(plan_, programs_[0], input, options);
    for (const exec::Write& write : writes) trace.reads.push_back(write.at);
    std::vector<std::vector<std::uint32_t>> offsets(plan_.contents.size());
    for (std::size_t i = 0; i < offsets.size(); ++i) {
        const std::uint8_t* first = input.data.resources[i].data() + plan_.contents[i].begin;
        const std::uint8_t* last = input.data.resources[i].data() + plan_.contents[i].end;
        for (const std::uint8_t* at : trace.reads) {
            if (!std::less()(at, first) && std::less()(at, last))
                offsets[i].push_back(static_cast<std::uint32_t>(at - first));
        }
    }
    return offsets;
}

exec::RunOptions Scout::first_groups() const {
    const Extent& size = plan_.a.group_size;
    exec::RunOptions options;
    options.step_limit = kStepLimit;
    options.most_groups = std::max(kScoutedInvocations / (size[0] * size[1] * size[2]), 1U);
    return options;
}

void Scout::explore(const Case& input) {
    if (programs_.empty()) return;
    const auto kept = std::make_shared<Case>(input);
    for (std::size_t i = 0; i < programs_.size(); ++i) {
        const exec::Outcome outcome = run_and_undo(plan_, programs_[i], *kept, first_groups()).outcome;
        learn(i, kept, outcome);
        if (outcome.find(FaultKind::StepLimit) == nullptr) continue;
        // The shader is too heavy for the executor.
        programs_.clear();
        mends_to_try_ = 0;
    }
}

/// The likeliest to hide a difference first: a way that a branch never went, before the edge of a bound.
/// Last come the ways that were taken only on inputs which tell little.
std::vector<Scout::Goal> Scout::open_goals(std::span<const exec::Reach> reach) const {
    std::vector<Goal> goals;
    for (std::size_t program = programs_.size(); program-- > 0;) {
        for (std::uint32_t i = 0; i < leads_[program].size(); ++i) {
            const Lead& lead = leads_[program][i];
            const exec::ComparisonSite& site = programs_[program].comparisons()[i];
            if (!reach.empty() && !reach[program].borders[site.stretch]) continue;
            for (std::size_t order = 0; order < (site.is_equality ? 2U : 3U) && lead.input; ++order) {
                if (lead.seen_well[order] || lead.tries[order] >= kTriesPerGoal) continue;
                if (any_of(site.assumed) && !site.assumed[order]) continue;
                if (lead.cover.seen[order]) {
                    if (reach.empty() && any_of(lead.seen_well) && lead.tries[order] == 0)
                        goals.push_back({program, i, order, 3 * kTriesPerGoal});
                    continue;
                }
                const bool is_one_way =
                    !(lead.cover.seen[0] && lead.cover.seen[2]) && !(lead.cover.seen[1] && order != 1);
                goals.push_back({program, i, order,
                                 3 * lead.tries[order] + (site.is_equality ? 0
                                                          : is_one_way     ? 1
                                                                           : 2)});
            }
        }
    }
    std::ranges::stable_sort(goals, {}, &Goal::rank);
    return goals;
}

/// One input serves as many goals as it can: those whose knobs no earlier goal has turned.
std::optional<Case> Scout::steer(std::span<const exec::Reach> reach) {
    while (effort_ > 0) {
        const std::vector<Goal> goals = open_goals(reach);
        if (goals.empty()) break;
        const std::shared_ptr<const Case> origin = leads_[goals[0].program][goals[0].site].input;
        Case input = *origin;
        std::vector<Knob> turned;
        for (const Goal& goal : goals) {
            Lead& lead = leads_[goal.program][goal.site];
            if (lead.input != origin || effort_ <= 0 || goal.rank / 3 != goals[0].rank / 3) continue;
            Search search(plan_, programs_[goal.program], input, lead.cover.first, effort_);
            std::vector<Knob> knobs = search.knobs();
            // Where floats may differ a little, a value on the edge of a comparison shows false differences.
            if (!plan_.exact_floats)
                std::erase_if(knobs,
                              [](const Knob& knob) { return knob.scalar.kind == workload::Channel::Float; });
            // A decoder's loops depend on its data, and yet end on any bits.
            for (Knob& knob : knobs) {
                if (!reach.empty() && knob.resource &&
                    plan_.layout.resources[*knob.resource].kind != workload::Descriptor::UniformBuffer)
                    knob.scalar.role = LoopRole::None;
            }
            const std::vector<Knob> free = without(knobs, turned);
            // It waits for an input of its own, if another goal has taken a word that it may need.
            if (free.size() != knobs.size() && steered_ + goals.size() < runs_ / 2) continue;
            Aim aim{goal.site, {}, {}};
            aim.orders[goal.order] = true;
            const Effort spared = reach.empty() ? 0 : std::max<Effort>(effort_ - kPressingEffortPerGoal, 0);
            effort_ -= spared;
            const std::optional<Knob> knob = search.reach(aim, free);
            effort_ += spared;
            if (knob || free.size() == knobs.size()) ++lead.tries[goal.order];
            if (!knob) continue;
            turned.push_back(*knob);
            if (mends_to_try_ == 0 || mend(input, turned)) continue;
            // The ASSUMEs rule this value out. Those before it are tried again.
            effort_ -= kMendingEffort / 8;
            turned.clear();
            break;
        }
        if (!turned.empty()) return input;
    }
    return std::nullopt;
}

/// Returns the last knob that it turned, if the invocation then meets its ASSUMEs.
std::optional<Knob> Scout::mend_invocation(Search& search, std::span<const Knob> fixed) {
    std::vector<Knob> turned;
    for (int turns = 0; search.trace().broke_assumption; ++turns) {
        std::vector<Aim> aims;
        const std::vector<exec::Trace::Compared>& made = search.trace().comparisons;
        for (std::size_t i = search.trace().since_assumption; i < made.size(); ++i) {
            const exec::ComparisonSite& site = programs_[0].comparisons()[made[i].site];
            if (any_of(site.assumed) && !site.assumed[site.order_of(made[i].a, made[i].b)])
                aims.push_back({made[i].site, site.assumed, i});
        }
        if (aims.empty() || turns == kMostTurnsPerInvocation) return std::nullopt;
        // Of the two sides of `low <= high`, either may be the one to move.
        std::vector<Knob> knobs = without(search.knobs(), fixed);
        if (knobs.size() > 1 && random_.percent(50)) std::swap(knobs[0], knobs[1]);
        const std::optional<Knob> knob = search.reach(random_.pick(aims), knobs);
        if (!knob && aims.size() == 1) return std::nullopt;
        if (knob && std::ranges::count(turned, knob->at, &Knob::at) == 0) turned.push_back(*knob);
    }
    // A search ends on the edge of what is allowed, which is worth a try now and then.
    for (const Knob& knob : turned) {
        if (random_.percent(75)) search.jiggle(knob, random_);
    }
    return turned.empty() ? std::nullopt : std::optional(turned.back());
}

/// Gives values like the knob's to its place in every element of an array, for an ASSUME about them all.
void Scout::spread(Search& search, const Knob& knob, Case& input) {
    const std::uint32_t resource = knob.resource.value_or(0);
    const Contents& contents = plan_.contents[resource];
    std::array<std::uint64_t, 12> values{};
    for (std::uint64_t& value : values) {
        value = knob.get();
        search.jiggle(knob, random_);
    }
    std::uint32_t begin = contents.begin;
    std::uint32_t stride = 0;
    if (contents.block) {
        for (const spirv::reflection::Field& member : contents.block->members) {
            if (contents.begin + member.offset.value_or(0) > knob.scalar.offset) continue;
            begin = contents.begin + member.offset.value_or(0);
            stride = member.type.stride;
        }
    }
    for (const Scalar& scalar : contents.scalars) {
        const bool is_alike = scalar.offset >= begin && !contents.is_given(scalar.offset) &&
                              scalar.size == knob.scalar.size && scalar.kind == knob.scalar.kind &&
                              (stride == 0 || scalar.offset % stride == knob.scalar.offset % stride);
        if (is_alike)
            Knob{&input.data.resources[resource][scalar.offset], scalar, {}}.set(random_.pick(values));
    }
}

bool Scout::mend(Case& input, std::span<const Knob> fixed) {
    Effort effort = kMendingEffort;
    std::map<std::uint32_t, int> turns;  // by resource
    for (int i = 0; i < kMostMendedInvocations && effort > 0; ++i) {
        const exec::Outcome outcome = run_and_undo(plan_, programs_[0], input, first_groups()).outcome;
        const exec::Fault* broken = outcome.find(FaultKind::BrokenAssumption);
        if (broken == nullptr) return true;
        Search search(plan_, programs_[0], input, broken->where, effort);
        const std::optional<Knob> knob = mend_invocation(search, fixed);
        if (!knob) return false;
        if (knob->resource && fixed.empty() && ++turns[*knob->resource] % 3 == 0)
            spread(search, *knob, input);
    }
    return false;
}

}  // namespace whittle::check

#include "check/breed.hpp"

#include "check/values.hpp"

#include <algorithm>
#include <cstring>

namespace whittle::check {
namespace {

constexpr int kMostRepairs = 4;

class Breeder {
public:
    Breeder(const Plan& plan, const exec::Program& program, Case& input, Random& random, Breeding& state)
        : plan_(plan), program_(program), input_(input), random_(random), state_(state) {}

    std::optional<exec::Outcome> breed() {
        run();
        const std::uint32_t choice = random_.below(4);
        if (choice != 0 && change_parameters()) run();
        if (choice != 1) change_data();
        for (int repairs = 0; repairs <= kMostRepairs && state_.effort > 0; ++repairs) {
            const Ran ran = run();
            const bool is_endless = ran.outcome.find(exec::FaultKind::StepLimit) != nullptr;
            // Vertices and fragments that fault are left out one by one.
            const bool is_fatal =
                plan_.is_compute && ran.fault_from(exec::FaultKind::UndefinedChoice) != nullptr;
            if (!is_fatal && !is_endless && ran.unsound_fault() == nullptr) return ran.outcome;
            state_.endless_runs_left -= is_endless && !old_.empty() ? 1 : 0;
            if (is_endless || !repair()) break;
        }
        return std::nullopt;
    }

private:
    static std::uint64_t load(const Knob& knob) {
        std::uint64_t bits = 0;
        std::memcpy(&bits, knob.at, knob.scalar.size);
        return bits;
    }
    static void store(const Knob& knob, std::uint64_t bits) { std::memcpy(knob.at, &bits, knob.scalar.size); }

    /// Sorts what it read: a word is a parameter if it is a uniform, or most invocations share it.
    Ran run() {
        exec::RunOptions options;
        options.step_limit = kStepLimit;
        options.most_groups = 1;
        options.census = &census_;
        Ran ran = run_and_undo(plan_, program_, input_, options);
        state_.effort -= effort_of(program_, ran.outcome) + 2 * std::ssize(census_.reads);
        std::map<const std::uint8_t*, std::size_t>
            places;  // in `found`, whose order must not depend on addresses
        std::vector<std::pair<const std::uint8_t*, std::size_t>> found;
        for (const exec::Census::Read& read : census_.reads) {
            const auto [place, is_new] = places.try_emplace(read.at, found.size());
            if (is_new) found.emplace_back(read.at, 0);
            ++found[place->second].second;
        }
        parameters_.clear();
        data_.clear();
        for (const auto& [at, reads] : found) {
            const std::optional<Knob> knob = knob_at(plan_, input_, at);
            if (!knob) continue;
            const bool is_parameter =
                !knob->resource ||
                plan_.layout.resources[*knob->resource].kind == workload::Descriptor::UniformBuffer ||
                (plan_.contents[*knob->resource].block && 2 * reads > ran.outcome.invocations);
            (is_parameter ? parameters_ : data_).push_back(*knob);
        }
        for (auto& [key, port] : input_.ports) {
            for (std::uint64_t& value : port.values) {
                (port.values.size() == 1 ? parameters_ : data_)
                    .push_back({reinterpret_cast<std::uint8_t*>(&value), port.scalar, {}});
            }
        }
        return ran;
    }

    bool change_parameters() {
        if (parameters_.empty()) return false;
        const std::uint32_t style = random_.bits();
        // A few, or all that lie beside one: they are often the sides of one size.
        const std::size_t first = random_.below(parameters_.size());
        const bool are_neighbours = random_.percent(40);
        const std::uint64_t size = random_.percent(50) ? random_.between(1, 16) : 1U << random_.below(11);
        const std::uint32_t count = random_.percent(15) ? 64 : random_.between(1, 4);
        for (std::uint32_t i = 0; i < count; ++i) {
            const Knob& knob = parameters_[are_neighbours ? (first + i) % parameters_.size()
                                                          : random_.below(parameters_.size())];
            const bool is_size =
                knob.scalar.kind != workload::Channel::Float && (are_neighbours || random_.percent(50));
            // A loop that is unrolled by hand, over blocks, may not turn once on less than some thousands.
            if (is_size && knob.scalar.role != LoopRole::None && knob.scalar.size >= 4 && count <= 4 &&
                random_.percent(40)) {
                const std::uint64_t blocks = random_.between(1, 15);
                store(knob, blocks << random_.between(5, 10));
            } else if (!is_size || !knob.set(size))
                store(knob, make_value(plan_, knob.scalar, random_.bits64(), style));
        }
        return true;
    }

    void change_data() {
        const std::uint32_t style = random_.percent(50) ? 0 : random_.bits();
        const bool flips = random_.percent(30);
        for (const Knob& knob : data_) {
            Scalar scalar = knob.scalar;
            if (state_.endless_runs_left > 0) scalar.role = LoopRole::None;
            const bool is_number = scalar.kind == workload::Channel::Float || scalar.role != LoopRole::None;
            if (flips && random_.percent(50)) continue;
            old_.emplace(knob.at, load(knob));
            store(knob, flips && !is_number ? load(knob) ^ std::uint64_t{1} << random_.below(8U * scalar.size)
                                            : make_value(plan_, scalar, random_.bits64(), style));
        }
    }

    /// A word that has its old value already becomes 0.
    bool repair() {
        std::map<const std::uint8_t*, const Knob*> knobs;
        for (const Knob& knob : data_) knobs[knob.at] = &knob;
        bool has_changed = false;
        for (const exec::Census::Read& read : census_.reads) {
            const auto found = census_.has_faulted[read.lane] ? knobs.find(read.at) : knobs.end();
            if (found == knobs.end()) continue;
            const Knob& knob = *found->second;
            knobs.erase(found);
            const auto old = old_.extract(knob.at);
            if (!old && knob.scalar.role == LoopRole::Step) continue;
            const std::uint64_t bits = old ? old.mapped() : 0;
            has_changed |= bits != load(knob);
            store(knob, bits);
        }
        return has_changed;
    }

    const Plan& plan_;
    const exec::Program& program_;
    Case& input_;
    Random& random_;
    Breeding& state_;
    exec::Census census_;
    std::vector<Knob> parameters_;
    std::vector<Knob> data_;
    std::map<const std::uint8_t*, std::uint64_t> old_;
};

}  // namespace

std::optional<exec::Outcome> breed(const Plan& plan, const exec::Program& program, Case& input,
                                   Random& random, Breeding& state) {
    return Breeder(plan, program, input, random, state).breed();
}

}  // namespace whittle::check

#include "exec/machine.hpp"

#include "hoist/operations.hpp"
#include "support/error.hpp"

#include <algorithm>

namespace whittle::exec {
namespace {

constexpr std::size_t kMaxRegisterBytes = std::size_t{1} << 30;

/// Returns whether any lane of the result is not 0.
WHITTLE_OVER_LANES bool blend(std::uint32_t* __restrict to, const std::uint32_t* __restrict from,
                              const std::uint32_t* __restrict mask, Index lanes) {
    std::uint32_t any = 0;
    for (Index i = 0; i < lanes; ++i) {
        to[i] = (from[i] & mask[i]) | (to[i] & ~mask[i]);
        any |= to[i];
    }
    return any != 0;
}

WHITTLE_OVER_LANES bool blend(std::uint32_t* __restrict to, std::uint32_t value,
                              const std::uint32_t* __restrict mask, Index lanes) {
    std::uint32_t any = 0;
    for (Index i = 0; i < lanes; ++i) {
        to[i] = (value & mask[i]) | (to[i] & ~mask[i]);
        any |= to[i];
    }
    return any != 0;
}

WHITTLE_OVER_LANES bool meet(const std::uint32_t* a, const std::uint32_t* b, Index lanes) {
    std::uint32_t any = 0;
    for (Index i = 0; i < lanes; ++i) any |= a[i] & b[i];
    return any != 0;
}

std::string triple(const Extent& value) {
    return '(' + std::to_string(value[0]) + ", " + std::to_string(value[1]) + ", " +
           std::to_string(value[2]) + ')';
}

}  // namespace

Machine::Machine(const Code& program, const Resources& resources, const RunOptions& run_options, Index count)
    : code(program),
      options(run_options),
      invocations(count),
      lanes((count + 7) / 8 * 8),
      descriptors(1),
      poisons_(program.slots),
      is_tainted_(program.slots),
      mask_(lanes, ~0U),
      shared_(program.shared_words) {
    if (std::size_t{code.slots} * lanes * 4 > kMaxRegisterBytes)
        throw Unsupported("its values take more than 1 GiB");
    if (code.has_subgroup_matrices && options.subgroup_size != kMatrixSubgroup)
        throw Unsupported("the executor has cooperative matrices only in subgroups of 32");
    registers_.resize(std::size_t{code.slots} * lanes);
    outcome.branches.resize(code.branches);
    outcome.reached.resize(code.stretches.size());
    outcome.stores.resize(code.stores);
    outcome.counts.resize(code.counted.size());
    outcome.comparisons.resize(code.comparisons.size());
    for (const auto& [cell, bits] : code.constants) fill(cell, bits, 0);
    for (const Cell cell : code.undefined) fill(cell, 0, 1);
    if (options.census != nullptr) *options.census = {{}, std::vector<bool>(lanes)};
    derive(resources);
    bind(resources);
}

/// Does the host's part of a hoisted shader. What that reads, every invocation depends on.
void Machine::derive(const Resources& resources) {
    if (!code.duties.block) return;
    const auto bytes_at = [&](spirv::DescriptorPlace place) -> std::span<const std::uint8_t> {
        if (place == spirv::kPushPlace) return resources.push_constants;
        const auto found = resources.bindings.find({place.set, place.binding});
        if (found == resources.bindings.end() || found->second.empty()) return {};
        return found->second[0].memory.bytes;
    };
    derived_ = hoist::run(code.duties.program, bytes_at);
    for (const spirv::HostStep& step : code.duties.program.steps) {
        if (options.trace != nullptr && step.op == Op::Load && step.args[2] < bytes_at(step.place()).size())
            options.trace->reads.push_back(&bytes_at(step.place())[step.args[2]]);
    }
}

void Machine::bind(const Resources& resources) {
    // These come first, so that an address means the same to every program.
    if (const auto addressed = resources.bindings.find({kAddressedSet, 0});
        addressed != resources.bindings.end())
        descriptors.insert(descriptors.end(), addressed->second.begin(), addressed->second.end());
    last_addressed = code.decodes_blocks ? kNowhere : static_cast<Index>(descriptors.size() - 1);
    for (const Binding& binding : code.bindings) {
        const std::size_t first = descriptors.size();
        const std::string name =
            "set " + std::to_string(binding.set) + ", binding " + std::to_string(binding.binding);
        if (binding.is_push_constants) {
            descriptors.push_back({{resources.push_constants, {}}, {}, {}});
        } else if (code.duties.block == spirv::DescriptorPlace{binding.set, binding.binding}) {
            descriptors.push_back({{derived_, {}}, {}, {}});
        } else {
            const auto found = resources.bindings.find({binding.set, binding.binding});
            if (found == resources.bindings.end() || found->second.empty())
                throw Error("nothing is bound to " + name);
            descriptors.insert(descriptors.end(), found->second.begin(), found->second.end());
        }
        for (const Descriptor& descriptor : std::span(descriptors).subspan(first)) {
            const Memory& memory = descriptor.memory;
            const std::size_t needed =
                binding.is_image ? descriptor.image.offset_of(descriptor.image.levels) : 0;
            if (memory.bytes.size() < needed || (binding.is_image && needed == 0) ||
                memory.bytes.size() >= kBeyond ||
                (!memory.undefined.empty() && memory.undefined.size() != memory.bytes.size())) {
                throw Error("the memory of " + name + " has the wrong size");
            }
        }
        fill(binding.first, first, 0);
        fill(binding.count, descriptors.size() - first, 0);
    }
}

void Machine::reset() {
    for (Index lane = 0; lane < lanes; ++lane) mask_[lane] = lane < invocations ? ~0U : 0;
    for (const Index slot : code.masks) std::fill_n(reg(slot), lanes, 0);
    std::fill(shared_.begin(), shared_.end(), SharedWord{});
    for (const auto& [first, count] : code.zeroed_shared)
        std::fill_n(&shared_[first], count, SharedWord{0, 0});
    endings.assign(lanes, Ending::Finished);
    calls.assign(code.makes_calls ? lanes : 0, {});
    returns.clear();
    epoch_ = workgroup_epoch_ = 1;
    next_step = 0;
}

void Machine::run() {
    const auto size = static_cast<Index>(code.steps.size());
    outcome.invocations += invocations;
    for (steps = 0; next_step < size; ++steps) {
        const Step& step = code.steps[next_step++];
        site_ = step.site;
        if (steps >= options.step_limit && any_active()) {
            // Lanes that wait elsewhere will not finish either.
            fault(FaultKind::StepLimit, first_active());
            endings.assign(lanes, Ending::Faulted);
            break;
        }
        step.run(*this);
    }
    outcome.steps += steps;
}

bool Machine::any_active() const { return meet(mask_.data(), mask_.data(), lanes); }

bool Machine::has_active_poison(Cell cell) const {
    return meet(poisons_[cell.slot].data(), mask_.data(), lanes);
}

Poison* Machine::taint(Index slot) {
    if (is_tainted_[slot] == 0) poisons_[slot].resize(lanes);
    is_tainted_[slot] = 1;
    return poisons_[slot].data();
}

void Machine::copy(Cell to, Cell from) {
    if (to.slot == from.slot) return;
    for (Index i = 0; i < to.slots(); ++i) blend(reg(to.slot + i), reg(from.slot + i), mask(), lanes);
    if (is_tainted(to) || is_tainted(from)) spread(to, {&from, 1});
}

void Machine::fill(Cell to, std::uint64_t bits, Poison why) {
    for (Index i = 0; i < to.slots(); ++i)
        blend(reg(to.slot + i), static_cast<std::uint32_t>(bits >> 32 * i), mask(), lanes);
    if (why != 0 || is_tainted(to)) is_tainted_[to.slot] = blend(taint(to.slot), why, mask(), lanes) ? 1 : 0;
}

Poison Machine::poison(std::span<const Cell> cells, Index lane) const {
    for (const Cell cell : cells) {
        if (const Poison why = poison(cell, lane)) return why;
    }
    return 0;
}

void Machine::spread(Cell to, std::span<const Cell> from) {
    if (is_tainted(to)) is_tainted_[to.slot] = blend(taint(to.slot), 0U, mask(), lanes) ? 1 : 0;
    for (const Cell cell : from) {
        if (!is_undefined(cell)) continue;
        Poison* result = taint(to.slot);
        const Poison* source = poisons_[cell.slot].data();
        Poison any = 0;
        for (Index i = 0; i < lanes; ++i) {
            result[i] = result[i] != 0 ? result[i] : source[i] & mask_[i];
            any |= result[i];
        }
        is_tainted_[to.slot] = any != 0 ? 1 : 0;
    }
}

void Machine::require_defined(Cell cell) {
    if (!is_undefined(cell)) return;
    for_active([&](Index lane) {
        if (const Poison why = poison(cell, lane)) fault(FaultKind::UndefinedChoice, lane, why);
    });
}

void Machine::note_read(const std::uint8_t* at, Index lane) const {
    Trace* trace = options.trace;
    if (trace != nullptr && trace->lane == lane && trace->reads.size() < kLongestTrace)
        trace->reads.push_back(at);
    Census* census = options.census;
    if (census != nullptr && census->reads.size() < kLongestCensus) census->reads.push_back({at, lane});
}

void Machine::note_write(std::uint8_t* at, std::size_t size, Index lane) {
    if (options.writes == nullptr) return;
    const auto [entry, is_new] = logged_.try_emplace(at, options.writes->size());
    if (!is_new && (*options.writes)[entry->second].size >= size) {
        (*options.writes)[entry->second].by = invocation(lane);
        return;
    }
    entry->second = options.writes->size();
    Write& write = options.writes->emplace_back(Write{at, static_cast<Index>(size), invocation(lane)});
    std::copy_n(at, size, write.old.begin());
}

Poison Machine::doubt_read(const Memory& memory, std::size_t at, std::size_t size, Index lane,
                           Sharing sharing) {
    bool is_doubted = false;
    for (std::size_t byte = at; byte < at + size; ++byte) {
        is_doubted |= !memory.undefined.empty() && memory.undefined[byte] != 0;
        if (options.races == nullptr || options.races->is_listing() ||
            !options.races->races(&memory.bytes[byte], {invocation(lane), epoch_, sharing}, false))
            continue;
        fault(FaultKind::BufferRace, lane);
        return poison_here();
    }
    return is_doubted ? poison_here() : 0;
}

void Machine::mark_written(const Memory& memory, std::size_t at, std::size_t size, Index lane,
                           Sharing sharing, Poison why) {
    if (why != 0) fault(FaultKind::UndefinedResult, lane, why);
    ++store_count().landed;
    store_count().defined += why == 0 ? 1 : 0;
    const Access access{invocation(lane), epoch_, sharing};
    bool is_raced = false;
    for (std::size_t byte = at; options.races != nullptr && byte < at + size; ++byte) {
        if (options.races->is_listing()) {
            options.races->list_write(&memory.bytes[byte], access);
        } else {
            // An undefined value may be another than the others write.
            is_raced |= options.races->races(&memory.bytes[byte], access, why == 0);
        }
    }
    if (is_raced) fault(FaultKind::BufferRace, lane);
    if (memory.undefined.empty()) return;
    for (std::uint8_t& mark : memory.undefined.subspan(at, size))
        mark = is_raced || mark == kRacedByte ? kRacedByte : why != 0 ? kUnsetByte : 0;
}

void Machine::write_shared(Index word, Index lane, std::uint32_t value, Poison why, bool is_atomic) {
    SharedWord& state = shared_[word];
    const bool follows_other = is_unordered(state.written_in, state.writer, lane);
    // Writing what is there already changes nothing for anyone.
    if (state.poison == why && state.value == value && follows_other) return;
    if ((follows_other && !(is_atomic && state.write_is_atomic)) ||
        is_unordered(state.read_in, state.reader, lane)) {
        fault(FaultKind::Race, lane);
    }
    state = {value,        why,      epoch_, state.read_in, follows_other ? both(state.writer, lane) : lane,
             state.reader, is_atomic};
}

std::string Machine::describe(FaultKind kind, Index lane, Poison why) const {
    static constexpr const char* kCauses[] = {"writes a value that depends on ",
                                              "accesses memory out of bounds",
                                              "races with another on shared memory",
                                              "races with another on a buffer or an image",
                                              "reaches a barrier that others of its workgroup do not",
                                              "branches on, or indexes by, a value that depends on ",
                                              "breaks an ASSUME",
                                              "reaches OpUnreachable",
                                              "is still running at the step limit"};
    std::string text = "invocation " + std::to_string(lane);
    if (has_workgroups(code.stage)) {
        const Extent& size = code.group_size;
        text = "invocation " + triple({lane % size[0], lane / size[0] % size[1], lane / size[0] / size[1]}) +
               " of workgroup " + triple(group);
    }
    text += ' ' + std::string(kCauses[static_cast<std::size_t>(kind)]);
    if (why == 0) return text;
    const Site& origin = code.sites[why - 1];
    if (origin.op == Op::Nop || origin.op == Op::Variable) return text + "an unset value";
    text += "an undefined " + std::string(spirv::info(origin.op).name);
    return origin.line == 0 ? text : text + " on line " + std::to_string(origin.line);
}

void Machine::fault(FaultKind kind, Index lane, Poison why) {
    if (kind >= FaultKind::UndefinedChoice) {
        mask_[lane] = 0;
        endings[lane] = Ending::Faulted;
    }
    if (options.census != nullptr && kind != FaultKind::UndefinedResult)
        options.census->has_faulted[lane] = true;
    // A helper's inputs lie outside its primitive, so they may be anything.
    if (outcome.find(kind) != nullptr || (is_helper(lane) && kind != FaultKind::StepLimit)) return;
    const Site& site = code.sites[site_];
    outcome.faults.push_back({kind,
                              {Severity::Error, describe(kind, lane, why), code.files[site.file], site.line},
                              invocation(lane)});
}

}  // namespace whittle::exec

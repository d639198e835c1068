// A whole workgroup, or a batch of vertices or fragments, runs in lockstep: each step does one scalar
// operation for every lane, under a mask. So a barrier has nothing to wait for, and a subgroup is a stretch
// of lanes.
#pragma once

#include "exec/buffer_races.hpp"
#include "exec/program.hpp"
#include "ir/module.hpp"
#include "spirv/host_program.hpp"

#include <algorithm>
#include <functional>
#include <unordered_map>

// For a function whose loops over lanes are worth wider vectors, on processors that have them.
#if defined(__x86_64__) && defined(__GLIBC__) && !defined(__clang__) && !defined(__SANITIZE_THREAD__)
#define WHITTLE_OVER_LANES __attribute__((target_clones("avx2", "default"), flatten))
#else
#define WHITTLE_OVER_LANES
#endif

namespace whittle::exec {

using ir::Index;
using ir::Op;
using ir::TypeKind;

/// One scalar for each lane. A register holds 32 bits, zero-extended; a 64-bit scalar takes two, low bits
/// first. A pointer is 64 bits: an offset, then a descriptor's number. An image or sampler is a descriptor's
/// number.
struct Cell {
    Index slot = 0;
    TypeKind kind = TypeKind::None;
    std::uint8_t width = 0;

    Index slots() const { return width > 32 ? 2 : 1; }
};

using Cells = std::vector<Cell>;

/// Why a value is undefined: 1 + the site that made it so. 0 for a defined one.
using Poison = std::uint32_t;

inline constexpr std::uint32_t kNowhere = 0xFFFFFFFF;  ///< the offset of a pointer that is out of bounds
inline constexpr std::uint32_t kBeyond = 0xC0000000;   ///< an offset that is past the end of every buffer

/// The invocations that share a cooperative matrix of subgroup scope.
inline constexpr Index kMatrixSubgroup = 32;

inline constexpr std::size_t kLongestTrace = 4096;
inline constexpr std::size_t kLongestCensus = 32768;

class Machine;

struct Step {
    std::function<void(Machine&)> run;
    Index site = 0;
};

/// The instruction that a step comes from.
struct Site {
    Op op = Op::Nop;
    Index file = 0;  ///< into `Code::files`
    std::uint32_t line = 0;
    Index stretch = 0;
    std::optional<Index> store{};  ///< into `Outcome::stores`
};

struct Binding {
    std::uint32_t set = 0;
    std::uint32_t binding = 0;
    bool is_push_constants = false;
    bool is_image = false;
    /// Filled when a run begins: the number of its first descriptor, and how many it has.
    Cell first;
    Cell count;
};

struct Code {
    spirv::ExecutionModel stage{};
    Extent group_size{1, 1, 1};
    Index instances = 1;  ///< how many values InvocationId has
    std::vector<spirv::ExecutionMode> modes;
    bool makes_calls = false;
    bool discards = false;
    bool has_subgroup_matrices = false;
    bool decodes_blocks = false;  ///< so a device address may lead into any buffer
    std::vector<Step> steps;
    std::vector<Site> sites{{}};  ///< site 0 stands for all that is unset when an invocation begins
    std::vector<std::string> files{{}};
    Index slots = 0;
    Index shared_words = 0;
    std::vector<std::pair<Index, Index>> zeroed_shared;  ///< first words and counts
    Index branches = 0;
    /// For each stretch of code, those that can come next. The first is where a run starts.
    std::vector<std::vector<Index>> stretches{{}};
    Index stores = 0;
    std::vector<std::pair<Cell, std::uint64_t>> constants;
    Cells undefined;
    std::vector<Index> masks;
    std::vector<Binding> bindings;
    std::vector<Port> ports;
    Cells port_cells;  ///< the slot of an output that a workgroup shares is a word of shared memory
    std::vector<std::pair<Port, Cell>> system_values;
    spirv::HostDuties duties;
    Probe probe = Probe::None;
    std::unique_ptr<ir::Module> module;  ///< kept for Probe::Counts
    std::vector<Counted> counted;
    std::vector<ComparisonSite> comparisons;
};

class Machine {
public:
    Machine(const Code& program, const Resources& resources, const RunOptions& run_options, Index count);

    /// Readies it for another workgroup or batch; the caller then fills the inputs and calls `run`.
    void reset();
    void run();

    // Registers.
    std::uint32_t* reg(Index slot) { return &registers_[std::size_t{slot} * lanes]; }
    std::uint64_t get(Cell cell, Index lane) {
        return reg(cell.slot)[lane] | (cell.width > 32 ? std::uint64_t{reg(cell.slot + 1)[lane]} << 32 : 0);
    }
    std::int64_t integer(Cell cell, Index lane) { return sign_extend(get(cell, lane), cell.width); }
    double real(Cell cell, Index lane) { return decode_float(get(cell, lane), cell.width); }
    void set(Cell cell, Index lane, std::uint64_t bits, Poison why = 0) {
        reg(cell.slot)[lane] = static_cast<std::uint32_t>(bits & lane_mask(cell.width));
        if (cell.width > 32) reg(cell.slot + 1)[lane] = static_cast<std::uint32_t>(bits >> 32);
        if (why != 0 || is_tainted_[cell.slot] != 0) taint(cell.slot)[lane] = why;
    }
    /// For the active lanes.
    void copy(Cell to, Cell from);
    void fill(Cell to, std::uint64_t bits, Poison why);

    // Undefined values. A 64-bit cell's are those of its first register.
    bool is_tainted(Cell cell) const { return is_tainted_[cell.slot] != 0; }
    Poison poison(Cell cell, Index lane) const { return is_tainted(cell) ? poisons_[cell.slot][lane] : 0; }
    Poison poison(std::span<const Cell> cells, Index lane) const;
    /// In an active lane.
    bool is_undefined(Cell cell) const { return is_tainted(cell) && has_active_poison(cell); }
    Poison poison_here() const { return site_ + 1; }
    /// Makes `to` undefined in the active lanes where any of `from` is.
    void spread(Cell to, std::span<const Cell> from);
    /// Ends the active lanes in which `cell` is undefined.
    void require_defined(Cell cell);

    // Lanes. A mask is all ones in an active lane.
    std::uint32_t* mask() { return mask_.data(); }
    bool is_active(Index lane) const { return lane < lanes && mask_[lane] != 0; }
    bool any_active() const;
    /// `lanes` if there is none.
    Index first_active() const { return static_cast<Index>(std::ranges::find(mask_, ~0U) - mask_.begin()); }
    template <class Visit>
    void for_active(Visit visit) {
        const std::uint32_t* active = mask_.data();
        for (Index lane = 0, count = lanes; lane < count; ++lane) {
            if (active[lane] != 0) visit(lane);
        }
    }
    /// The same, in the order in which the lanes get their turn at an atomic operation.
    template <class Visit>
    void for_active_in_turn(Visit visit) {
        for (Index i = 0; i < lanes; ++i) {
            const Index lane = options.is_reversed ? lanes - 1 - i : i;
            if (mask_[lane] != 0) visit(lane);
        }
    }
    void fault(FaultKind kind, Index lane, Poison why = 0);
    bool is_helper(Index lane) const {
        return batch != nullptr && lane < batch->helpers.size() && batch->helpers[lane];
    }
    Invocation invocation(Index lane) const { return {group, lane}; }

    // Accesses to buffers and images, for a caller that asked to see them.
    bool is_observed() const { return options.trace != nullptr || options.census != nullptr; }
    void note_read(const std::uint8_t* at, Index lane) const;
    /// Before the write.
    void note_write(std::uint8_t* at, std::size_t size, Index lane);
    /// Why the bytes that a lane reads are undefined, if they are.
    Poison doubt_read(const Memory& memory, std::size_t at, std::size_t size, Index lane, Sharing sharing);
    /// After the write.
    void mark_written(const Memory& memory, std::size_t at, std::size_t size, Index lane, Sharing sharing,
                      Poison why);
    /// Of the instruction that is running, which must be a store.
    StoreCount& store_count() { return outcome.stores[code.sites[site_].store.value_or(0)]; }

    /// Shared memory. Both note the access, to find races.
    struct SharedWord {
        std::uint32_t value = 0;
        Poison poison = 1;
        Index written_in = 0;  // barriers passed, from 1
        Index read_in = 0;
        Index writer = 0;
        Index reader = 0;
        bool write_is_atomic = false;
    };
    const SharedWord& read_shared(Index word, Index lane, bool is_atomic) {
        SharedWord& state = shared_[word];
        if (is_unordered(state.written_in, state.writer, lane) && !(is_atomic && state.write_is_atomic))
            fault(FaultKind::Race, lane);
        if (is_atomic) return state;
        state.reader = is_unordered(state.read_in, state.reader, lane) ? both(state.reader, lane) : lane;
        state.read_in = epoch_;
        return state;
    }
    /// Once the workgroup has ended.
    const SharedWord& final_shared(Index word) const { return shared_[word]; }
    void write_shared(Index word, Index lane, std::uint32_t value, Poison why, bool is_atomic);
    void pass_barrier(bool is_workgroup) {
        ++epoch_;
        if (is_workgroup) workgroup_epoch_ = epoch_;
    }

    const Code& code;
    const RunOptions& options;
    const Index invocations;
    const Index lanes;  ///< `invocations`, rounded up to whole vectors
    Extent group{};
    const Invocations* batch = nullptr;  ///< of vertices or fragments
    Index next_step = 0;
    std::uint64_t steps = 0;  ///< of this workgroup or batch
    std::vector<Index> returns;
    std::vector<Descriptor> descriptors;  ///< number 0 is empty
    Index last_addressed = 0;             ///< the highest number that a device address can have
    std::vector<Ending> endings;
    std::vector<std::vector<Call>> calls;  ///< by lane
    Outcome outcome;

private:
    // In place of a lane: several of any subgroups, and a flag on one lane for several of its subgroup.
    static constexpr Index kManyLanes = 0xFFFFFFFF;
    static constexpr Index kWithNeighbours = 0x80000000;

    bool share_subgroup(Index other, Index lane) const {
        return ((other & ~kWithNeighbours) ^ lane) < options.subgroup_size;
    }
    Index both(Index other, Index lane) const {
        return share_subgroup(other, lane) ? lane | kWithNeighbours : kManyLanes;
    }
    /// Whether no barrier lies between an access by `other` in `epoch` and one by `lane` now.
    bool is_unordered(Index epoch, Index other, Index lane) const {
        return epoch >= workgroup_epoch_ && other != lane &&
               (epoch == epoch_ || !share_subgroup(other, lane));
    }

    Poison* taint(Index slot);
    bool has_active_poison(Cell cell) const;
    void derive(const Resources& resources);
    void bind(const Resources& resources);
    std::string describe(FaultKind kind, Index lane, Poison why) const;

    std::vector<std::uint32_t> registers_;
    std::vector<std::vector<Poison>> poisons_;  // by slot; made when first needed
    std::vector<std::uint8_t> is_tainted_;      // if not, its poisons are all 0
    std::vector<std::uint32_t> mask_;
    std::vector<SharedWord> shared_;
    std::vector<std::uint8_t> derived_;
    std::unordered_map<const std::uint8_t*, std::size_t>
        logged_;  // by address: its latest entry among the writes
    Index epoch_ = 0;
    Index workgroup_epoch_ = 0;  // that which the last barrier of the whole workgroup began
    Index site_ = 0;
};

/// A step that computes `out` from `args`, by its row in spirv/operations.inc.
std::function<void(Machine&)> lanewise_step(Op op, Cell out, std::span<const Cell> args);

}  // namespace whittle::exec

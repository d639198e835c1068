#include "analysis/gpu_model.hpp"

#include "analysis/assumed.hpp"
#include "analysis/cost_model.hpp"
#include "analysis/patterns.hpp"
#include "analysis/pressure.hpp"
#include "analysis/run_counts.hpp"
#include "analysis/spread.hpp"
#include "ir/ops.hpp"
#include "support/elementary.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace whittle::analysis {

using namespace ir;

namespace {

/// In cycles of one SIMD, for 32 lanes.
struct Rates {
    double integer;  ///< on a pipe of its own; 0 where it is issued like any other instruction
    double product;
    double special;
    double line;      ///< each 128 bytes that a load or a shared access touches
    double sector;    ///< each 32 bytes that a store touches
    double constant;  ///< each distinct address in constant memory; 0 where that is ordinary memory
    double fetch;
    double latency;       ///< of a load that hits the second cache
    Index register_file;  ///< for each lane
    bool has_scalar_unit;
};

// NVIDIA's are measured on Hopper. AMD's are those that it publishes for RDNA 2.
constexpr std::array<Rates, 2> kRates{
    {{2, 2, 8, 4, 8, 8, 32, 350, 512, false}, {0, 4, 4, 4, 4, 0, 16, 300, 1024, true}}};
constexpr Index kMostSubgroups = 16;
constexpr Index kRegisterGranule = 8;
/// For addresses and a driver's own scheduling.
constexpr Index kSpareRegisters = 6;
constexpr Index kEasyRegisters = 24;
/// Of starting a subgroup, and of a barrier.
constexpr double kStartCycles = 24;
constexpr double kBarrierCycles = 8;
/// Units overlap imperfectly, so the time is this norm of their demands, not their maximum.
constexpr double kOverlap = 3;
/// A driver keeps such an array in registers, and indexes it with conditional moves.
constexpr float kLongestArrayInRegisters = 8;
/// How far stores to one sector are from being merged at best.
constexpr double kLeastApart = 0.25;
/// With more instructions than this for one store alone, the driver begins to branch around them.
constexpr double kWorkThatSeparates = 8;

bool is_logic(Op op) {
    return op == Op::BitwiseAnd || op == Op::BitwiseOr || op == Op::BitwiseXor || op == Op::Not ||
           op == Op::LogicalAnd || op == Op::LogicalOr;
}
bool is_sum(Op op) { return op == Op::IAdd || op == Op::ISub; }

bool can_absorb(Op op) {
    return is_logic(op) || is_sum(op) || op == Op::FAdd || op == Op::FSub || op == Op::IEqual ||
           op == Op::INotEqual;
}

class Pricer {
public:
    Pricer(const View& view, const Uniformities& uniformities, const FixedValues& fixed, const Usage& usage,
           Gpu gpu)
        : view_(view),
          uniformities_(uniformities),
          fixed_(fixed),
          usage_(usage),
          function_(view_.function()),
          is_nvidia_(gpu == Gpu::Nvidia),
          rates_(kRates[static_cast<std::size_t>(gpu)]),
          is_free_(find_assumed_code(view_)),
          own_work_(function_.size()),
          depths_(function_.size()) {
        survey_uses();
    }

    Demand run() {
        for (const Index index : function_.all()) {
            runs_ = usage_.runs[index];
            follow_loads(index);
            if (runs_ != 0 && !is_free_[index] && !is_folded(index)) price(index);
        }
        return demand_;
    }

private:
    bool is_constant(Ref value) const { return fixed_.contains(value); }
    bool is_folded(Index index) const {
        const Op op = function_[index].op;
        return is_constant(op == Op::If || op == Op::Switch ? function_.args(index)[0] : Ref::local(index));
    }

    /// Whether one instruction of the GPU does both.
    bool fuses(Ref inner, Ref outer) const {
        const Op first = view_.op(inner);
        const Op second = view_.op(outer);
        if (first == Op::FMul || first == Op::VectorTimesScalar)
            return second == Op::FAdd || second == Op::FSub;
        if (first == Op::BitwiseAnd && (second == Op::IEqual || second == Op::INotEqual)) return is_nvidia_;
        if (first == Op::IMul) return is_nvidia_ && is_sum(second);
        if (first == Op::ShiftLeftLogical)
            return is_nvidia_ ? second == Op::IAdd && is_constant(view_.arg(inner, 1))
                              : second == Op::IAdd || second == Op::BitwiseOr;
        if (first == Op::ShiftRightLogical)
            return !is_nvidia_ && second == Op::BitwiseAnd && is_constant(view_.arg(outer, 1));
        return (is_logic(first) && is_logic(second)) || (is_sum(first) && is_sum(second));
    }

    void survey_uses() {
        const std::vector<Index> uses = count_uses(function_);
        std::vector<std::uint8_t> is_fused(function_.size());
        Index first = 0;  // of the straight code
        for (const Index index : function_.all()) {
            if (function_[index].effect == Effect::Control) first = index;
            for (const Ref arg : function_.args(index)) {
                if (Range{first + 1, index}.contains(arg) && uses[arg.index()] == 1)
                    own_work_[index] += 1 + own_work_[arg.index()];
            }
            if (!can_absorb(function_[index].op)) continue;
            for (const Ref arg : function_.args(index)) {
                const Ref inner = skip_sign_casts(view_, arg);
                if (!Range{first, index}.contains(inner) || uses[inner.index()] != 1 ||
                    is_fused[inner.index()] != 0 || is_constant(inner) || !fuses(inner, Ref::local(index)))
                    continue;
                is_free_[view_.op(inner) == Op::IMul ? index : inner.index()] = true;
                is_fused[index] = 1;
                break;
            }
        }
    }

    /// Loads that do not depend on each other are in flight together, up to the next branch.
    void follow_loads(Index index) {
        const Inst& inst = function_[index];
        if ((opens_construct(inst.op) && !is_folded(index)) || inst.op == Op::Else || inst.op == Op::Case) {
            stretch_ = index;
            deepest_ = 0;
        }
        for (const Ref arg : function_.args(index)) {
            if (Range{stretch_, index}.contains(arg))
                depths_[index] = std::max(depths_[index], depths_[arg.index()]);
        }
    }
    void wait_for(Index load) {
        if (++depths_[load] <= deepest_) return;
        deepest_ = depths_[load];
        demand_[Unit::Latency] += runs_ * rates_.latency;
    }

    void add(Unit unit, double cycles) { demand_[unit] += runs_ * cycles; }
    void add_floats(double count) { add(Unit::Issue, count); }
    /// `pipe` is Logic or Product, or Integer for what either can do.
    void add_integers(Unit pipe, double count) {
        if (is_scalar_) return add(Unit::Scalar, count);
        if (rates_.integer == 0)
            return add(Unit::Issue, pipe == Unit::Product ? count * rates_.product : count);
        add(Unit::Issue, count);
        add(Unit::Integer, count * rates_.integer / 2);
        if (pipe != Unit::Integer) add(pipe, count * rates_.integer);
    }
    void add_specials(double count) {
        add(Unit::Issue, count);
        add(Unit::Special, count * rates_.special);
    }

    void price(Index index) {
        const Ref value = Ref::local(index);
        const Op op = function_[index].op;
        if (only_moves(op) && !view_.is_access_chain(value)) return;
        const Type type = view_.type(value);
        const bool is_uniform = uniformities_.at(index) != Uniformity::Lane;
        is_scalar_ = rates_.has_scalar_unit && is_uniform && type.lane_kind != TypeKind::Float;
        if (view_.is_access_chain(value)) {
            for (const Ref step : function_.args(index).subspan(1))
                add_integers(Unit::Integer, is_constant(step) ? 0 : 1);
            return;
        }
        // A switch is a test and a branch for each case that is tried.
        for (Index one = index + 1; op == Op::Switch && function_[function_[one].link].op == Op::Case;
             one = function_[one].link)
            add_integers(Unit::Logic, is_uniform ? 0.5 : 1);
        if (type.lanes() != 0 && price_exception(value, type.lanes())) return;
        for (const Charge& charge : work_of(view_, index)) {
            const double count = charge.count;
            switch (charge.kind) {
            case Work::Multiplication:
                type.lane_kind == TypeKind::Float || type.kind == TypeKind::Matrix
                    ? add_floats(count)
                    : add_integers(Unit::Product, count);
                break;
            case Work::Arithmetic: price_arithmetic(op, count); break;
            case Work::Transcendental: add_specials(count); break;
            case Work::Division: price_division(value, count); break;
            case Work::Branch:
            case Work::Call: add(is_scalar_ ? Unit::Scalar : Unit::Issue, is_uniform ? 1 : 4); break;
            case Work::Barrier: add(Unit::Latency, kBarrierCycles * kMostSubgroups); break;
            case Work::Fetch:
                add_floats(2);
                add(Unit::Texture, rates_.fetch);
                wait_for(index);
                break;
            default: price_access(index, charge); break;
            }
        }
    }

    void price_arithmetic(Op op, double count) {
        if (op == Op::FAdd || op == Op::FSub || op == Op::FConvert) return add_floats(count);
        // The sums in a formula are fused with its products.
        if (op == Op::Dot || op == Op::MatrixTimesVector || op == Op::VectorTimesMatrix ||
            op == Op::MatrixTimesMatrix || op == Op::GlslFma || op == Op::GlslLength ||
            op == Op::GlslNormalize || op == Op::FNegate || op == Op::GlslFAbs)
            return;
        add_integers(is_sum(op) ? Unit::Integer : Unit::Logic, count);
    }

    void price_division(Ref value, double count) {
        if (view_.type(value).lane_kind == TypeKind::Float || view_.type(value).kind == TypeKind::Matrix) {
            add_specials(view_.arg_count(value) == 2 && is_constant(view_.arg(value, 1)) ? 0 : count);
            return add_floats(count);
        }
        const Op op = view_.op(value);
        const double signs = op == Op::UDiv || op == Op::UMod ? 0 : 3;
        if (is_constant(view_.arg(value, 1))) {
            add_integers(Unit::Product, count * (op == Op::UDiv || op == Op::SDiv ? 2 : 3));
            return add_integers(Unit::Logic, count * (1 + signs));
        }
        add_specials(is_nvidia_ ? 2 * count : 0);
        add_integers(Unit::Product, count * (is_nvidia_ ? 5 : 2));
        add_integers(Unit::Logic, count * (7 + signs));
    }

    /// The operations that cost more or less than their kind. Returns whether this is one.
    bool price_exception(Ref value, double lanes) {
        const auto logic = [&](double nvidia, double amd) {
            add_integers(Unit::Logic, lanes * (is_nvidia_ ? nvidia : amd));
        };
        switch (view_.op(value)) {
        case Op::ShiftLeftLogical:
            add_integers(is_constant(view_.arg(value, 1)) ? Unit::Integer : Unit::Logic, lanes);
            return true;
        case Op::BitFieldUExtract:
        case Op::BitFieldSExtract:
            logic(is_aligned_field(view_, value)                                         ? 1
                  : is_constant(view_.arg(value, 1)) && is_constant(view_.arg(value, 2)) ? 2
                                                                                         : 6,
                  1);
            return true;
        case Op::BitFieldInsert:
            is_constant(view_.arg(value, 2)) && is_constant(view_.arg(value, 3)) ? logic(1.5, 2)
                                                                                 : logic(7, 3);
            return true;
        case Op::GlslUClamp:
        case Op::GlslSClamp: logic(2, 1); return true;
        case Op::VectorExtractDynamic:
        case Op::VectorInsertDynamic:
            add_integers(Unit::Logic, is_constant(view_.args(value).back())
                                          ? 0
                                          : 2 * view_.type(view_.arg(value, 0)).count - 2);
            return true;
        case Op::ConvertUToF:
        case Op::ConvertSToF:
            if (view_.type(view_.arg(value, 0)).width == 32 && view_.type(value).width == 32) return false;
            [[fallthrough]];
        case Op::ConvertFToU:
        case Op::ConvertFToS:
        case Op::GlslFloor:
        case Op::GlslCeil:
        case Op::GlslTrunc:
        case Op::GlslRound:
        case Op::GlslRoundEven:
        case Op::GlslFract:
        case Op::BitCount:
        case Op::BitReverse:
        case Op::GlslFindILsb:
        case Op::GlslFindUMsb:
        case Op::GlslFindSMsb: is_nvidia_ ? add_specials(lanes) : add_floats(lanes); return true;
        default: return false;
        }
    }

    void add_access(double count, double cycles, double share = 1) {
        demand_.accesses += runs_ * count * share;
        add(Unit::Memory, count * share * cycles);
    }

    void price_access(Index index, const Charge& charge) {
        const Ref place = function_.args(index)[0];
        const double count = charge.count;
        if (charge.kind == Work::Input || charge.kind == Work::Output ||
            view_.type(place).kind != TypeKind::Pointer) {
            if (function_[index].op == Op::ImageWrite)
                add_access(1, usage_.footprints[index].sectors * rates_.sector);
            return add_floats(count);
        }
        const Footprint footprint = place.is_local() ? usage_.footprints[place.index()] : Footprint{};
        const auto bytes = static_cast<float>(std::max<Index>(charge.bytes, 1));
        const bool is_table = charge.kind == Work::Uniform || is_read_only(view_, place);
        if (is_table && footprint.addresses <= 1) return add(Unit::Scalar, is_constant(place) ? 0 : count);
        if (charge.kind == Work::Scratch && !is_table) return price_private(place, footprint, count, bytes);
        add_floats(count);
        if (is_table && rates_.constant != 0) {
            add(Unit::Constant, count * footprint.addresses * std::ceil(bytes / 8) * rates_.constant);
        } else if (view_.type(place).storage == StorageClass::Workgroup) {
            add_access(count,
                       std::max(footprint.addresses * bytes / kLineBytes, footprint.conflicts) * rates_.line);
        } else if (charge.is_write || charge.kind == Work::Atomic) {
            // Stores of whole words to one sector are partly merged on their way, if they follow each other
            // closely. NVIDIA's bounds check puts a store behind a branch, with all that only it needs.
            const double between = is_nvidia_ ? own_work_[index] / kWorkThatSeparates - 1 : 0;
            const double apart = bytes < 4 ? 1 : std::clamp(between, kLeastApart, 1.);
            const double filled = std::min(footprint.addresses * bytes / kSectorBytes, footprint.sectors);
            add_access(count, footprint.sectors * rates_.sector,
                       std::lerp(filled / footprint.sectors, 1., apart));
        } else {
            add_access(count, footprint.lines * rates_.line);
            // What all lanes load, another subgroup has usually brought into the first cache.
            if (footprint.addresses > 1) wait_for(index);
        }
    }

    void price_private(Ref place, const Footprint& footprint, double count, float bytes) {
        if (is_constant(place)) return;
        const std::optional<std::uint64_t> size =
            natural_size(view_.module(), view_.type(view_.root(place)).element);
        const float elements = size ? static_cast<float>(*size) / bytes : kLongestArrayInRegisters;
        if (elements <= kLongestArrayInRegisters) {
            add_integers(Unit::Logic, elements);
            return add_integers(Unit::Integer, elements * bytes / 4);
        }
        add_floats(count);
        // Scratch memory is interleaved by lane, so each distinct index is a line of its own.
        const double cycles = std::min(footprint.addresses, elements) * rates_.line;
        add_access(count, cycles);
        demand_.scratch += runs_ * count * cycles;
    }

    const View& view_;
    const Uniformities& uniformities_;
    const FixedValues& fixed_;
    const Usage& usage_;
    const Function& function_;
    const bool is_nvidia_;
    const Rates& rates_;
    std::vector<bool> is_free_;
    std::vector<Index> own_work_;  // the instructions of the straight code that only this one needs
    std::vector<Index> depths_;    // the loads that a value waits for, one after the other
    Index stretch_ = 0;
    Index deepest_ = 0;
    double runs_ = 0;
    bool is_scalar_ = false;
    Demand demand_;
};

}  // namespace

void Demand::add(const Demand& other) {
    std::ranges::transform(cycles, other.cycles, cycles.begin(), std::plus());
    accesses += other.accesses;
    scratch += other.scratch;
    registers = std::max(registers, other.registers);
}

Estimate estimate_time(Demand demand, Gpu gpu) {
    const Index granules = (demand.registers + kRegisterGranule - 1) / kRegisterGranule;
    const Index subgroups = std::clamp<Index>(kRates[static_cast<std::size_t>(gpu)].register_file /
                                                  (std::max<Index>(granules, 1) * kRegisterGranule),
                                              1, kMostSubgroups);
    // Other subgroups run while one waits.
    demand[Unit::Latency] /= subgroups;
    double sum = 0;
    for (const double cycles : demand.cycles) sum += cycles * cycles * cycles;
    const auto limit = static_cast<Unit>(std::ranges::max_element(demand.cycles) - demand.cycles.begin());
    return {kStartCycles + elementary::pow(sum, 1 / kOverlap), limit, demand.registers, subgroups};
}

Usage GpuModel::guess_usage() const {
    return {guess_runs(view_, uniformities_, fixed_), guess_footprints(view_, decorations_, uniformities_)};
}

Demand GpuModel::demand(Gpu gpu, const Usage& usage) const {
    Demand demand = Pricer(view_, uniformities_, fixed_, usage, gpu).run();
    // Past a point, a driver reorders the code and computes values again to save registers.
    const Index live = count_live_registers(view_, uniformities_, fixed_);
    demand.registers =
        kSpareRegisters + std::min(live, kEasyRegisters + (live - std::min(live, kEasyRegisters)) * 2 / 3);
    return demand;
}

bool is_aligned_field(const View& view, Ref extract) {
    const std::optional<std::uint32_t> offset = word_constant(view, view.arg(extract, 1));
    const std::uint32_t count = word_constant(view, view.arg(extract, 2)).value_or(0);
    return offset && (count == 8 || count == 16) && *offset % 8 == 0;
}

}  // namespace whittle::analysis

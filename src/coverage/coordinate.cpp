// Shows that FragCoord's z and w stay unread, by following the vector through copies, calls and the
// operations that keep its lanes apart.
#include "coverage/replay.hpp"
#include "spirv/operands.hpp"

#include <algorithm>

namespace whittle::coverage {
namespace {

class CoordinateLanes {
public:
    CoordinateLanes(const Patch& patch, Id variable) : patch_(patch), whole_{variable} {
        Id function = 0;
        for (const Instruction inst : patch.binary()) {
            if (inst.op == Op::Function) function = inst.word(2);
            if (inst.op == Op::FunctionParameter) parameters_[function].push_back(inst.word(2));
            if (function != 0) code_.push_back(inst);
        }
    }

    void check() {
        // A copy may be read further up than it is made.
        for (std::size_t known = 0; known != whole_.size();) {
            known = whole_.size();
            for (const Instruction& inst : code_) {
                if (uses_whole(inst) && !follow(inst)) refuse_use_of_all(inst);
            }
        }
    }

private:
    [[noreturn]] void refuse_use_of_all(const Instruction& inst) const {
        const bool picks =
            derives_pointer(inst) || inst.op == Op::CompositeExtract || inst.op == Op::VectorShuffle;
        const std::string use = picks ? "the shader may read them, there or in a copy"
                                      : inst.name() + " takes the whole vector, or a copy of it";
        refuse_at(patch_.binary(), inst,
                  "Vulkan cannot give FragCoord's z and w at a chosen sample, and " + use +
                      ": use only gl_FragCoord.xy, and pass depth as an input");
    }

    bool uses_whole(const Instruction& inst) {
        if (patch_.operation(inst) == Op::ExtInst &&
            patch_.definition(inst.word(3)).string(2).find("DebugInfo") != std::string_view::npos)
            return false;
        spirv::mark_id_operands(inst, is_id_);
        for (std::size_t i = 1; i < inst.words.size(); ++i) {
            if (is_id_[i] != 0 && whole_.contains(inst.words[i])) return true;
        }
        return false;
    }

    /// Returns whether z and w stay unread.
    bool follow(const Instruction& inst) {
        switch (patch_.operation(inst)) {
        case Op::AccessChain:
        case Op::InBoundsAccessChain: return inst.words.size() == 5 && is_first_two(inst.word(4));
        case Op::CompositeExtract: return inst.word(4) < 2;
        case Op::VectorShuffle:
            return whole_.contains(inst.word(3)) &&
                   std::ranges::all_of(inst.words.subspan(5), [&](auto lane) {
                       return lane < 2 || (lane >= 4 && (lane < 6 || !whole_.contains(inst.word(4))));
                   });
        case Op::Store: return !whole_.contains(inst.word(2)) || follow_into(inst.word(1));
        case Op::FunctionCall: return follow_arguments(inst);
        case Op::Load:
        case Op::CopyObject:
        case Op::ConvertFToS:
        case Op::ConvertFToU:
        case Op::FAdd:
        case Op::FSub:
        case Op::FMul:
        case Op::FDiv:
        case Op::VectorTimesScalar:
        case Op::GlslFloor:
        case Op::GlslFract: whole_.insert(inst.word(2)); return true;
        default: return false;
        }
    }

    /// Only into a variable that nothing but the shader reads. A parameter would be any of its callers'
    /// variables.
    bool follow_into(Id pointer) {
        const auto is_it = [&](const Instruction& inst) {
            return inst.op == Op::Variable && inst.word(2) == pointer;
        };
        const auto is_private = [&](const Instruction& inst) {
            return is_it(inst) && StorageClass{inst.word(3)} == StorageClass::Private;
        };
        if (std::ranges::none_of(code_, is_it) &&
            std::ranges::none_of(patch_.declared().variables, is_private))
            return false;
        whole_.insert(pointer);
        return true;
    }

    bool follow_arguments(const Instruction& call) {
        const Words& parameters = parameters_[call.word(3)];
        for (std::size_t i = 0; i < parameters.size(); ++i) {
            if (whole_.contains(call.word(4 + i))) whole_.insert(parameters[i]);
        }
        return true;
    }

    bool is_first_two(Id index) const {
        return patch_.declared().value(index).value_or(2) < 2 && patch_.definition(index).op == Op::Constant;
    }

    const Patch& patch_;
    std::vector<Instruction> code_;
    std::map<Id, Words> parameters_;  ///< by function
    std::set<Id> whole_;              ///< values that may have all four lanes, and pointers to them
    std::vector<std::uint8_t> is_id_;
};

}  // namespace

void require_only_xy(const Patch& patch, Id coordinate) { CoordinateLanes(patch, coordinate).check(); }

}  // namespace whittle::coverage

// Shows that FragCoord's z and w stay unread, by following the vector through copies, calls and the
// operations that keep its lanes apart.
#include "coverage/replay.hpp"
#include "spirv/operands.hpp"

#include <algorithm>

namespace whittle::coverage {
namespace {

class CoordinateLanes {
public:
    CoordinateLanes(const Editor& editor, Id variable)
        : editor_(editor), parameters_(parameters_of(editor.binary())), whole_{variable} {
        for (const Instruction inst : find_all(editor.binary(), Op::Variable)) {
            const StorageClass storage{inst.word(3)};
            if (storage == StorageClass::Function || storage == StorageClass::Private)
                own_.insert(inst.word(2));
        }
    }

    void check() {
        // A copy may be read further up than it is made.
        for (std::size_t known = 0; known != whole_.size();) {
            known = whole_.size();
            for (const Instruction inst : code_of(editor_.binary())) {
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
        refuse_at(editor_.binary(), inst,
                  "Vulkan cannot give FragCoord's z and w at a chosen sample, and " + use +
                      ": use only gl_FragCoord.xy, and pass depth as an input");
    }

    bool uses_whole(const Instruction& inst) const {
        if (editor_.declared().operation(inst) == Op::ExtInst &&
            editor_.definition(inst.word(3)).string(2).find("DebugInfo") != std::string_view::npos)
            return false;
        return std::ranges::any_of(possible_ids(inst), [&](Id id) { return whole_.contains(id); });
    }

    /// Returns whether z and w stay unread.
    bool follow(const Instruction& inst) {
        switch (editor_.declared().operation(inst)) {
        case Op::AccessChain:
        case Op::InBoundsAccessChain:
            return inst.words.size() == 5 && editor_.declared().fixed_value(inst.word(4)).value_or(2) < 2;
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

    /// Only into one of its own variables. A parameter would be any of its callers' variables.
    bool follow_into(Id pointer) {
        if (!own_.contains(pointer)) return false;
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

    const Editor& editor_;
    std::map<Id, Words> parameters_;  ///< by function
    std::set<Id> whole_;              ///< values that may have all four lanes, and pointers to them
    std::set<Id> own_;                ///< the variables that nothing but the shader reads
};

}  // namespace

void require_only_xy(const Editor& editor, Id coordinate) { CoordinateLanes(editor, coordinate).check(); }

}  // namespace whittle::coverage

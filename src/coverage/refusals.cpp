// What a shader that is replayed for each sample cannot do exactly.
#include "coverage/replay.hpp"
#include "spirv/operands.hpp"

#include <algorithm>

namespace whittle::coverage {
namespace {

/// Those that are the same for all samples of a fragment, and those that the replay works out.
bool is_replayable(BuiltIn built_in) {
    using enum BuiltIn;
    const BuiltIn known[] = {FragCoord,           FrontFacing,      PrimitiveId,  Layer,
                             ViewIndex,           ViewportIndex,    DeviceIndex,  SampleId,
                             SampleMask,          HelperInvocation, SubgroupSize, SamplePosition,
                             spirv::kCoverageMask};
    return std::ranges::count(known, built_in) != 0;
}

void check_inputs(const Patch& patch, const Instruction& entry_point) {
    const auto check = [&](spirv::Subject subject) {
        const auto built_in = patch.declared().literal(subject, Decoration::BuiltIn);
        if (built_in && !is_replayable(BuiltIn{*built_in})) {
            refuse("Vulkan cannot give " + spirv::enumerant_name(spirv::Kind::BuiltIn, *built_in) +
                   " at a chosen sample");
        }
    };
    for (const Id id : interface_of(entry_point)) {
        if (StorageClass{patch.definition(id).word(3)} != StorageClass::Input) continue;
        check({id});
        const Instruction& held = patch.definition(patch.pointee(id));
        for (std::uint32_t i = 0; held.op == Op::TypeStruct && i + 2 < held.words.size(); ++i)
            check({held.word(1), i});
    }
}

void check_instruction(const Instruction& inst) {
    const spirv::OpInfo& info = spirv::info(inst.op);
    const std::string_view name = info.name;
    if (inst.op == Op::Unknown) refuse("whittle does not know " + inst.name());
    if (inst.op == Op::ExecutionMode) {
        const std::string mode = spirv::enumerant_name(spirv::Kind::ExecutionMode, inst.word(2));
        if (mode.find("Interlock") != std::string::npos)
            refuse(mode + " orders the triangles of a pixel, and each sample gets a draw of its own");
        if (mode == "PixelCenterInteger" || mode == "RequireFullQuadsKHR" || mode.ends_with("AMD") ||
            spirv::find_enumerant(spirv::Kind::ExecutionMode, inst.word(2)) == nullptr)
            refuse("it has the execution mode " + mode);
    }
    if (name.ends_with("AttachmentReadEXT"))
        refuse(inst.name() + " may read other samples, and each sample gets a draw of its own");
    const bool is_of_group = info.group == spirv::OpClass::NonUniform ||
                             info.group == spirv::OpClass::Group || name.starts_with("Subgroup") ||
                             name.starts_with("Group");
    if (is_of_group && info.group != spirv::OpClass::Annotation && name.find("Quad") == std::string::npos)
        refuse(inst.name() + " would see another set of invocations");
}

/// Follows FragCoord through the operations that keep its lanes apart.
class CoordinateLanes {
public:
    CoordinateLanes(const Patch& patch, Id variable) : patch_(patch), whole_{variable} {}

    bool reads_depth() {
        // A phi may name a value that comes later.
        for (int round = 0; round < 2; ++round) {
            bool in_code = false;
            for (const Instruction inst : patch_.binary()) {
                in_code |= inst.op == Op::Function;
                if (in_code && uses_whole(inst) && !follow(inst)) return true;
            }
        }
        return false;
    }

private:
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

    bool is_first_two(Id index) const {
        return patch_.declared().value(index).value_or(2) < 2 && patch_.definition(index).op == Op::Constant;
    }

    const Patch& patch_;
    std::set<Id> whole_;
    std::vector<std::uint8_t> is_id_;
};

}  // namespace

void require_replayable(const Patch& patch, const Instruction& entry_point) {
    for (const Instruction inst : patch.binary()) check_instruction(inst);
    check_inputs(patch, entry_point);
    const Id coordinate = patch.find(entry_point, BuiltIn::FragCoord);
    if (coordinate != 0 && CoordinateLanes(patch, coordinate).reads_depth()) {
        refuse(
            "Vulkan cannot give FragCoord's z and w at a chosen sample: read only gl_FragCoord.xy, and pass "
            "depth as an input");
    }
}

}  // namespace whittle::coverage

// What a shader that is replayed for each sample cannot do exactly.
#include "coverage/replay.hpp"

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

void check_inputs(const Editor& editor, const Instruction& entry_point) {
    for (const Id id : editor.declared().listed(entry_point, StorageClass::Input)) {
        for (const spirv::Subject subject : editor.declared().subjects(id)) {
            const auto built_in = editor.declared().literal(subject, Decoration::BuiltIn);
            if (!built_in || is_replayable(BuiltIn{*built_in})) continue;
            refuse_use(editor.binary(), id,
                       "Vulkan cannot give " + spirv::enumerant_name(spirv::Kind::BuiltIn, *built_in) +
                           " at a chosen sample");
        }
    }
}

void check_mode(const spirv::Binary& module, std::uint32_t number) {
    const std::string mode = spirv::enumerant_name(spirv::Kind::ExecutionMode, number);
    if (mode.find("Interlock") != std::string::npos) {
        const std::string reason =
            mode + " orders the triangles of a pixel, and each sample gets a draw of its own";
        for (const Instruction inst : find_all(module, Op::BeginInvocationInterlockEXT))
            refuse_at(module, inst, reason);
        refuse(reason);
    }
    if (mode == "PixelCenterInteger" || mode == "RequireFullQuadsKHR" || mode.ends_with("AMD") ||
        spirv::find_enumerant(spirv::Kind::ExecutionMode, number) == nullptr)
        refuse("it has the execution mode " + mode);
}

bool is_of_subgroup(const Instruction& inst) {
    const spirv::OpInfo& info = spirv::info(inst.op);
    const std::string_view name = info.name;
    if (info.group == spirv::OpClass::Annotation || name.find("Quad") != std::string_view::npos) return false;
    return info.group == spirv::OpClass::NonUniform || info.group == spirv::OpClass::Group ||
           name.starts_with("Subgroup") || name.starts_with("Group") || name.starts_with("CooperativeMatrix");
}

void check_code(const spirv::Binary& module) {
    constexpr std::string_view kBallot = "SPV_AMD_shader_ballot";
    std::set<Id> ballots;
    for (const Instruction inst : module) {
        if (inst.op == Op::Unknown) refuse_at(module, inst, "whittle does not know " + inst.name());
        if (inst.op == Op::ExecutionMode) check_mode(module, inst.word(2));
        if (inst.op == Op::ExtInstImport && inst.string(2) == kBallot) ballots.insert(inst.word(1));
        if (std::string_view(spirv::info(inst.op).name).ends_with("AttachmentReadEXT"))
            refuse_at(module, inst,
                      inst.name() + " may read other samples, and each sample gets a draw of its own");
        const bool is_ballot = inst.op == Op::ExtInst && ballots.contains(inst.word(3));
        if (is_ballot || is_of_subgroup(inst))
            refuse_at(
                module, inst,
                (is_ballot ? std::string(kBallot) : inst.name()) + " would see another set of invocations");
    }
}

}  // namespace

void require_replayable(const Editor& editor, const Instruction& entry_point) {
    check_code(editor.binary());
    check_inputs(editor, entry_point);
    if (const Id coordinate = find_built_in(editor, entry_point, BuiltIn::FragCoord))
        require_only_xy(editor, coordinate);
}

}  // namespace whittle::coverage

// A shader that runs for each pixel has the whole coverage in SampleMask. One that runs for each sample is
// made to run for each pixel, and to stand for the samples in `own`, which the host draws in turn:
//
//   coverage = gl_SampleMaskIn;  its_mask = coverage & own;  its_id = sample;  its_position = (x, y);
//   if (its_mask == 0) demote;        only if a helper can be told apart
//   gl_SampleMask = own;
//   its_main();
//   gl_SampleMask &= own;
//
// No test and no blending looks at another sample, so each sees its triangles in order, as in one draw.
#include "coverage/emulate.hpp"

#include "coverage/replay.hpp"

#include <algorithm>
#include <bit>

namespace whittle::coverage {
namespace {

using spirv::Emulation;

bool is_fragment(const Instruction& entry_point) {
    return spirv::ExecutionModel{entry_point.word(1)} == spirv::ExecutionModel::Fragment;
}

/// A wrapper changes variables and functions that entry points may share.
void require_alone(const Patch& patch, const Instruction& entry_point) {
    for (const Instruction& other : patch.declared().entry_points) {
        const auto is_shared_input = [&](Id id) {
            return StorageClass{patch.definition(id).word(3)} == StorageClass::Input &&
                   std::ranges::count(interface_of(entry_point), id) != 0;
        };
        if (other.offset != entry_point.offset &&
            (is_fragment(other) || std::ranges::any_of(interface_of(other), is_shared_input)))
            refuse("the entry point " + std::string(entry_point.string(3)) + " needs a module of its own");
    }
}

/// The first word of a mask, which is a scalar or an array, signed or not.
class MaskWord {
public:
    MaskWord(Patch& patch, Id variable, StorageClass storage)
        : patch_(patch), pointer_(variable), type_(patch.pointee(variable)) {
        const Instruction& held = patch.definition(type_);
        if (held.op != Op::TypeArray) return;
        if (patch.declared().value(held.word(3)) != 1U) refuse("a mask has room for more than 32 samples");
        enter_array(held.word(2), storage);
    }
    /// A new SampleMask.
    MaskWord(Patch& patch, StorageClass storage)
        : patch_(patch),
          pointer_(patch.built_in(BuiltIn::SampleMask, storage,
                                  patch.type(Op::TypeArray, patch.int_type(), patch.constant(1)))) {
        enter_array(patch.int_type(), storage);
    }

    Id load() const { return cast(patch_.int_type(), patch_.make(patch_.code(), Op::Load, type_, pointer_)); }
    void store(Id word) const { spirv::emit(patch_.code(), Op::Store, pointer_, cast(type_, word)); }

private:
    void enter_array(Id element, StorageClass storage) {
        type_ = element;
        pointer_ = patch_.make(patch_.code(), Op::AccessChain, patch_.type(Op::TypePointer, storage, element),
                               pointer_, patch_.constant(0));
    }
    Id cast(Id to, Id value) const {
        return type_ == patch_.int_type() ? value : patch_.make(patch_.code(), Op::Bitcast, to, value);
    }

    Patch& patch_;
    Id pointer_;
    Id type_ = 0;
};

/// Makes an integer input, if there is one, a private variable with this value.
void supply(Patch& patch, Id variable, Id word) {
    if (variable == 0) return;
    patch.make_private(variable);
    MaskWord(patch, variable, StorageClass::Private).store(word);
}

void supply_positions(Patch& patch, const Instruction& entry) {
    constexpr auto kCenter = std::bit_cast<std::uint32_t>(0.5F);
    Words& code = patch.code();
    const Id real = patch.float_type();
    const Id place[] = {patch.spec_constant(spirv::kFirstReplayId + 2, real, kCenter, "whittle_sample_x"),
                        patch.spec_constant(spirv::kFirstReplayId + 3, real, kCenter, "whittle_sample_y")};
    if (const Id position = patch.find(entry, BuiltIn::SamplePosition)) {
        patch.make_private(position);
        spirv::emit(code, Op::Store, position,
                    patch.make(code, Op::CompositeConstruct, patch.pointee(position), place[0], place[1]));
    }
    const Id coordinate = patch.find(entry, BuiltIn::FragCoord);
    if (coordinate == 0) return;
    patch.make_private(coordinate);
    const Id vector = patch.pointee(coordinate);
    Id value =
        patch.make(code, Op::Load, vector, patch.built_in(BuiltIn::FragCoord, StorageClass::Input, vector));
    for (std::uint32_t axis = 0; axis < 2; ++axis) {
        const Id center = patch.make(code, Op::CompositeExtract, real, value, axis);
        const Id corner =
            patch.make(code, Op::ExtInst, real, patch.glsl(), spirv::info(Op::GlslFloor).opcode, center);
        const Id moved = patch.make(code, Op::FAdd, real, corner, place[axis]);
        value = patch.make(code, Op::CompositeInsert, vector, moved, value, axis);
    }
    spirv::emit(code, Op::Store, coordinate, value);
}

void demote_if_empty(Patch& patch, const Instruction& entry, Id mask) {
    patch.require(spirv::Capability::DemoteToHelperInvocation);
    if (patch.binary().version() < spirv::version_word(1, 6))
        patch.require("SPV_EXT_demote_to_helper_invocation");
    Words& code = patch.code();
    const Id boolean = patch.type(Op::TypeBool);
    const Id is_empty = patch.make(code, Op::IEqual, boolean, mask, patch.constant(0));
    const Id arm = patch.fresh();
    const Id end = patch.fresh();
    spirv::emit(code, Op::SelectionMerge, end, 0);
    spirv::emit(code, Op::BranchConditional, is_empty, arm, end);
    spirv::emit(code, Op::Label, arm);
    spirv::append_instruction(code, Op::DemoteToHelperInvocation, {});
    spirv::emit(code, Op::Branch, end);
    spirv::emit(code, Op::Label, end);

    // The built-in need not follow a demotion. The instruction does, also one of the shader's own.
    const Id helper = patch.find(entry, BuiltIn::HelperInvocation);
    if (helper == 0) return;
    patch.make_private(helper);
    spirv::emit(code, Op::Store, helper, patch.make(code, Op::IsHelperInvocationEXT, boolean));
    for (const Instruction inst : patch.binary()) {
        if (inst.op == Op::Load && inst.word(3) == helper)
            spirv::emit(patch.replace(inst), Op::IsHelperInvocationEXT, inst.word(1), inst.word(2));
    }
}

/// A new variable that holds the first sample of `mask`, or `sample` if that is empty.
Id first_covered(Patch& patch, Id mask, Id sample) {
    Words& code = patch.code();
    const Id word = patch.int_type();
    const Id first =
        patch.make(code, Op::ExtInst, word, patch.glsl(), spirv::info(Op::GlslFindILsb).opcode, mask);
    const Id variable = patch.variable(StorageClass::Private, word);
    spirv::emit(
        code, Op::Store, variable,
        patch.make(code, Op::ExtInst, word, patch.glsl(), spirv::info(Op::GlslSMax).opcode, first, sample));
    return variable;
}

/// Runs the shader, and keeps what it writes to the samples in `own`.
void call_for(Patch& patch, const Instruction& entry, Id own) {
    const Id output = patch.find(entry, BuiltIn::SampleMask, StorageClass::Output);
    if (output == 0) {
        patch.call_wrapped();
        return MaskWord(patch, StorageClass::Output).store(own);
    }
    // A path that leaves the mask undefined must still spare the other samples.
    const MaskWord kept(patch, output, StorageClass::Output);
    const bool has_initializer = patch.definition(output).words.size() > 4;
    if (!has_initializer) kept.store(own);
    patch.call_wrapped();
    kept.store(patch.make(patch.code(), Op::BitwiseAnd, patch.int_type(), kept.load(), own));
}

void replay(Patch& patch, const Instruction& entry, Emulation emulation) {
    require_alone(patch, entry);
    require_replayable(patch, entry);
    patch.begin_wrapper(entry);
    const Id word = patch.int_type();
    const Id sample = patch.spec_constant(spirv::kFirstReplayId, word, 0, "whittle_sample");
    const Id own = patch.spec_constant(spirv::kFirstReplayId + 1, word, 1, "whittle_sample_mask");
    const Id coverage = MaskWord(patch, StorageClass::Input).load();
    const Id mask = patch.make(patch.code(), Op::BitwiseAnd, word, coverage, own);
    interpolate_at(patch, entry, sample,
                   emulation == Emulation::Rate ? first_covered(patch, mask, sample) : 0);
    supply(patch, patch.find(entry, spirv::kCoverageMask), coverage);
    supply(patch, patch.find(entry, BuiltIn::SampleMask), mask);
    supply(patch, patch.find(entry, BuiltIn::SampleId), sample);
    supply_positions(patch, entry);
    if (tells_helpers_apart(patch.binary())) demote_if_empty(patch, entry, mask);
    call_for(patch, entry, own);
}

/// An interface has each built-in once, so a variable that would be a second one becomes a copy of the first.
/// Returns whether there was one.
bool merge(Patch& patch, const Instruction& entry, BuiltIn from, BuiltIn to) {
    const Id copy = patch.find(entry, from);
    const Id kept = patch.find(entry, to);
    if (copy == 0 || kept == 0) return false;
    require_alone(patch, entry);
    patch.begin_wrapper(entry);
    supply(patch, copy, MaskWord(patch, kept, StorageClass::Input).load());
    patch.call_wrapped();
    return true;
}

/// SampleMask is an array, so a scalar becomes a copy of a new one.
void copy_scalar(Patch& patch, const Instruction& entry) {
    const Id mask = patch.find(entry, spirv::kCoverageMask);
    if (patch.definition(patch.pointee(mask)).op == Op::TypeArray) return;
    require_alone(patch, entry);
    patch.begin_wrapper(entry);
    supply(patch, mask, MaskWord(patch, StorageClass::Input).load());
    patch.call_wrapped();
}

}  // namespace

Words emulate(const spirv::Binary& module, bool splits_pixels) {
    if (!spirv::mentions_coverage(module)) return {module.words().begin(), module.words().end()};
    Patch patch(module);
    Emulation emulation = Emulation::None;
    for (const Instruction inst : module) {
        if (spirv::declares_coverage(inst)) patch.replace(inst);
        const std::size_t at = spirv::built_in_word(inst, spirv::kCoverageMask);
        if (at != 0) patch.replace_word(inst, at, static_cast<std::uint32_t>(BuiltIn::SampleMask));
    }
    patch.require(spirv::Capability::Shader);
    std::set<Id> listed;
    for (const Instruction& entry : patch.declared().entry_points) {
        const Id mask = patch.find(entry, spirv::kCoverageMask);
        if (mask == 0) continue;
        listed.insert(mask);
        emulation = asks_for_samples(patch, entry) ? Emulation::Sample
                    : splits_pixels                ? Emulation::Rate
                                                   : Emulation::Pixel;
        if (emulation != Emulation::Pixel) {
            replay(patch, entry, emulation);
        } else if (!merge(patch, entry, spirv::kCoverageMask, BuiltIn::SampleMask)) {
            copy_scalar(patch, entry);
        }
    }
    for (const Instruction& variable : patch.declared().variables) {
        const Id id = variable.word(2);
        if (!listed.contains(id) && patch.declared().literal({id}, Decoration::BuiltIn) ==
                                        static_cast<std::uint32_t>(spirv::kCoverageMask))
            patch.make_private(id);
    }
    if (emulation != Emulation::None) patch.record(emulation);
    return patch.finish();
}

Words with_d3d_coverage(const spirv::Binary& module) {
    Patch patch(module);
    std::set<Id> inputs;  // variables, and the types that they hold
    for (const Instruction& variable : patch.declared().variables) {
        if (variable.op == Op::Variable && StorageClass{variable.word(3)} == StorageClass::Input)
            inputs.insert({variable.word(2), patch.pointee(variable.word(2))});
    }
    bool has_any = false;
    for (const Instruction inst : module) {
        const std::size_t at = spirv::built_in_word(inst, BuiltIn::SampleMask);
        if (at == 0) continue;
        if (patch.definition(inst.word(1)).op == Op::DecorationGroup)
            refuse("SampleMask is in a decoration group");
        if (!inputs.contains(inst.word(1))) continue;
        patch.replace_word(inst, at, static_cast<std::uint32_t>(spirv::kCoverageMask));
        has_any = true;
    }
    if (!has_any) return {module.words().begin(), module.words().end()};
    if (spirv::read_emulation(module) != Emulation::None) refuse("the module is emulated already");
    if (spirv::mentions_coverage(module)) {
        for (const Instruction& entry : patch.declared().entry_points)
            merge(patch, entry, BuiltIn::SampleMask, spirv::kCoverageMask);
    }
    patch.require(spirv::kCoverageCapability);
    patch.require(spirv::kCoverageExtension);
    return patch.finish();
}

}  // namespace whittle::coverage

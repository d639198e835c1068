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
void require_alone(const Editor& editor, const Instruction& entry_point) {
    for (const Instruction& other : editor.declared().entry_points) {
        const auto is_shared_input = [&](Id id) {
            return editor.declared().storage(id) == StorageClass::Input &&
                   std::ranges::count(interface_of(entry_point), id) != 0;
        };
        if (other.offset != entry_point.offset &&
            (is_fragment(other) || std::ranges::any_of(interface_of(other), is_shared_input)))
            refuse("the entry point " + std::string(entry_point.string(3)) + " needs a module of its own");
    }
}

Id spec_constant(Editor& editor, std::uint32_t spec_id, Id of, std::uint32_t bits, std::string_view name) {
    for (const Instruction& other : editor.declared().spec_constants) {
        if (editor.declared().literal({other.word(2)}, Decoration::SpecId) == spec_id)
            refuse_use(
                editor.binary(), other.word(2),
                "it needs the specialization id " + std::to_string(spec_id) + ", which the shader has");
    }
    const Id id = editor.make(editor.globals(), Op::SpecConstant, of, bits);
    editor.decorate(id, Decoration::SpecId, spec_id);
    editor.name(id, name);
    return id;
}

/// Turns an input into a private variable, for the wrapper to fill.
void make_private(Editor& editor, Id variable) {
    for (const spirv::Decorated& decorated : editor.declared().decorations({variable})) {
        if (decorated.inst.word(1) != variable) refuse("an input is decorated through a group");
        if (decorated.kind() != Decoration::RelaxedPrecision) editor.replace(decorated.inst);
    }
    if (editor.binary().version() < spirv::version_word(1, 4)) editor.unlist(variable);
    editor.move(variable, StorageClass::Private);
}

/// The first word of a mask, which is a scalar or an array, signed or not.
class MaskWord {
public:
    MaskWord(Editor& editor, Id variable, StorageClass storage)
        : editor_(editor), pointer_(variable), type_(editor.pointee(variable)) {
        const Instruction& held = editor.definition(type_);
        if (held.op != Op::TypeArray) return;
        if (editor.declared().value(held.word(3)) != 1U) refuse("a mask has room for more than 32 samples");
        enter_array(held.word(2), storage);
    }
    /// A new SampleMask.
    MaskWord(Editor& editor, StorageClass storage)
        : editor_(editor),
          pointer_(editor.built_in(BuiltIn::SampleMask, storage,
                                   editor.type(Op::TypeArray, editor.int_type(), editor.constant(1)))) {
        if (storage == StorageClass::Input) editor.decorate(pointer_, Decoration::Flat);
        enter_array(editor.int_type(), storage);
    }

    Id load() const {
        return cast(editor_.int_type(), editor_.make(editor_.code(), Op::Load, type_, pointer_));
    }
    void store(Id word) const { emit(editor_.code(), Op::Store, pointer_, cast(type_, word)); }

private:
    void enter_array(Id element, StorageClass storage) {
        type_ = element;
        const Id first = editor_.constant(0);
        pointer_ = editor_.make(editor_.code(), Op::AccessChain,
                                editor_.type(Op::TypePointer, storage, element), pointer_, first);
    }
    Id cast(Id to, Id value) const {
        return type_ == editor_.int_type() ? value : editor_.make(editor_.code(), Op::Bitcast, to, value);
    }

    Editor& editor_;
    Id pointer_;
    Id type_ = 0;
};

/// Makes an integer input, if there is one, a private variable with this value.
void supply(Editor& editor, Id variable, Id word) {
    if (variable == 0) return;
    make_private(editor, variable);
    MaskWord(editor, variable, StorageClass::Private).store(word);
}

void supply_positions(Editor& editor, const Instruction& entry) {
    constexpr auto kCenter = std::bit_cast<std::uint32_t>(0.5F);
    Words& code = editor.code();
    const Id real = editor.float_type();
    const Id place[] = {spec_constant(editor, spirv::kFirstReplayId + 2, real, kCenter, "whittle_sample_x"),
                        spec_constant(editor, spirv::kFirstReplayId + 3, real, kCenter, "whittle_sample_y")};
    if (const Id position = find_built_in(editor, entry, BuiltIn::SamplePosition)) {
        make_private(editor, position);
        emit(code, Op::Store, position,
             editor.make(code, Op::CompositeConstruct, editor.pointee(position), place[0], place[1]));
    }
    const Id coordinate = find_built_in(editor, entry, BuiltIn::FragCoord);
    if (coordinate == 0) return;
    make_private(editor, coordinate);
    const Id vector = editor.pointee(coordinate);
    Id value =
        editor.make(code, Op::Load, vector, editor.built_in(BuiltIn::FragCoord, StorageClass::Input, vector));
    for (std::uint32_t axis = 0; axis < 2; ++axis) {
        const Id center = editor.make(code, Op::CompositeExtract, real, value, axis);
        const Id corner = editor.make(code, Op::GlslFloor, real, center);
        const Id moved = editor.make(code, Op::FAdd, real, corner, place[axis]);
        value = editor.make(code, Op::CompositeInsert, vector, moved, value, axis);
    }
    emit(code, Op::Store, coordinate, value);
}

void demote_if_empty(Editor& editor, const Instruction& entry, Id mask) {
    editor.require(spirv::Capability::DemoteToHelperInvocation);
    if (editor.binary().version() < spirv::version_word(1, 6))
        editor.require("SPV_EXT_demote_to_helper_invocation");
    Words& code = editor.code();
    const Id boolean = editor.type(Op::TypeBool);
    const Id is_empty = editor.make(code, Op::IEqual, boolean, mask, editor.constant(0));
    editor.when(is_empty, [&] { emit(code, Op::DemoteToHelperInvocation); });

    // The built-in need not follow a demotion. The instruction does, also one of the shader's own.
    const Id helper = find_built_in(editor, entry, BuiltIn::HelperInvocation);
    if (helper == 0) return;
    make_private(editor, helper);
    emit(code, Op::Store, helper, editor.make(code, Op::IsHelperInvocationEXT, boolean));
    for (const Instruction inst : find_all(editor.binary(), Op::Load)) {
        if (inst.word(3) == helper)
            emit(editor.replace(inst), Op::IsHelperInvocationEXT, inst.word(1), inst.word(2));
    }
}

/// A new variable that holds the first sample of `mask`, or `sample` if that is empty.
Id first_covered(Editor& editor, Id mask, Id sample) {
    Words& code = editor.code();
    const Id word = editor.int_type();
    const Id first = editor.make(code, Op::GlslFindILsb, word, mask);
    const Id variable = editor.variable(StorageClass::Private, word);
    emit(code, Op::Store, variable, editor.make(code, Op::GlslSMax, word, first, sample));
    return variable;
}

/// Runs the shader, and keeps what it writes to the samples in `own`.
void call_for(Editor& editor, const Instruction& entry, Id own) {
    const Id output = find_built_in(editor, entry, BuiltIn::SampleMask, StorageClass::Output);
    if (output == 0) {
        editor.call_wrapped();
        return MaskWord(editor, StorageClass::Output).store(own);
    }
    // A path that leaves the mask undefined must still spare the other samples.
    const MaskWord kept(editor, output, StorageClass::Output);
    const bool has_initializer = editor.definition(output).words.size() > 4;
    if (!has_initializer) kept.store(own);
    editor.call_wrapped();
    kept.store(editor.make(editor.code(), Op::BitwiseAnd, editor.int_type(), kept.load(), own));
}

void replay(Editor& editor, const Instruction& entry, Emulation emulation) {
    require_alone(editor, entry);
    require_replayable(editor, entry);
    editor.begin_wrapper(entry);
    const Id word = editor.int_type();
    const Id sample = spec_constant(editor, spirv::kFirstReplayId, word, 0, "whittle_sample");
    const Id own = spec_constant(editor, spirv::kFirstReplayId + 1, word, 1, "whittle_sample_mask");
    const Id coverage = MaskWord(editor, StorageClass::Input).load();
    const Id mask = editor.make(editor.code(), Op::BitwiseAnd, word, coverage, own);
    interpolate_at(editor, entry, sample,
                   emulation == Emulation::Rate ? first_covered(editor, mask, sample) : 0);
    supply(editor, find_built_in(editor, entry, spirv::kCoverageMask), coverage);
    supply(editor, find_built_in(editor, entry, BuiltIn::SampleMask), mask);
    supply(editor, find_built_in(editor, entry, BuiltIn::SampleId), sample);
    supply_positions(editor, entry);
    if (tells_helpers_apart(editor.binary())) demote_if_empty(editor, entry, mask);
    call_for(editor, entry, own);
}

/// An interface has each built-in once, so a variable that would be a second one becomes a copy of the first.
/// Returns whether there was one.
bool merge(Editor& editor, const Instruction& entry, BuiltIn from, BuiltIn to) {
    const Id copy = find_built_in(editor, entry, from);
    const Id kept = find_built_in(editor, entry, to);
    if (copy == 0 || kept == 0) return false;
    require_alone(editor, entry);
    editor.begin_wrapper(entry);
    supply(editor, copy, MaskWord(editor, kept, StorageClass::Input).load());
    editor.call_wrapped();
    return true;
}

/// SampleMask is an array, so a scalar becomes a copy of a new one.
void copy_scalar(Editor& editor, const Instruction& entry) {
    const Id mask = find_built_in(editor, entry, spirv::kCoverageMask);
    if (editor.definition(editor.pointee(mask)).op == Op::TypeArray) return;
    require_alone(editor, entry);
    editor.begin_wrapper(entry);
    supply(editor, mask, MaskWord(editor, StorageClass::Input).load());
    editor.call_wrapped();
}

}  // namespace

Words emulate(const spirv::Binary& module, bool splits_pixels) {
    if (!spirv::mentions_coverage(module)) return {module.words().begin(), module.words().end()};
    Editor editor(module);
    Emulation emulation = Emulation::None;
    for (const Instruction inst : module) {
        if (spirv::declares_coverage(inst)) editor.replace(inst);
        const std::size_t at = spirv::built_in_word(inst, spirv::kCoverageMask);
        if (at != 0) editor.replace_word(inst, at, BuiltIn::SampleMask);
    }
    editor.require(spirv::Capability::Shader);
    std::set<Id> listed;
    for (const Instruction& entry : editor.declared().entry_points) {
        const Id mask = find_built_in(editor, entry, spirv::kCoverageMask);
        if (mask == 0) continue;
        listed.insert(mask);
        emulation = asks_for_samples(editor, entry) ? Emulation::Sample
                    : splits_pixels                 ? Emulation::Rate
                                                    : Emulation::Pixel;
        if (emulation != Emulation::Pixel) {
            replay(editor, entry, emulation);
        } else if (!merge(editor, entry, spirv::kCoverageMask, BuiltIn::SampleMask)) {
            copy_scalar(editor, entry);
        }
    }
    for (const Instruction& variable : editor.declared().variables) {
        const Id id = variable.word(2);
        if (!listed.contains(id) && editor.declared().is({id}, spirv::kCoverageMask))
            make_private(editor, id);
    }
    if (emulation != Emulation::None) append_emulation_record(editor.records(), emulation);
    return editor.write();
}

Words with_d3d_coverage(const spirv::Binary& module) {
    Editor editor(module);
    std::set<Id> inputs;  // variables, and the types that they hold
    for (const Instruction& variable : editor.declared().variables) {
        if (variable.op == Op::Variable && StorageClass{variable.word(3)} == StorageClass::Input)
            inputs.insert({variable.word(2), editor.pointee(variable.word(2))});
    }
    bool has_any = false;
    for (const Instruction inst : module) {
        const std::size_t at = spirv::built_in_word(inst, BuiltIn::SampleMask);
        if (at == 0) continue;
        if (editor.definition(inst.word(1)).op == Op::DecorationGroup)
            refuse("SampleMask is in a decoration group");
        if (!inputs.contains(inst.word(1))) continue;
        editor.replace_word(inst, at, spirv::kCoverageMask);
        has_any = true;
    }
    if (!has_any) return {module.words().begin(), module.words().end()};
    if (spirv::read_emulation(module) != Emulation::None) refuse("the module is emulated already");
    if (spirv::mentions_coverage(module)) {
        for (const Instruction& entry : editor.declared().entry_points)
            merge(editor, entry, BuiltIn::SampleMask, spirv::kCoverageMask);
    }
    editor.require(spirv::kCoverageCapability);
    editor.require(spirv::kCoverageExtension);
    return editor.write();
}

}  // namespace whittle::coverage

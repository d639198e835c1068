#include "spirv/editor.hpp"

#include <bit>

namespace whittle::spirv {

Editor::Part Editor::part_of(Op op) {
    switch (op) {
    case Op::Capability: return Part::Capabilities;
    case Op::Extension: return Part::Extensions;
    case Op::ExtInstImport: return Part::Imports;
    case Op::Name:
    case Op::MemberName: return Part::Names;
    case Op::ModuleProcessed: return Part::Log;
    case Op::Line:
    case Op::NoLine: return Part::Globals;
    case Op::Function: return Part::Code;
    default: break;
    }
    const OpClass group = info(op).group;
    if (group == OpClass::ModeSetting || group == OpClass::Debug) return Part::Modes;
    return group == OpClass::Annotation ? Part::Annotations : Part::Globals;
}

/// Of the module's own, only those that must not be repeated are used again.
void Editor::learn_declarations() {
    for (const Instruction inst : head_of(binary_)) {
        if (inst.op == Op::Capability || inst.op == Op::Extension) {
            known_[{inst.op, Words(inst.words.begin() + 1, inst.words.end())}] = 0;
        } else if (inst.op == Op::ExtInstImport || inst.op == Op::TypeVoid || inst.op == Op::TypeBool ||
                   inst.op == Op::TypeInt || inst.op == Op::TypeFloat || inst.op == Op::TypeVector ||
                   inst.op == Op::TypeFunction) {
            const Id id = inst.word(1);
            known_[{inst.op, Words(inst.words.begin() + 2, inst.words.end())}] = id;
        }
    }
}

Id Editor::find_or_declare(Op op, WordSpan operands) {
    if (known_.empty()) learn_declarations();
    const auto [found, is_new] = known_.try_emplace({op, Words(operands.begin(), operands.end())});
    if (is_new && info(op).has_result) {
        const std::size_t at = info(op).has_type ? 1 : 0;
        emit(after(part_of(op)), op, operands.first(at), found->second = fresh(), operands.subspan(at));
    } else if (is_new) {
        emit(after(part_of(op)), op, operands);
    }
    return found->second;
}

void Editor::redecorate(Subject subject, Decoration kind, std::uint32_t operand) {
    for (const Decorated& decorated : declared().decorations(subject)) {
        if (decorated.kind() == kind) replace_word(decorated.inst, decorated.first + 1, operand);
    }
}

Id Editor::float_constant(float value) {
    return intern(Op::Constant, float_type(), std::bit_cast<std::uint32_t>(value));
}

Id Editor::variable(StorageClass storage, Id of) {
    const Id id = make(globals(), Op::Variable, type(Op::TypePointer, storage, of), storage);
    if (storage == StorageClass::Input || storage == StorageClass::Output ||
        binary_.version() >= version_word(1, 4))
        listed_.push_back(id);
    return id;
}

Id Editor::built_in(BuiltIn which, StorageClass storage, Id of) {
    const Id id = variable(storage, of);
    decorate(id, Decoration::BuiltIn, which);
    return id;
}

StorageClass Editor::buffer_storage() const {
    return binary_.version() < version_word(1, 3) ? StorageClass::Uniform : StorageClass::StorageBuffer;
}

Id Editor::storage_buffer(DescriptorPlace place, Id member) {
    const Id block = fresh();
    emit(globals(), Op::TypeStruct, block, member);
    decorate(block, buffer_storage() == StorageClass::Uniform ? Decoration::BufferBlock : Decoration::Block);
    emit(after(Part::Annotations), Op::MemberDecorate, block, 0, Decoration::Offset, 0);
    const Id id = variable(buffer_storage(), block);
    decorate(id, Decoration::DescriptorSet, place.set);
    decorate(id, Decoration::Binding, place.binding);
    return id;
}

void Editor::retype(Id variable, Id of) {
    const Instruction& old = definition(variable);
    replace(old);
    emit(globals(), Op::Variable, type(Op::TypePointer, old.word(3), of), variable, old.word(3));
}

void Editor::move(Id variable, StorageClass storage) {
    Words& words = replace(definition(variable));
    const Id pointer = fresh();
    emit(words, Op::TypePointer, pointer, storage, pointee(variable));
    emit(words, Op::Variable, pointer, variable, storage);
    moved_[variable] = {pointer, storage};
}

void Editor::follow_moves() {
    for (const Instruction inst : code_of(binary_)) {
        if (!derives_pointer(inst) || !moved_.contains(inst.word(3))) continue;
        auto [pointer, storage] = moved_[inst.word(3)];
        if (inst.op != Op::CopyObject)
            pointer = type(Op::TypePointer, storage, definition(inst.word(1)).word(3));
        moved_[inst.word(2)] = {pointer, storage};
        replace_word(inst, 1, pointer);
    }
}

void Editor::remove(Id variable) {
    replace(definition(variable));
    unlist(variable);
    removed_.insert(variable);
}

void Editor::begin_wrapper(const Instruction& entry_point, std::string_view new_name) {
    const Id nothing = type(Op::TypeVoid);
    wrapped_ = entry_point;
    wrapper_ = make(code(), Op::Function, nothing, 0, type(Op::TypeFunction, nothing));
    wrapper_name_ = new_name.empty() ? entry_point.string(3) : new_name;
    emit(code(), Op::Label, fresh());
    if (const auto modes = declared().modes.find(entry_point.word(2)); modes != declared().modes.end()) {
        for (const Instruction& mode : modes->second) replace_word(mode, 1, wrapper_);
    }
}

void Editor::when(Id condition, const std::function<void()>& fill) {
    const Id arm = fresh();
    const Id end = fresh();
    emit(code(), Op::SelectionMerge, end, 0);
    emit(code(), Op::BranchConditional, condition, arm, end);
    emit(code(), Op::Label, arm);
    fill();
    emit(code(), Op::Branch, end);
    emit(code(), Op::Label, end);
}

void Editor::edit_entry(const Instruction& entry_point, Id function, std::string_view entry_name) {
    Words kept;
    for (const Id id : interface_of(entry_point)) {
        if (!unlisted_.contains(id)) kept.push_back(id);
    }
    emit(replace(entry_point), Op::EntryPoint, entry_point.word(1), function, entry_name, kept, listed_);
}

Words Editor::write(const Filter& keeps) {
    if (!moved_.empty()) follow_moves();
    if (wrapper_ != 0) {
        emit(code(), Op::Return);
        emit(code(), Op::FunctionEnd);
        edit_entry(wrapped_, wrapper_, wrapper_name_);
    } else if (!listed_.empty() || !unlisted_.empty()) {
        for (const Instruction& entry : declared().entry_points)
            edit_entry(entry, entry.word(2), entry.string(3));
    }
    const auto describes_removed = [&](const Instruction& inst) {
        return !removed_.empty() && (inst.op == Op::Name || inst.op == Op::Decorate) &&
               removed_.contains(inst.word(1));
    };
    Words out;
    out.reserve(binary_.words().size());
    Words added;             // before the instruction at hand
    std::size_t copied = 0;  // unchanged instructions are copied a run at a time
    Words* part = additions_.data();
    auto edit = edits_.begin();
    for (const Instruction inst : binary_) {
        while (part < &code() && part < &after(part_of(inst.op))) append_operand(added, *part++);
        bool stays = true;
        if (edit != edits_.end() && edit->first == inst.offset) {
            const auto& [inserted, replacement] = edit++->second;
            append_operand(added, inserted);
            stays = !replacement;
            if (replacement && !describes_removed(inst)) append_operand(added, *replacement);
        }
        stays = stays && !describes_removed(inst) && (!keeps || keeps(inst, added));
        if (stays && added.empty()) continue;
        append_operand(out, binary_.words().subspan(copied, inst.offset - copied));
        append_operand(out, added);
        added.clear();
        copied = inst.offset + (stays ? 0 : inst.words.size());
    }
    append_operand(out, binary_.words().subspan(copied));
    while (part <= &code()) append_operand(out, *part++);
    out[3] = next_;
    return out;
}

}  // namespace whittle::spirv

#include "spirv/editor.hpp"

#include <bit>

namespace whittle::spirv {
namespace {

constexpr std::string_view kGlsl = "GLSL.std.450";

void append_named(Words& out, Op op, Words operands, std::string_view text) {
    append_string(operands, text);
    append_instruction(out, op, operands);
}

/// The parts of a module, in their order.
enum class Part : std::uint8_t {
    Capabilities,
    Extensions,
    Imports,
    Modes,
    Names,
    Log,
    Annotations,
    Globals,
    Code
};

Part part_of(const Instruction& inst) {
    switch (inst.op) {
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
    const OpClass group = info(inst.op).group;
    if (group == OpClass::ModeSetting || group == OpClass::Debug) return Part::Modes;
    return group == OpClass::Annotation ? Part::Annotations : Part::Globals;
}

}  // namespace

WordSpan interface_of(const Instruction& entry_point) {
    return entry_point.words.subspan(3 + string_words(entry_point.string(3)));
}

bool derives_pointer(const Instruction& inst) {
    return inst.op == Op::AccessChain || inst.op == Op::InBoundsAccessChain || inst.op == Op::CopyObject;
}

Editor::Editor(const Binary& module) : binary_(module), declared_(module), next_(module.bound()) {
    if (!declared_.entry_points.empty())
        choose_entry(declared_.entry_points[0], declared_.entry_points[0].word(2));
    for (const Instruction inst : binary_) {
        if (first_.words.empty()) first_ = inst;
        if (inst.op == Op::Function) break;
        if (inst.op == Op::ExtInstImport && inst.string(2) == kGlsl) glsl_ = inst.word(1);
        // These may be declared only once.
        if (inst.op == Op::TypeVoid || inst.op == Op::TypeBool || inst.op == Op::TypeInt ||
            inst.op == Op::TypeFloat || inst.op == Op::TypeVector || inst.op == Op::TypeFunction) {
            const Id id = inst.word(1);
            known_[{inst.op, Words(inst.words.begin() + 2, inst.words.end())}] = id;
        }
    }
}

Op Editor::operation(const Instruction& inst) const {
    if (inst.op != Op::ExtInst) return inst.op;
    const Instruction& set = definition(inst.word(3));
    return set.string(2) == kGlsl ? op_from_glsl(inst.word(4)) : inst.op;
}

void Editor::replace_word(const Instruction& inst, std::size_t index, std::uint32_t word) {
    Words& words = replace(inst);
    words.assign(inst.words.begin(), inst.words.end());
    words.at(index) = word;
}

void Editor::require(Capability capability) {
    for (const Instruction inst : binary_) {
        if (inst.op == Op::Capability && Capability{inst.word(1)} == capability) return;
    }
    if (known_.emplace(std::pair(Op::Capability, Words{static_cast<Id>(capability)}), 0).second)
        emit(capabilities_, Op::Capability, capability);
}

void Editor::require(std::string_view extension) {
    for (const Instruction inst : binary_) {
        if (inst.op == Op::Extension && inst.string(1) == extension) return;
    }
    append_named(extensions_, Op::Extension, {}, extension);
}

Id Editor::intern(Op op, const Words& operands) {
    const auto [found, is_new] = known_.try_emplace({op, operands}, next_);
    if (!is_new) return found->second;
    Words all = operands;
    all.insert(all.begin() + (info(op).has_type ? 1 : 0), next_);
    append_instruction(globals_, op, all);
    return next_++;
}

Id Editor::glsl() {
    if (glsl_ == 0) append_named(imports_, Op::ExtInstImport, {glsl_ = fresh()}, kGlsl);
    return glsl_;
}

void Editor::name(Id id, std::string_view text) { append_named(names_, Op::Name, {id}, text); }

Id Editor::float_constant(float value) {
    return type(Op::Constant, float_type(), std::bit_cast<std::uint32_t>(value));
}

void Editor::choose_entry(const Instruction& entry_point, Id function) {
    entry_ = entry_point;
    entry_function_ = function;
}

Id Editor::variable(StorageClass storage, Id of) {
    const Id id = make(globals_, Op::Variable, type(Op::TypePointer, storage, of), storage);
    if (storage == StorageClass::Input || storage == StorageClass::Output ||
        binary_.version() >= version_word(1, 4))
        listed_.push_back(id);
    return id;
}

void Editor::retype(Id variable, Id of) {
    const Instruction& old = definition(variable);
    replace(old);
    emit(globals_, Op::Variable, type(Op::TypePointer, old.word(3), of), variable, old.word(3));
}

void Editor::remove(Id variable) {
    replace(definition(variable));
    unlist(variable);
    removed_.insert(variable);
}

void Editor::edit_entry() {
    Words operands{entry_.word(1), entry_function_};
    append_string(operands, entry_.string(3));
    for (const Id id : interface_of(entry_)) {
        if (!unlisted_.contains(id)) operands.push_back(id);
    }
    operands.insert(operands.end(), listed_.begin(), listed_.end());
    append_instruction(replace(entry_), Op::EntryPoint, operands);
    const auto modes = declared_.modes.find(entry_.word(2));
    if (entry_function_ == entry_.word(2) || modes == declared_.modes.end()) return;
    for (const Instruction& mode : modes->second) replace_word(mode, 1, entry_function_);
}

Words Editor::write() {
    if (entry_function_ != 0) edit_entry();
    // By Part: what goes at its end.
    const Words none;
    const Words* const additions[] = {&capabilities_, &extensions_,  &imports_, &records_,  &names_,
                                      &none,          &annotations_, &globals_, &functions_};
    Words out(binary_.words().begin(), binary_.words().begin() + kHeaderWords);
    out[3] = next_;
    const auto add = [&](WordSpan words) { out.insert(out.end(), words.begin(), words.end()); };
    std::size_t done = 0;
    const auto end_parts = [&](std::size_t until) {
        for (; done < until; ++done) add(*additions[done]);
    };
    for (const Instruction inst : binary_) {
        end_parts(static_cast<std::size_t>(part_of(inst)));
        if ((inst.op == Op::Name || inst.op == Op::Decorate) && removed_.contains(inst.word(1))) continue;
        if (const auto inserted = insertions_.find(inst.offset); inserted != insertions_.end())
            add(inserted->second);
        const auto found = replacements_.find(inst.offset);
        add(found != replacements_.end() ? found->second : inst.words);
    }
    end_parts(std::size(additions));
    return out;
}

}  // namespace whittle::spirv

#include "ir/read_instruction.hpp"

#include "ir/sightings.hpp"
#include "spirv/operands.hpp"
#include "support/error.hpp"

#include <algorithm>

namespace whittle::ir {

using spirv::Instruction;
using spirv::OpClass;

InstructionReader::~InstructionReader() {
    for (const Index id : ids_) context_.values[id] = {};
}

void InstructionReader::define(const Instruction& inst, Ref value) {
    context_.define(inst, inst.word(2), value);
    ids_.push_back(inst.word(2));
}

void InstructionReader::begin_block() {
    location_ = {};
    builder_.set_location(0);
}

void InstructionReader::move_location() {
    builder_.set_location(static_cast<Index>(context_.module.locations.size()));
    context_.module.locations.push_back(location_);
}

void InstructionReader::read(const Instruction& inst) {
    spirv::mark_id_operands(inst, context_.is_id);
    switch (inst.op) {
    case Op::Nop: return;
    case Op::Line:
        location_.file = context_.value(inst, inst.word(1));
        location_.line = inst.word(2);
        location_.column = inst.word(3);
        return move_location();
    case Op::NoLine: location_.file = {}; return move_location();
    case Op::Undef: return define(inst, context_.module.undef(context_.result_type(inst)));
    case Op::FunctionParameter:
    case Op::Variable: return read_variable(inst);
    case Op::ExtInst: return read_extended(inst);
    case Op::CopyMemory:
        if (read_copy(inst)) return;
        break;
    default: break;
    }
    const spirv::OpInfo& info = spirv::info(inst.op);
    const bool is_declaration = info.group == OpClass::TypeDeclaration ||
                                info.group == OpClass::ConstantCreation ||
                                info.group == OpClass::Annotation || info.group == OpClass::ModeSetting ||
                                info.group == OpClass::Debug || inst.op == Op::Function;
    if (is_declaration || info.has_result != info.has_type || traits(inst.op).effect == Effect::Control) {
        inst.fail("does not belong here");
    }
    read_generic(inst, inst.op, info.has_result ? 3 : 1);
}

void InstructionReader::read_generic(const Instruction& inst, Op op, Index first) {
    Module& module = context_.module;
    Refs args;
    for (Index i = first; i < inst.words.size(); ++i) {
        const Ref arg = context_.is_id[i] != 0 ? value(inst, inst.words[i]) : module.literal(inst.words[i]);
        if (module.op(arg) == Op::Function && (op != Op::FunctionCall || i != first))
            module.function(arg).is_root = true;
        args.push_back(arg);
    }
    if (first == 1) {
        builder_.emit(op, {}, args);
        return;
    }
    if (op == Op::FunctionCall) check_call(inst, args);
    const Attrs attrs = context_.attrs_of(context_.checked(inst, inst.word(2)));
    define(inst, builder_.emit(op, context_.result_type(inst), args, attrs));
}

void InstructionReader::check_call(const Instruction& inst, RefSpan args) const {
    const Module& module = context_.module;
    if (module.op(args[0]) != Op::Function) inst.fail("calls something that is not a function");
    if (module.global(module.arg(args[0], 1)).inst.count != args.size())
        inst.fail("has the wrong number of arguments");
}

void InstructionReader::read_extended(const Instruction& inst) {
    switch (context_.set_of(inst)) {
    case InstructionSet::Dropped: return;
    case InstructionSet::Glsl: {
        const Op op = spirv::op_from_glsl(inst.word(4));
        if (op == Op::Unknown)
            throw Unsupported("GLSL.std.450's instruction " + std::to_string(inst.word(4)) + " is unknown");
        if (inst.words.size() != 5U + spirv::info(op).operand_count)
            inst.fail("has the wrong number of operands");
        return read_generic(inst, op, 5);
    }
    case InstructionSet::DebugInfo:
        if (read_debug_info(inst)) return;
        break;
    case InstructionSet::Opaque: break;
    }
    read_generic(inst, inst.op, 3);
}

void InstructionReader::read_sighting(const Instruction& inst) {
    const Ref seen = context_.values[context_.checked(inst, inst.word(6))];
    if (context_.options.is_literal || !seen) return;
    Refs operands{context_.value(inst, inst.word(5)), context_.value(inst, inst.word(7))};
    for (const std::uint32_t index : inst.words.subspan(8)) operands.push_back(context_.value(inst, index));
    if (!std::ranges::all_of(operands, &Ref::is_global)) return;
    const auto op = static_cast<DebugOp>(inst.word(4));
    const Ref type = op == DebugOp::Declare ? builder_.type(seen).element : builder_.type_of(seen);
    if (!type) return;
    move_location();
    sight(builder_, make_subject(context_.module, op, type, operands), seen,
          static_cast<Index>(context_.module.locations.size() - 1));
}

/// Lines and scopes become locations, and what ties a variable of the source to a value a sighting.
bool InstructionReader::read_debug_info(const Instruction& inst) {
    switch (static_cast<DebugOp>(inst.word(4))) {
    case DebugOp::Declare:
    case DebugOp::Value: read_sighting(inst); return true;
    case DebugOp::Scope:
        location_.scope = context_.value(inst, inst.word(5));
        location_.inlined_at = inst.words.size() > 6 ? context_.value(inst, inst.word(6)) : Ref();
        break;
    case DebugOp::NoScope: location_.scope = location_.inlined_at = {}; break;
    case DebugOp::Line:
        for (std::size_t i = 0; i < location_.debug_line.size(); ++i) {
            location_.debug_line[i] = context_.value(inst, inst.word(5 + i));
        }
        break;
    case DebugOp::NoLine: location_.debug_line = {}; break;
    case DebugOp::FunctionDefinition: {
        // It names its own function, which is no reason to keep that.
        const Refs args{context_.value(inst, inst.word(3)), Ref::literal(inst.word(4)),
                        context_.value(inst, inst.word(5)), context_.value(inst, inst.word(6))};
        builder_.emit(Op::ExtInst, context_.result_type(inst), args);
        return true;
    }
    default: return false;
    }
    move_location();
    return true;
}

void InstructionReader::read_variable(const Instruction& inst) {
    const Ref type = context_.result_type(inst);
    const Index id = context_.checked(inst, inst.word(2));
    const bool is_variable = inst.op == Op::Variable;
    const Type pointer = context_.module.type(type);
    if (is_variable && (pointer.kind != TypeKind::Pointer || pointer.storage != StorageClass::Function)) {
        inst.fail("has a type that is not a pointer to Function storage");
    }
    const Ref variable =
        builder_.declare(inst.op, type, context_.attrs_of(id, is_variable), context_.name_of(id));
    if (is_variable && inst.words.size() > 4)
        builder_.emit(Op::Store, {}, {variable, value(inst, inst.word(4))});
    define(inst, variable);
}

/// A plain copy of a value is a load and a store, which the passes know.
bool InstructionReader::read_copy(const Instruction& inst) {
    const Ref target = value(inst, inst.word(1));
    const Ref source = value(inst, inst.word(2));
    const Ref type = builder_.type(source).element;
    if (inst.words.size() != 3 || type != builder_.type(target).element ||
        !context_.module.type(type).is_plain) {
        return false;
    }
    builder_.emit(Op::Store, {}, {target, builder_.emit(Op::Load, type, {source})});
    return true;
}

}  // namespace whittle::ir

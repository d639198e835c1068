// Constants, and the instructions that compute. Those that are not modelled become unknown functions or
// events.
#include "ir/formulas.hpp"
#include "ir/ops.hpp"
#include "prove/interpreter.hpp"
#include "spirv/grammar.hpp"
#include "spirv/operations.hpp"

#include <algorithm>

#include <bit>

namespace whittle::prove {

using ir::Effect;
using ir::TypeKind;
using spirv::StorageClass;

ir::Ref Interpreter::type_of(Ref ref) const {
    return ref.is_global() ? module_.global(ref).inst.type : (*frame_->function)[ref.index()].type;
}

const Interpreter::Value& Interpreter::value(Ref ref) {
    if (ref.is_local()) return frame_->values[ref.index()];
    if (const auto found = globals_.find(ref.bits()); found != globals_.end()) return found->second;
    Value made = module_.op(ref) == Op::Variable ? memory_variable(ref) : Value{global_cells(ref)};
    return globals_[ref.bits()] = std::move(made);
}

Cells Interpreter::global_cells(Ref ref) {
    const ir::Global global = module_.global(ref);
    ir::Refs args;
    for (Index i = 0; i < global.inst.count; ++i) args.push_back(module_.arg(ref, i));
    const Ref held = global.inst.type;
    Cells result;
    switch (const Op op = global.inst.op) {
    case Op::Undef:
    case Op::Constant:
    case Op::ConstantNull:
        for (const unsigned width : widths(held))
            result.push_back(op == Op::Undef ? undefined(terms_, width)
                                             : defined(terms_, terms_.constant(width, global.bits)));
        return result;
    case Op::SpecConstantTrue:
    case Op::SpecConstantFalse:
    case Op::SpecConstant: {
        std::uint64_t bits = op == Op::SpecConstantTrue ? 1 : 0;
        for (std::size_t i = 0; i < args.size(); ++i) bits |= std::uint64_t{module_.word(args[i])} << 32 * i;
        const std::optional<std::uint32_t> id = shapes_.decorations.find(ref, spirv::Decoration::SpecId);
        if (!id || reading_.fixed_constants.contains(*id))
            return {defined(terms_, terms_.constant(widths(held)[0], bits))};
        // Constants with different defaults are not known to agree.
        result = {
            defined(terms_, terms_.unknown("constant " + std::to_string(*id) + " = " + std::to_string(bits),
                                           widths(held)[0]))};
        out_.constants[*id] = result[0].value;
        return result;
    }
    case Op::ConstantComposite:
    case Op::SpecConstantComposite:
    case Op::SpecConstantOp: {
        const bool is_operation = op == Op::SpecConstantOp;
        const Op inner = is_operation ? spirv::op_from_opcode(module_.word(args[0])) : Op::CompositeConstruct;
        const ir::RefSpan operands = ir::RefSpan(args).subspan(is_operation ? 1 : 0);
        const std::optional<Cells> computed = compute(inner, held, operands, 0);
        return computed ? *computed : unmodelled(inner, held, operands, Effect::Pure, "");
    }
    default: unsupported(std::string("it has Op") + spirv::info(op).name);
    }
}

Cells Interpreter::unknowns(const std::string& name, Ref type, const TermList& args, Kind kind) {
    Cells result;
    for (const unsigned width : widths(type))
        result.push_back(
            defined(terms_, terms_.unknown(name + '.' + std::to_string(result.size()), width, args, kind)));
    return result;
}

Cells Interpreter::bitcast(const Cells& from, const std::vector<unsigned>& to) {
    if (from.size() == to.size()) return from;
    std::array<Wires, 2> all;
    for (const Cell cell : from) {
        std::ranges::copy(terms_.wires(cell.value), std::back_inserter(all[0]));
        std::ranges::copy(terms_.wires(cell.undefined), std::back_inserter(all[1]));
    }
    Cells result;
    for (std::ptrdiff_t at = 0; const unsigned width : to) {
        const auto part = [&](const Wires& wires) {
            return terms_.join({wires.begin() + at, wires.begin() + at + width});
        };
        result.push_back({part(all[0]), part(all[1])});
        at += width;
    }
    return result;
}

/// Instructions that only move scalars.
std::optional<Cells> Interpreter::rearrange(Op op, Ref result_type, ir::RefSpan args) {
    const auto first_of = [&](Ref at, ir::RefSpan path) -> std::optional<Index> {
        Index first = 0;
        for (const Ref step : path) {
            const ir::Type whole = module_.type(at);
            if (whole.kind == TypeKind::Other) return std::nullopt;
            first += cells_before(at, module_.word(step));
            at = whole.kind == TypeKind::Struct ? module_.arg(at, module_.word(step)) : whole.element;
        }
        return first;
    };
    Cells result;
    switch (op) {
    case Op::ExpectKHR:
    case Op::CopyLogical: return cells(args[0]);
    case Op::Bitcast:
    case Op::GlslPackDouble2x32:
    case Op::GlslUnpackDouble2x32:
        if (module_.type(result_type).kind == TypeKind::Other || type(args[0]).kind == TypeKind::Other)
            return std::nullopt;
        if (value(args[0]).target.kind != Target::Kind::None) unsupported("it casts a pointer");
        return bitcast(cells(args[0]), widths(result_type));
    case Op::ConvertPtrToU:
    case Op::ConvertUToPtr: return Cells{apply(terms_, Op::UConvert, widths(result_type)[0], cells(args[0]))};
    case Op::CompositeConstruct:
        if (module_.type(result_type).kind == TypeKind::Other) return std::nullopt;
        for (const Ref part : args) std::ranges::copy(cells(part), std::back_inserter(result));
        return result;
    case Op::CompositeExtract: {
        const std::optional<Index> first = first_of(type_of(args[0]), args.subspan(1));
        if (!first) return std::nullopt;
        const auto part = std::span(cells(args[0])).subspan(*first, widths(result_type).size());
        return Cells(part.begin(), part.end());
    }
    case Op::CompositeInsert: {
        const std::optional<Index> first = first_of(result_type, args.subspan(2));
        if (!first) return std::nullopt;
        result = cells(args[1]);
        std::ranges::copy(cells(args[0]), result.begin() + *first);
        return result;
    }
    case Op::VectorShuffle: {
        Cells both = cells(args[0]);
        std::ranges::copy(cells(args[1]), std::back_inserter(both));
        for (const Ref lane : args.subspan(2)) {
            const Index at = module_.word(lane);
            result.push_back(at < both.size() ? both[at] : undefined(terms_, terms_.width(both[0].value)));
        }
        return result;
    }
    case Op::VectorExtractDynamic:
    case Op::VectorInsertDynamic: {
        if (!type(args[0]).is_vector()) return std::nullopt;
        const Cell index = cells(args.back())[0];
        result = cells(args[0]);
        const Term is_lost =
            terms_.either(any_undefined(terms_, {&index, 1}),
                          terms_.invert(terms_.below(index.value, terms_.like(index.value, result.size()))));
        const Term low = terms_.resize(index.value, static_cast<unsigned>(std::bit_width(result.size() - 1)));
        for (std::size_t i = 0; i < result.size(); ++i) {
            const Term is_it = terms_.equal(low, terms_.like(low, i));
            Cell& cell = result[op == Op::VectorInsertDynamic ? i : 0];
            cell = choose(terms_, is_it, op == Op::VectorInsertDynamic ? cells(args[1])[0] : result[i], cell);
        }
        if (op == Op::VectorExtractDynamic) result.resize(1);
        for (Cell& cell : result)
            cell.undefined = terms_.either(cell.undefined, terms_.spread(is_lost, terms_.width(cell.value)));
        return result;
    }
    default: return std::nullopt;
    }
}

/// The formulas are GLSL's, as the executor has them.
Cells Interpreter::pack(Op op, const Cells& from, unsigned variant) {
    const std::string_view name = spirv::info(op).name;
    const unsigned bits = name.ends_with("x8") ? 8 : 16;
    const bool is_half = name.find("Half") != std::string_view::npos;
    const bool is_signed = name.find("Snorm") != std::string_view::npos;
    const bool packs = name.starts_with("GlslPack");
    const auto step = [&](Op each, const Cells& args, unsigned width = 32) {
        return apply(terms_, each, width, args, variant);
    };
    const auto number = [&](double value) {
        return defined(terms_, terms_.constant(32, encode_float(value, 32)));
    };
    const Cell scale = number(static_cast<double>(lane_mask(is_signed ? bits - 1 : bits)));
    Cells result = packs ? from : bitcast(from, std::vector<unsigned>(32 / bits, bits));
    for (Cell& cell : result) {
        if (is_half) {
            cell = step(Op::FConvert, {cell}, packs ? 16 : 32);
        } else if (packs) {
            cell =
                step(Op::FMul, {step(Op::GlslFClamp, {cell, number(is_signed ? -1 : 0), number(1)}), scale});
            cell = step(Op::UConvert, {step(Op::ConvertFToS, {step(Op::GlslRound, {cell})})}, bits);
        } else {
            cell =
                step(Op::FDiv,
                     {step(Op::ConvertSToF, {step(is_signed ? Op::SConvert : Op::UConvert, {cell})}), scale});
            if (is_signed) cell = step(Op::GlslFMax, {cell, number(-1)});
        }
    }
    return packs ? bitcast(result, {32}) : result;
}

/// Instructions that are formulas over the rows.
std::optional<Cells> Interpreter::expand(Op op, Ref result_type, ir::RefSpan args, unsigned variant) {
    const auto step = [&](Op each, std::initializer_list<Cell> operands) {
        const Cell like = operands.begin()[each == Op::Select ? 1 : 0];
        return apply(terms_, each, ir::traits(each).is_comparison ? 1 : terms_.width(like.value), operands,
                     variant);
    };
    const std::string_view name = spirv::info(op).name;
    if (name.starts_with("GlslPack") || name.starts_with("GlslUnpack"))
        return pack(op, cells(args[0]), variant);
    if (op == Op::Any || op == Op::All) {
        Cell result = cells(args[0])[0];
        for (const Cell lane : cells(args[0]))
            result = step(op == Op::Any ? Op::LogicalOr : Op::LogicalAnd, {result, lane});
        return Cells{result};
    }
    if (op == Op::IAddCarry || op == Op::ISubBorrow || op == Op::UMulExtended || op == Op::SMulExtended) {
        Cells result(widths(result_type).size());
        for (std::size_t i = 0, lanes = result.size() / 2; i < lanes; ++i) {
            const std::array both{cells(args[0])[i], cells(args[1])[i]};
            const Term a = both[0].value;
            const Term b = both[1].value;
            result[i] = step(op == Op::IAddCarry    ? Op::IAdd
                             : op == Op::ISubBorrow ? Op::ISub
                                                    : Op::IMul,
                             {both[0], both[1]});
            const Term high = op == Op::IAddCarry    ? terms_.below(result[i].value, a)
                              : op == Op::ISubBorrow ? terms_.below(a, b)
                                                     : high_half(terms_, a, b, op == Op::SMulExtended);
            result[lanes + i] = {terms_.resize(high, terms_.width(a)),
                                 terms_.spread(any_undefined(terms_, both), terms_.width(a))};
        }
        return result;
    }
    // A device has its own ways to the geometric functions, so they are known only on constants.
    const auto is_constant = [&](Ref arg) {
        return std::ranges::all_of(cells(arg),
                                   [&](Cell cell) { return terms_.known(cell.value).has_value(); });
    };
    if (spirv::info(op).group == spirv::OpClass::Glsl &&
        (!std::ranges::all_of(args, is_constant) || type(args[0]).width != type(args.back()).width))
        return std::nullopt;
    const ir::Formulas<Cell> formulas{
        step, [&](Cell like, double number) {
            return defined(terms_, terms_.like(like.value, encode_float(number, terms_.width(like.value))));
        }};
    return formulas.expand(
        op, [&](Index i) { return cells(args[i]); },
        [&](Index i) { return module_.type(type(args[i]).element).count; });
}

std::optional<Cells> Interpreter::compute(Op op, Ref result_type, ir::RefSpan args, unsigned variant) {
    if (std::optional<Cells> moved = rearrange(op, result_type, args)) return moved;
    const auto is_opaque = [&](Ref arg) { return !arg.is_literal() && type(arg).kind == TypeKind::Other; };
    if (op != Op::Select &&
        (module_.type(result_type).kind == TypeKind::Other || std::ranges::any_of(args, is_opaque)))
        return std::nullopt;
    if (!ir::traits(op).is_lanewise) return expand(op, result_type, args, variant);
    if (op == Op::Select && value(args[1]).target != Target{}) unsupported("it chooses between pointers");
    Cells result;
    for (const unsigned width : widths(result_type)) {
        Cells lane;
        for (const Ref arg : args) lane.push_back(cells(arg)[cells(arg).size() == 1 ? 0 : result.size()]);
        if (frame_ != nullptr && spirv::has_trait(op, spirv::Operation::kPartial) && lane.size() == 2)
            fault(terms_.invert(terms_.nonzero(lane[1].value)), false, "it divides by zero");
        result.push_back(apply(terms_, op, width, lane, variant));
    }
    return result;
}

/// An instruction of which only its `effect` is known.
Cells Interpreter::unmodelled(Op op, Ref result_type, ir::RefSpan args, Effect effect,
                              const std::string& variant) {
    const spirv::OpInfo& info = spirv::info(op);
    const bool interpolates = std::string_view(info.name).starts_with("GlslInterpolateAt");
    std::string name =
        std::string("Op") + info.name + ' ' + variant + (result_type ? describe(result_type) : "");
    Cells operands;
    std::vector<Ref> touched;
    for (const Ref arg : args) {
        name += ", ";
        if (arg.is_literal()) {
            name += std::to_string(module_.word(arg));
        } else if (!type_of(arg)) {
            name += module_.type(arg).kind != TypeKind::None ? describe(arg) : shapes_.decorations.name(arg);
        } else if (const Value& operand = value(arg); operand.target.kind == Target::Kind::Local) {
            std::ranges::copy(load(operand, type(arg).element), std::back_inserter(operands));
            name += describe(type(arg).element);
            if (type(arg).storage != StorageClass::Input) touched.push_back(arg);
        } else {
            std::ranges::copy(operand.cells, std::back_inserter(operands));
            if (operand.target.region != nullptr) name += operand.target.region->name + ' ';
            if (operand.target.kind == Target::Kind::Descriptors)
                name += decorations_of(operand.target.variable);
            if (type(arg).kind == TypeKind::Pointer)
                name += std::to_string(operand.target.matrix_stride) +
                        (operand.target.is_row_major ? " by rows " : " ") + describe(type(arg).element);
            // What it does may depend on whether a word is signed, or a float.
            else if (op != Op::Store && !ir::traits(op).reads_texels &&
                     info.group != spirv::OpClass::Atomic && info.group != spirv::OpClass::Barrier)
                name += describe(type_of(arg));
        }
    }
    const bool is_in_buffer =
        (ir::traits(op).reads_texels || op == Op::ImageWrite) &&
        (has_aliased_images_ || ir::is_texel_buffer({module_, *frame_->function}, args[0]));
    const auto has_changed = [](const Write& write) { return (write.spaces & kBuffers) != 0; };
    if (effect != Effect::Writes && !(is_in_buffer && std::ranges::any_of(out_.writes, has_changed))) {
        if (!touched.empty() && !interpolates) unsupported("it has Op" + std::string(info.name));
        TermList inputs;
        for (const Cell cell : operands) inputs.push_back(cell.value);
        if (ir::traits(op).reads_texels) inputs.push_back(memory_.epoch(out_.writes, kImages, flow_.guard));
        const Term is_lost = any_undefined(terms_, operands);
        // Which neighbours take part matters too. A plain gather asks none of them.
        const bool is_gather = std::string_view(info.name).ends_with("Gather") && args.size() <= 3;
        const bool is_convergent =
            !is_gather && (effect == Effect::Convergent || ir::traits(op).effect == Effect::Convergent);
        if (is_convergent) inputs.insert(inputs.end(), {flow_.guard, is_lost, terms_.constant(32, depth_)});
        Cells result = unknowns(name, result_type, inputs, is_convergent ? Kind::Neighbours : Kind::Unknown);
        for (Cell& cell : result) cell.undefined = terms_.spread(is_lost, terms_.width(cell.value));
        return result;
    }

    // A vertex is made of the outputs, and leaves them undefined.
    const bool emits = op == Op::EmitVertex || op == Op::EmitStreamVertex;
    std::map<std::string, Ref> outputs;
    for (const auto& [bits, each] : globals_) {
        const Ref variable = Ref::from_bits(bits);
        if (emits && each.target.kind == Target::Kind::Local &&
            type(variable).storage == StorageClass::Output)
            outputs[decorations_of(variable) + decorations_of(type(variable).element)] = variable;
    }
    for (const auto& entry : outputs) {
        const Ref held = type(entry.second).element;
        Cells own = load(value(entry.second), held);
        std::ranges::copy(own, std::back_inserter(operands));
        for (Cell& cell : own) cell = undefined(terms_, terms_.width(cell.value));
        store(value(entry.second), held, own);
    }
    const bool is_apart = info.group == spirv::OpClass::NonUniform || emits || op == Op::EndPrimitive ||
                          (op == Op::ImageWrite && !is_in_buffer);
    const Spaces shares = is_apart ? 0 : kAllSpaces;
    const std::string event =
        "event " + std::to_string(add_event(name, std::move(operands), shares,
                                            op == Op::ImageWrite ? shares | kImages : shares));
    for (std::size_t i = 0; i < touched.size(); ++i) {
        const Ref held = type(touched[i]).element;
        store(value(touched[i]), held, unknowns(event + '/' + std::to_string(i), held));
    }
    return result_type ? unknowns(event, result_type) : Cells{};
}

Interpreter::Value Interpreter::run_instruction(Index index) {
    const ir::Function& function = *frame_->function;
    const ir::Inst& inst = function[index];
    const ir::RefSpan args = function.args(index);
    const ir::View view(module_, function);
    std::string variant;
    for (const Index each : module_.decoration_sets[inst.attrs.extra]) {
        for (const Index at : module_.annotations[each].words)
            variant += std::to_string(module_.words[at]) + ' ';
    }
    // Without NonUniform, a descriptor that differs among the invocations may be any of theirs.
    const auto marked = [&](Value result) {
        const bool has_descriptor = result.target.kind == Target::Kind::Descriptors ||
                                    module_.type(inst.type).kind == TypeKind::Handle ||
                                    (result.target.region != nullptr && result.target.region->binding);
        if (!inst.attrs.has(ir::Attrs::kNonUniform) || !has_descriptor) return result;
        Term& descriptor = result.cells[0].value;
        if (!terms_.known(descriptor) &&
            (!terms_[descriptor].is_unknown() || terms_.name(descriptor) != "NonUniform"))
            descriptor = terms_.unknown("NonUniform", terms_.width(descriptor), {descriptor});
        return result;
    };
    switch (inst.op) {
    case Op::Nop: return {};
    case Op::Variable: return frame_->values[index];
    case Op::CopyObject: return marked(value(args[0]));
    case Op::AccessChain:
    case Op::InBoundsAccessChain:
    case Op::PtrAccessChain: return marked(chain(inst.op, args));
    case Op::Load:
    case Op::Store: {
        const Target& target = value(args[0]).target;
        const bool is_own =
            target.kind == Target::Kind::Local && type(args[0]).storage != StorageClass::Input;
        // A parameter does not show that it points to a volatile variable.
        const bool is_ordered = target.variable ? module_.global(target.variable).is_ordered ||
                                                      module_.type(type(target.variable).element).is_ordered
                                                : false;
        if (!is_own && target.kind != Target::Kind::Descriptors &&
            (is_ordered || ir::is_ordered_access(view, inst.op, args)))
            return {unmodelled(inst.op, inst.type, args, Effect::Writes,
                               variant + decorations_of(target.variable))};
        // A device address must be as aligned as its access says.
        if (const std::size_t mask = inst.op == Op::Load ? 1 : 2;
            type(args[0]).storage == StorageClass::PhysicalStorageBuffer && args.size() > mask + 1 &&
            (module_.word(args[mask]) & static_cast<std::uint32_t>(spirv::MemoryAccess::Aligned)) != 0 &&
            module_.word(args[mask + 1]) > 1) {
            const auto bits = static_cast<unsigned>(std::countr_zero(module_.word(args[mask + 1])));
            const Term low = terms_.resize(as_memory(value(args[0])).cells[1].value, std::max(bits, 1U));
            fault(terms_.invert(terms_.equal(low, terms_.constant(std::max(bits, 1U), 0))), true,
                  "a device address is misaligned");
        }
        if (inst.op == Op::Load) return marked({load(value(args[0]), inst.type)});
        store(value(args[0]), type(args[0]).element, cells(args[1]));
        return {};
    }
    case Op::CopyMemory:
        if (args.size() > 2) unsupported("it has OpCopyMemory with memory operands");
        store(value(args[0]), type(args[0]).element, load(value(args[1]), type(args[1]).element));
        return {};
    case Op::ArrayLength: return {{array_length(args)}};
    case Op::FunctionCall: {
        std::vector<Value> arguments;
        for (const Ref arg : args.subspan(1)) arguments.push_back(value(arg));
        return call(args[0], std::move(arguments), scramble(frame_->path, index));
    }
    case Op::AssumeTrueKHR:
        fault(terms_.invert(decided_by(cells(args[0])[0])), true, "an ASSUME fails");
        return {};
    case Op::ExtInst:
        if (args[0] == module_.debug_set) return {};
        break;
    case Op::GlslModf:
    case Op::GlslFrexp: {
        const Op whole = inst.op == Op::GlslModf ? Op::GlslModfStruct : Op::GlslFrexpStruct;
        const Ref second = type(args[1]).element;
        store(value(args[1]), second, unmodelled(whole, second, args.first(1), Effect::Pure, "second "));
        return {unmodelled(whole, inst.type, args.first(1), Effect::Pure, "first ")};
    }
    case Op::ControlBarrier:
    case Op::MemoryBarrier:
        if (!reading_.resolves_barriers) break;
        if (inst.op == Op::ControlBarrier) resolve_barrier();
        return {};
    default: break;
    }
    const Effect effect = ir::effect_of(view, {inst.op, inst.type, args, inst.attrs});
    const unsigned flags = inst.attrs.flags & reading_.float_flags;
    if (effect != Effect::Writes || inst.op == Op::ExpectKHR) {
        // A decoration such as FPRoundingMode changes what it computes.
        if (std::optional<Cells> result =
                variant.empty() ? compute(inst.op, inst.type, args, flags) : std::nullopt)
            return marked({std::move(*result)});
    }
    if (spirv::info(inst.op).group == spirv::OpClass::Glsl) variant += std::to_string(flags) + ' ';
    return marked({unmodelled(inst.op, inst.type, args, effect, variant)});
}

}  // namespace whittle::prove

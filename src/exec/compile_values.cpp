// Cells and constants; lanewise and composite instructions.
#include "exec/compiler.hpp"
#include "ir/ops.hpp"
#include "support/error.hpp"

namespace whittle::exec {

Cell Compiler::fresh(TypeKind kind, unsigned width) {
    const Cell cell{code_.slots, kind, static_cast<std::uint8_t>(width)};
    code_.slots += cell.slots();
    if (code_.slots > 1U << 24) throw Unsupported("it has more than 16 million scalars");
    return cell;
}

Cells Compiler::fresh(Ref type) {
    Cells result = shapes_.cells(type);
    for (Cell& cell : result) cell = fresh(cell.kind, cell.width);
    return result;
}

Cell Compiler::constant(TypeKind kind, unsigned width, std::uint64_t bits) {
    bits &= lane_mask(width);
    const auto [entry, is_new] = constants_.try_emplace({bits, width}, code_.slots);
    if (is_new) code_.constants.emplace_back(fresh(kind, width), bits);
    return {entry->second, kind, static_cast<std::uint8_t>(width)};
}

Cell Compiler::undefined(Cell like) { return code_.undefined.emplace_back(fresh(like.kind, like.width)); }

Cell Compiler::apply(Op op, std::initializer_list<Cell> args) {
    const Cell like = op == Op::Select ? args.begin()[1] : *args.begin();
    const Cell out = ir::traits(op).is_comparison ? fresh(TypeKind::Bool, 1) : fresh(like.kind, like.width);
    emit(lanewise_step(op, out, {args.begin(), args.size()}));
    return out;
}

Cell Compiler::convert(Op op, Cell value, TypeKind kind, unsigned width) {
    const Cell out = fresh(kind, width);
    emit(lanewise_step(op, out, {&value, 1}));
    return out;
}

void Compiler::copy(const Cells& to, const Cells& from) {
    if (to.empty()) return;
    emit([to, from](Machine& machine) {
        for (std::size_t i = 0; i < to.size(); ++i) machine.copy(to[i], from[i]);
    });
}

Value& Compiler::value(Ref ref) {
    if (ref.is_local()) return frame_->values[ref.index()];
    const auto found = globals_.find(ref.bits());
    return found != globals_.end() ? found->second
                                   : globals_.emplace(ref.bits(), global_value(ref)).first->second;
}

Cells Compiler::cells(Ref ref) {
    const Value& known = value(ref);
    if (operand_blur_.units != 0 && !known.slot) return blur(known.cells, operand_blur_);
    return known.slot ? Cells{constant(TypeKind::Int, 64, *known.slot)} : known.cells;
}

void Compiler::unsupported(Op op) const {
    throw Unsupported({Severity::Error, std::string("the executor cannot run Op") + spirv::info(op).name,
                       code_.files[code_.sites[site_].file], code_.sites[site_].line});
}

/// The first cell of a part of a composite, and how many it has.
std::pair<Index, Index> Compiler::locate_part(Ref type, ir::RefSpan path) {
    Index first = 0;
    for (const Ref step : path) {
        first += shapes_.first_cell(type, module_.word(step));
        type = shapes_.element_type(type, module_.word(step));
    }
    return {first, static_cast<Index>(shapes_.cells(type).size())};
}

Cells Compiler::compile_lanewise(Op op, Ref type) {
    Cells result = fresh(type);
    std::vector<Cells> operands;
    for (const Ref operand : args_) operands.push_back(cells(operand));
    for (std::size_t i = 0; i < result.size(); ++i) {
        Cells lane;
        for (const Cells& operand : operands) lane.push_back(operand[operand.size() == 1 ? 0 : i]);
        emit(lanewise_step(op, result[i], lane));
    }
    return result;
}

Cells Compiler::compile_bitcast(Ref type) {
    const Cells from = arg(0);
    Cells result = shapes_.cells(type);
    for (std::size_t i = 0; i < result.size(); ++i) {
        const unsigned width = result[i].width;
        const std::size_t bit = i * width;
        Cell bits = from[bit / from[0].width];
        if (width < bits.width) {
            bits = convert(Op::UConvert,
                           apply(Op::ShiftRightLogical, {bits, word(static_cast<Index>(bit % bits.width))}),
                           TypeKind::Int, width);
        } else if (width > bits.width) {
            bits = constant(TypeKind::Int, width, 0);
            for (Index at = 0; at < width; at += from[0].width) {
                const Cell part =
                    convert(Op::UConvert, from[(bit + at) / from[0].width], TypeKind::Int, width);
                bits = apply(Op::BitwiseOr, {bits, apply(Op::ShiftLeftLogical, {part, word(at)})});
            }
        }
        result[i].slot = bits.slot;
    }
    return result;
}

std::optional<Cells> Compiler::compile_value(Op op, Ref type) {
    if (ir::traits(op).is_lanewise) return compile_lanewise(op, type);
    Cells result;
    switch (op) {
    case Op::ExpectKHR:
    case Op::CopyLogical: return arg(0);
    case Op::Bitcast: return compile_bitcast(type);
    case Op::ConvertPtrToU:
    case Op::ConvertUToPtr:
        return Cells{convert(Op::UConvert, arg(0)[0], TypeKind::Int, shapes_.cells(type)[0].width)};
    case Op::CompositeConstruct:
        if (shapes_.shared_matrix(type)) return Cells(shapes_.cells(type).size(), arg(0)[0]);
        for (const Ref part : args_) {
            const Cells more = cells(part);
            result.insert(result.end(), more.begin(), more.end());
        }
        return result;
    case Op::CompositeExtract: {
        const auto [first, count] = locate_part(view_->type_of(args_[0]), args_.subspan(1));
        const Cells& whole = value(args_[0]).cells;
        return Cells(whole.begin() + first, whole.begin() + first + count);
    }
    case Op::CompositeInsert: {
        const Cells part = arg(0);
        result = arg(1);
        std::copy(part.begin(), part.end(), result.begin() + locate_part(type, args_.subspan(2)).first);
        return result;
    }
    case Op::VectorShuffle: {
        Cells both = arg(0);
        for (const Cell cell : arg(1)) both.push_back(cell);
        for (Index i = 2; i < args_.size(); ++i)
            result.push_back(literal(i) < both.size() ? both[literal(i)] : undefined(both[0]));
        return result;
    }
    case Op::VectorExtractDynamic:
    case Op::VectorInsertDynamic: {
        const Cells lanes = arg(0);
        const Cell index = cells(args_.back())[0];
        const Cell inside = apply(Op::ULessThan, {index, constant(TypeKind::Int, index.width, lanes.size())});
        Cell picked = undefined(lanes[0]);
        for (std::size_t i = 0; i < lanes.size(); ++i) {
            const Cell is_it = apply(Op::IEqual, {index, constant(TypeKind::Int, index.width, i)});
            if (op == Op::VectorExtractDynamic) {
                picked = apply(Op::Select, {is_it, lanes[i], picked});
            } else {
                result.push_back(
                    apply(Op::Select, {inside, apply(Op::Select, {is_it, arg(1)[0], lanes[i]}), picked}));
            }
        }
        return op == Op::VectorExtractDynamic ? Cells{picked} : result;
    }
    case Op::Any:
    case Op::All:
        result = arg(0);
        for (std::size_t i = 1; i < result.size(); ++i)
            result[0] = apply(op == Op::Any ? Op::LogicalOr : Op::LogicalAnd, {result[0], result[i]});
        return Cells{result[0]};
    default: return std::nullopt;
    }
}

}  // namespace whittle::exec

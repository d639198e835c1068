// Constants, composites, and the instructions that are defined by a formula.
#include "amdgpu/lowering.hpp"
#include "ir/ops.hpp"
#include "support/error.hpp"

namespace whittle::amdgpu {
namespace {

void append(Scalars& to, const Scalars& more) { to.insert(to.end(), more.begin(), more.end()); }

/// What packUnorm4x8 and its like do to each field.
struct Packing {
    explicit Packing(std::string_view name)
        : bits(name.ends_with("x8") ? 8 : 16),
          is_half(name.find("Half") != std::string_view::npos),
          is_signed(name.find("Snorm") != std::string_view::npos),
          scale(number("float", static_cast<double>(lane_mask(is_signed ? bits - 1 : bits)))),
          least(number("float", is_signed ? -1 : 0)) {}

    unsigned bits;
    bool is_half;
    bool is_signed;
    Scalar scale;
    Scalar least;
};

}  // namespace

void Lowering::unsupported(const std::string& what) { throw Unsupported("cannot lower " + what); }

void Lowering::unsupported(Op op) { unsupported(std::string("Op") + spirv::info(op).name); }

std::string Lowering::type_of(exec::Cell cell) {
    if (cell.kind == TypeKind::Float && cell.width < 16) unsupported("8-bit floats");
    return cell.kind == TypeKind::Float ? float_type(cell.width) : int_type(cell.width);
}

std::string Lowering::lane_type(Ref type) { return type_of(shapes_.cells(type).at(0)); }

const Value& Lowering::value(Ref ref) {
    if (ref.is_local()) return frame_->values[ref.index()];
    if (const auto found = globals_.find(ref.bits()); found != globals_.end()) return found->second;
    const ir::Global global = module_.global(ref);
    if (global.inst.op != Op::Undef && !module_.is_constant(ref)) unsupported(global.inst.op);
    Value result;
    for (Index i = 0; global.inst.op == Op::ConstantComposite && i < global.inst.count; ++i)
        append(result.scalars, scalars(module_.arg(ref, i)));
    for (const exec::Cell cell :
         global.inst.op != Op::ConstantComposite ? shapes_.cells(global.inst.type) : exec::Cells{}) {
        // Any value will do for one that is undefined.
        result.scalars.push_back(constant(type_of(cell), global.inst.op == Op::Constant ? global.bits : 0));
    }
    return globals_[ref.bits()] = std::move(result);
}

Scalars Lowering::scalars(Ref ref) {
    if (value(ref).space != Space::None) unsupported("a pointer that is chosen at run time");
    return value(ref).scalars;
}

Scalars Lowering::arg(Index index) {
    Scalars result = scalars(args_[index]);
    const auto known = frame_->ranges.find({index_, index});
    for (std::size_t lane = 0; known != frame_->ranges.end() && lane < result.size(); ++lane) {
        result[lane].highest = std::min(result[lane].highest, known->second[lane]);
        if (result[lane].highest <= 0xFFFF) result[lane].fit = Fit::Exact;
    }
    return result;
}

/// The same bits, low ones first, as scalars of another type.
Scalars Lowering::reinterpret(const Scalars& from, const std::string& type) {
    const unsigned old = from[0].width();
    const unsigned width = Scalar{type}.width();
    Scalars result;
    for (std::size_t bit = 0; bit < from.size() * old; bit += width) {
        const Scalar& first = from[bit / old];
        if (width >= old) {
            const auto part = std::span(from).subspan(bit / old, width / old);
            result.push_back(code_.bitcast(code_.vector({part.begin(), part.end()}), type));
            continue;
        }
        const Scalar whole = code_.bitcast(first, int_type(old));
        Scalar piece = code_.resize(code_.binary("lshr", whole, constant(whole.type, bit % old)), width);
        if (old == 32 && width == 16) {
            piece.word = whole.text;
            piece.is_high_half = bit % old != 0;
        }
        result.push_back(code_.bitcast(piece, type));
    }
    return result;
}

Scalars Lowering::pack(Op op) {
    const Packing packing(spirv::info(op).name);
    Scalars fields;
    for (const Scalar& lane : arg(0)) {
        if (packing.is_half) {
            fields.push_back(code_.resize(lane, 16));
            continue;
        }
        const Scalar scaled = apply(
            Op::FMul, {apply(Op::GlslFClamp, {lane, packing.least, number("float", 1)}), packing.scale});
        fields.push_back(code_.resize(
            arithmetic_.apply(Op::ConvertFToS, {apply(Op::GlslRoundEven, {scaled})}, "i32"), packing.bits));
    }
    return reinterpret(fields, "i32");
}

Scalars Lowering::unpack(Op op) {
    const Packing packing(spirv::info(op).name);
    Scalars lanes = reinterpret(arg(0), packing.is_half ? "half" : int_type(packing.bits));
    for (Scalar& lane : lanes) {
        lane = code_.resize(lane, 32, packing.is_signed);
        if (packing.is_half) continue;
        lane = apply(Op::FDiv, {arithmetic_.apply(Op::ConvertSToF, {lane}, "float"), packing.scale});
        if (packing.is_signed) lane = apply(Op::GlslFMax, {lane, packing.least});
    }
    return lanes;
}

/// Modf and Frexp: all the fractions, then all the whole parts or exponents.
Scalars Lowering::split(Op op, Ref whole_type) {
    Scalars fractions;
    Scalars wholes;
    for (const Scalar& lane : arg(0)) {
        if (op == Op::GlslModf || op == Op::GlslModfStruct) {
            wholes.push_back(apply(Op::GlslTrunc, {lane}));
            const Scalar rest = apply(Op::FSub, {lane, wholes.back()});
            const Scalar finite = code_.select(apply(Op::IsInf, {lane}), number(lane.type, 0), rest);
            fractions.push_back(code_.call_like("copysign", {finite, lane}));
            continue;
        }
        const Scalar both =
            code_.call('{' + lane.type + ", i32}", "frexp" + mangled(lane.type) + ".i32", {lane});
        fractions.push_back(code_.value(lane.type, "extractvalue " + both.typed() + ", 0"));
        wholes.push_back(code_.resize(code_.value("i32", "extractvalue " + both.typed() + ", 1"),
                                      module_.type(whole_type).width, true));
    }
    append(fractions, wholes);
    return fractions;
}

/// All the low halves, then all the carries or high halves.
Scalars Lowering::wide_arithmetic(Op op) {
    const Scalars a = arg(0);
    const Scalars b = arg(1);
    const unsigned width = a[0].width();
    Scalars lows;
    Scalars highs;
    for (std::size_t i = 0; i < a.size(); ++i) {
        if (op == Op::IAddCarry || op == Op::ISubBorrow) {
            lows.push_back(apply(op == Op::IAddCarry ? Op::IAdd : Op::ISub, {a[i], b[i]}));
            highs.push_back(
                code_.resize(apply(Op::ULessThan, {op == Op::IAddCarry ? lows.back() : a[i], b[i]}), width));
            continue;
        }
        const bool is_signed = op == Op::SMulExtended;
        const auto widened = [&](const Scalar& half) {
            return code_.cast(is_signed ? "sext" : "zext", half, int_type(2 * width));
        };
        const Scalar product = apply(Op::IMul, {widened(a[i]), widened(b[i])});
        lows.push_back(code_.resize(product, width));
        highs.push_back(
            code_.resize(code_.binary("lshr", product, {product.type, std::to_string(width)}), width));
    }
    append(lows, highs);
    return lows;
}

std::optional<Scalars> Lowering::lower_composite(Op op, Ref type) {
    const auto first_cell = [&](Index whole, Index path) {
        std::ptrdiff_t first = 0;
        Ref part = frame_->view.type_of(args_[whole]);
        for (; path < args_.size(); part = module_.element_type(part, literal(path++)))
            first += shapes_.first_cell(part, literal(path));
        return first;
    };
    Scalars result;
    switch (op) {
    case Op::ExpectKHR:
    case Op::CopyLogical: return arg(0);
    case Op::GlslPackDouble2x32:
    case Op::GlslUnpackDouble2x32:
    case Op::Bitcast: return reinterpret(arg(0), lane_type(type));
    case Op::CompositeConstruct:
        for (const Ref part : args_) append(result, scalars(part));
        return result;
    case Op::CompositeExtract: {
        const auto first = value(args_[0]).scalars.begin() + first_cell(0, 1);
        return Scalars(first, first + std::ssize(shapes_.cells(type)));
    }
    case Op::CompositeInsert:
        result = arg(1);
        std::ranges::copy(arg(0), result.begin() + first_cell(1, 2));
        return result;
    case Op::VectorShuffle: {
        Scalars both = arg(0);
        append(both, arg(1));
        for (Index i = 2; i < args_.size(); ++i)
            result.push_back(both[literal(i) < both.size() ? literal(i) : 0]);
        return result;
    }
    case Op::VectorExtractDynamic:
    case Op::VectorInsertDynamic: {
        result = arg(0);
        const Scalar index = scalars(args_.back())[0];
        for (std::size_t i = 0; i < result.size(); ++i) {
            const Scalar is_it = apply(Op::IEqual, {index, constant(index.type, i)});
            Scalar& changed = result[op == Op::VectorInsertDynamic ? i : 0];
            changed =
                apply(Op::Select, {is_it, op == Op::VectorInsertDynamic ? arg(1)[0] : result[i], changed});
        }
        if (op == Op::VectorExtractDynamic) result.resize(1);
        return result;
    }
    case Op::Any:
    case Op::All:
        for (const Scalar& lane : arg(0))
            result = {result.empty()
                          ? lane
                          : apply(op == Op::Any ? Op::LogicalOr : Op::LogicalAnd, {result[0], lane})};
        return result;
    default: return std::nullopt;
    }
}

std::optional<Scalars> Lowering::lower_formula(Op op, Ref type) {
    const std::string_view name = spirv::info(op).name;
    if (ir::traits(op).is_lanewise) {
        std::vector<Scalars> operands;
        for (Index i = 0; i < args_.size(); ++i) operands.push_back(arg(i));
        Scalars result;
        for (const exec::Cell cell : shapes_.cells(type)) {
            Scalars lane;
            for (const Scalars& operand : operands)
                lane.push_back(operand[operand.size() == 1 ? 0 : result.size()]);
            result.push_back(op == Op::Select ? apply(op, lane) : arithmetic_.apply(op, lane, type_of(cell)));
        }
        return result;
    }
    if (name.starts_with("GlslPack")) return pack(op);
    if (name.starts_with("GlslUnpack")) return unpack(op);
    if (op == Op::GlslModfStruct || op == Op::GlslFrexpStruct)
        return split(op, module_.element_type(type, 1));
    if (op == Op::GlslModf || op == Op::GlslFrexp) {
        const Ref whole_type = frame_->view.type(args_[1]).element;
        Scalars parts = split(op, whole_type);
        store(value(args_[1]), whole_type, {parts.begin() + std::ssize(parts) / 2, parts.end()});
        parts.resize(parts.size() / 2);
        return parts;
    }
    if (op == Op::IAddCarry || op == Op::ISubBorrow || op == Op::UMulExtended || op == Op::SMulExtended)
        return wide_arithmetic(op);
    return arithmetic_.formulas().expand(
        op,
        [&](Index i) {
            return op == Op::GlslRefract && i == 2 ? Scalars{code_.resize(arg(2)[0], arg(0)[0].width())}
                                                   : arg(i);
        },
        [&](Index i) { return module_.type(frame_->view.type(args_[i]).element).count; });
}

}  // namespace whittle::amdgpu

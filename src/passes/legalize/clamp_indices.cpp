// Keeps every access within its variable or buffer, for a shader that is not trusted.
//
//   a[i];  b[i & 3];   =>   a[clamp(i, 0, a.length() - 1)];  b[i & 3];       where b has four elements
//
// The ranges that the optimizer knows hold only while a shader is defined. So here an undefined value becomes
// zero, and the result of an operation that may be undefined is taken to be anything.
#include "ir/write.hpp"
#include "passes/bits/word_rewriter.hpp"
#include "passes/legalize/legalize.hpp"
#include "spirv/edit.hpp"
#include "spirv/grammar.hpp"

#include <algorithm>
#include <set>

namespace whittle::passes {

using namespace ir;

namespace {

/// An instruction, and the position of one of its operands.
using Operands = std::set<std::pair<Index, Index>>;

/// Calls `visit(position, type)` for each index of an instruction, with the type that it picks from.
template <class Visit>
void for_each_index(const View& view, Index index, const Visit& visit) {
    const Module& module = view.module();
    const Op op = view.function()[index].op;
    const RefSpan args = view.function().args(index);
    if (op == Op::VectorExtractDynamic || op == Op::VectorInsertDynamic)
        visit(static_cast<Index>(args.size() - 1), view.type_of(args[0]));
    if (!view.is_access_chain(Ref::local(index))) return;
    Ref type = view.type(args[0]).element;
    for (Index i = 1; i < args.size(); ++i) {
        const Type outer = module.type(type);
        if (outer.kind != TypeKind::Struct) visit(i, type);
        type = outer.kind == TypeKind::Struct
                   ? module.element_type(type, module.scalar(args[i]).value_or(outer.count))
                   : outer.element;
    }
}

/// The length, as a word, of the array, matrix or vector that the index at `position` picks from.
Ref emit_length(Builder& out, const Inst& inst, RefSpan args, Index position, Ref type) {
    Module& module = out.module();
    const Ref word = module.int_type(false);
    if (module.type(type).count != 0) return module.constant(word, module.type(type).count);
    if (module.op(type) == Op::TypeArray) {
        const Ref length = module.arg(type, 1);
        return out.emit(out.type(length).width == 32 ? Op::Bitcast : Op::UConvert, word, {length});
    }
    if (module.op(type) != Op::TypeRuntimeArray)
        throw Unsupported(std::string("the length of an Op") + spirv::info(module.op(type)).name +
                          " is not known");
    // The block is what the chain has reached two indices earlier.
    Refs path(args.first(position));
    while (path.size() < 2 && out.is_access_chain(path[0])) path = out.args(path[0]);
    if (path.size() < 2) throw Unsupported("the length of an array of descriptors is not known");
    const auto member = static_cast<Index>(module.scalar(path[path.size() - 1]).value_or(0));
    Ref block = out.type(path[0]).element;
    for (std::size_t i = 2; i < path.size(); ++i) block = module.type(block).element;
    const Ref pointer = path.size() == 2
                            ? path[0]
                            : out.emit(Op::AccessChain, module.pointer_type(out.type(path[0]).storage, block),
                                       RefSpan(path).first(path.size() - 1), inst.attrs);
    return out.emit(Op::ArrayLength, word, {pointer, Ref::literal(member)});
}

/// Its copy is thrown away.
class Surveyor : public WordRewriter {
public:
    Surveyor(Builder& out, const Function& source, Context& context, Operands& safe)
        : WordRewriter(out, source, context), safe_(safe) {}

private:
    void rewrite(Index index) override {
        const Inst& inst = source_[index];
        if (inst.effect == Effect::Control) return copy(index);
        const Refs args = map_args(index);
        for_each_index(in_, index, [&](Index position, Ref type) {
            if (is_below(args[position], emit_length(out_, inst, args, position, type)))
                safe_.emplace(index, position);
        });
        if (module_.type(inst.type).lanes() == 0 || is_defined_here(inst, args)) return copy(index);
        define(index, out_.declare(Op::FunctionParameter, inst.type, {}, 0));
    }

    bool is_below(Ref index, Ref length) {
        if (const std::optional<std::uint64_t> fixed = module_.scalar(index);
            fixed && module_.is_constant(length))
            return *fixed < module_.scalar(length) && sign_extend(*fixed, out_.type(index).width) >= 0;
        return analysis::is_word(out_.type(index)) &&
               (facts_.holds({index, length, false, true}) ||
                (facts_.holds({word(0), index, true, false}) && facts_.holds({index, length, true, true})));
    }

    bool is_defined_here(const Inst& inst, RefSpan args) {
        if (inst.attrs.has(Attrs::kRelaxed) || inst.attrs.extra != 0) return false;
        const auto most = [&](Ref value) {
            return module_.splat_value(value).value_or(facts_.of(value).high);
        };
        const std::uint64_t width = module_.type(inst.type).width;
        switch (inst.op) {
        case Op::ShiftLeftLogical:
        case Op::ShiftRightLogical:
        case Op::ShiftRightArithmetic: return most(args[1]) < width;
        case Op::BitFieldUExtract:
        case Op::BitFieldSExtract: return most(args[1]) + most(args[2]) <= width;
        case Op::BitFieldInsert: return most(args[2]) + most(args[3]) <= width;
        case Op::UDiv:
        case Op::UMod: return inst.effect == Effect::Pure || facts_.of(args[1]).low != 0;
        case Op::SRem:
        case Op::SMod:
            return facts_.of(args[0]).high <= INT32_MAX && facts_.of(args[1]).low != 0 &&
                   most(args[1]) <= INT32_MAX;
        case Op::GlslUClamp:
        case Op::GlslSClamp: return facts_.holds({args[1], args[2], inst.op == Op::GlslSClamp, false});
        case Op::VectorShuffle:
            return std::ranges::none_of(args.subspan(2), [&](Ref lane) { return module_.word(lane) == ~0U; });
        default:
            return !traits(inst.op).has_gaps &&
                   (inst.effect != Effect::Partial || !traits(inst.op).is_lanewise);
        }
    }

    Operands& safe_;
};

class Clamper : public Rewriter {
public:
    Clamper(Builder& out, const Function& source, const Operands& safe)
        : Rewriter(out, source), safe_(safe) {}

private:
    void visit(Index index) override {
        const Inst& inst = source_[index];
        if (inst.effect == Effect::Control) return copy(index);
        Refs args = map_args(index);
        for_each_index(in_, index, [&](Index position, Ref type) {
            if (!safe_.contains({index, position}))
                args[position] = clamp(args[position], emit_length(out_, inst, args, position, type));
        });
        define(index, out_.emit(inst.op, inst.type, args, inst.attrs));
    }

    /// An index counts as signed, whatever its type.
    Ref clamp(Ref index, Ref length) {
        const Ref word = out_.type_of(length);
        Ref last = out_.emit(Op::ISub, word, {length, module_.constant(word, 1)});
        last = out_.emit(Op::GlslSMax, word, {last, module_.zero(word)});
        const Attrs attrs = out_.attrs(index);
        if (out_.type(index).width < 32) index = out_.emit(Op::SConvert, word, {index});
        const Ref type = out_.type_of(index);
        if (type != word)
            last = out_.emit(out_.type(index).width == 32 ? Op::Bitcast : Op::SConvert, type, {last});
        return out_.stand_in(out_.emit(Op::GlslSClamp, type, {index, module_.zero(type), last}), attrs);
    }

    const Operands& safe_;
};

void refuse_pointers(const spirv::Binary& binary) {
    using enum spirv::Capability;
    // Older grammars lack these two.
    constexpr std::uint32_t kRawAccessChains = 5414;
    constexpr std::uint32_t kUntypedPointers = 4473;
    for (const spirv::Instruction inst : binary) {
        if (inst.op != Op::Capability) return;
        const spirv::Capability capability{inst.word(1)};
        if (capability == VariablePointers || capability == VariablePointersStorageBuffer ||
            capability == PhysicalStorageBufferAddresses || capability == Addresses ||
            inst.word(1) == kRawAccessChains || inst.word(1) == kUntypedPointers)
            throw Unsupported("the bounds of its pointers are not known: it has the capability " +
                              spirv::enumerant_name(spirv::Kind::Capability, inst.word(1)));
    }
}

}  // namespace

spirv::Words clamp_indices(const spirv::Binary& binary) try {
    refuse_pointers(binary);
    const spirv::Words unassuming = spirv::remove_assumptions(binary);
    Runner runner({.tune_for = TuneFor::Any});
    Module module = read_for(runner, spirv::Binary(unassuming), {});
    Context context{runner, module};
    settle_module(context);
    for (Function& function : module.functions) {
        if (function.code.empty() || function.is_import) continue;
        // Ranges are those of values, not of variables. A loop's counter shows once its test is a plain one.
        for (const Pass pass :
             {Pass::promote_variables, Pass::simplify, Pass::nest_early_exits, Pass::remove_blocks})
            context.run(pass, function);
        for (Ref& operand : function.operands) {
            if (module.op(operand) == Op::Undef && module.type(module.global(operand).inst.type).is_plain)
                operand = module.zero(module.global(operand).inst.type);
        }
        Operands safe;
        if (is_shallow(function)) rewritten<Surveyor>(context, function, context, safe);
        rewrite<Clamper, false>(context, function, safe);
    }
    // No pass may follow, since it would take the shader to be defined.
    return write(module, EmptyArms::Kept);
} catch (const Unsupported& reason) {
    throw Unsupported(std::string("cannot clamp the indices: ") + reason.what());
}

}  // namespace whittle::passes

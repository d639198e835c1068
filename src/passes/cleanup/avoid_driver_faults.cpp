// Forms that are known to break a driver are spelled in another way.
#include "analysis/memory.hpp"
#include "analysis/uses.hpp"
#include "passes/rewrite.hpp"

#include <bitset>
#include <map>
#include <set>

namespace whittle::passes {

using namespace ir;

namespace {

enum Form : std::uint8_t {
    kNone,
    // These stay in a module whose input has them.
    kVectorAnd,
    kFloatNegation,
    kUnsignedIsZero,
    // These never do, since whether the driver fails on them depends on the code around.
    kVectorDivision,
    kLaneOfConstant,
    kTestBesideLoop,
    kShortRotation,
    kWidenedNegation,
    kWidenedTexel,
    kBitOffCoordinate,
    kFormCount,
};
using Forms = std::bitset<kFormCount>;

constexpr Index kLongestTest = 8;
constexpr Index kLongestCase = 64;
constexpr int kDeepestNegation = 5;

bool is_private(StorageClass storage) {
    return storage == StorageClass::Function || storage == StorageClass::Private;
}

/// What the forms of single instructions depend on.
struct Surroundings {
    explicit Surroundings(const View& view) {
        for (const Index index : view.function().all()) {
            const Ref value = Ref::local(index);
            if (traits(view.op(value)).reads_texels) {
                reads_integer_texels |= view.type(value).lane_kind == TypeKind::Int;
                add_coordinate(view, view.arg(value, 1));
            } else if (view.op(value) == Op::VectorShuffle) {
                const Index first = view.type(view.arg(value, 0)).count;
                lengthens_a_vector |=
                    first != view.type(view.arg(value, 1)).count || first < view.type(value).count;
            } else if (view.op(value) == Op::Store && view.arg(value, 1).is_global() &&
                       is_private(view.type(view.arg(value, 0)).storage)) {
                given_constants.insert(view.root(view.arg(value, 0)).bits());
            }
        }
    }

    void add_coordinate(const View& view, Ref value) {
        if (!value.is_local() || !coordinates.insert(value.bits()).second) return;
        if (view.op(value) != Op::CompositeConstruct && view.op(value) != Op::Bitcast) return;
        for (Index i = 0; i < view.arg_count(value); ++i) add_coordinate(view, view.arg(value, i));
    }

    std::set<std::uint32_t> coordinates;  // of texels, and their lanes
    bool reads_integer_texels = false;
    bool lengthens_a_vector = false;          // in a shuffle
    std::set<std::uint32_t> given_constants;  // variables
};

/// The type of the vector that an access chain leads to a lane of, if it does.
Ref vector_of_lane(const View& view, Ref pointer) {
    if (!view.is_access_chain(pointer) || view.arg_count(pointer) < 2) return {};
    Ref type = view.type(view.arg(pointer, 0)).element;
    for (Index i = 1; i + 1 < view.arg_count(pointer); ++i)
        type = view.module().element_type(type, view.module().scalar(view.arg(pointer, i)).value_or(0));
    return view.module().type(type).is_vector() ? type : Ref();
}

/// Whether it changes one fixed lane of a private variable that holds constants. The new value may turn out
/// to be one too, once the driver has specialized the shader.
bool changes_lane_of_constant(const View& view, const Surroundings& around, Index store) {
    const Ref pointer = view.function().args(store)[0];
    if (!is_private(view.type(pointer).storage)) return false;
    const Ref variable = view.root(pointer);
    return is_in_bounds(view, pointer) && vector_of_lane(view, pointer) &&
           analysis::is_plain_store(view, store) &&
           (around.given_constants.contains(variable.bits()) || view.arg_count(variable) > 1);
}

/// The arm of an If that only works out a boolean, while the other has a loop. Its jump is left out.
Range test_beside_loop(const View& view, Index branch) {
    const Function& function = view.function();
    if (!function.has(Op::Loop)) return {};
    for (const Index arm : {branch, function[branch].link}) {
        const Range test{arm + 1, function[arm].link - 1};
        if (test.empty() || test.size() > kLongestTest ||
            view.type(Ref::local(test.last - 1)).kind != TypeKind::Bool ||
            std::ranges::any_of(test, [&](Index index) { return function[index].effect != Effect::Pure; }))
            continue;
        if (std::ranges::any_of(function.region(arm == branch ? function[branch].link : branch),
                                [&](Index index) { return function[index].op == Op::Loop; }))
            return test;
    }
    return {};
}

/// Whether it joins two shifts of one vector of 16-bit integers, which leave no bit in common.
bool rotates_shorts(const View& view, Index index) {
    const Type type = view.type(Ref::local(index));
    if (!type.is_vector() || type.width != 16) return false;
    Ref left = view.function().args(index)[0];
    Ref right = view.function().args(index)[1];
    if (view.op(left) != Op::ShiftLeftLogical) std::swap(left, right);
    if (view.op(left) != Op::ShiftLeftLogical || view.op(right) != Op::ShiftRightLogical ||
        view.arg(left, 0) != view.arg(right, 0))
        return false;
    const auto amount = [&](Ref shift) { return view.module().splat_value(view.arg(shift, 1)).value_or(0); };
    return amount(left) + amount(right) == 16;
}

/// A driver finds negations in differences and in `~x + 1`.
bool may_be_negation(const View& view, Ref value, int depth) {
    const auto any_operand = [&](const auto& test) {
        for (Index i = 0; i < view.arg_count(value); ++i) {
            if (view.arg(value, i).is_local() && test(view.arg(value, i))) return true;
        }
        return false;
    };
    switch (view.op(value)) {
    case Op::SNegate: return true;
    case Op::ISub: return view.arg(value, 1).is_local();
    case Op::IAdd:
        return any_operand(
            [&](Ref term) { return view.op(term) == Op::Not || view.op(term) == Op::BitwiseXor; });
    case Op::Bitcast:
    case Op::CompositeConstruct:
    case Op::CompositeExtract:
    case Op::SConvert:
    case Op::UConvert:
    case Op::VectorShuffle:
        return depth > 0 && any_operand([&](Ref part) { return may_be_negation(view, part, depth - 1); });
    default: return false;
    }
}

/// Whether it extends, to 32 bits, a 16-bit integer that a driver may take for a negation.
bool widens_negation(const View& view, Index index) {
    const Ref value = view.function().args(index)[0];
    if (view.type(Ref::local(index)).width != 32 || view.type(value).width != 16) return false;
    return may_be_negation(view, value, kDeepestNegation);
}

/// Whether it takes 0 or 1 from a constant.
bool subtracts_bit(const View& view, Index index) {
    const Ref bit = view.function().args(index)[1];
    if (view.type(bit).is_vector() || !view.module().scalar(view.function().args(index)[0])) return false;
    const auto last_is = [&](std::uint64_t wanted) {
        return view.module().scalar(view.arg(bit, view.arg_count(bit) - 1)) == wanted;
    };
    switch (view.op(bit)) {
    case Op::BitwiseAnd:
    case Op::GlslUMin:
    case Op::BitFieldUExtract: return last_is(1);
    case Op::ShiftRightLogical: return last_is(view.type(bit).width - 1U);
    default: return false;
    }
}

bool widens_words(const View& view, Index index) {
    const Type from = view.type(view.function().args(index)[0]);
    return from.is_vector() && from.width == 32 && view.type(Ref::local(index)).width == 64;
}

Form form_of(const View& view, const Surroundings& around, Index index) {
    const Inst& inst = view.function()[index];
    const auto type = [&] { return view.module().type(inst.type); };
    switch (inst.op) {
    case Op::BitwiseAnd: return type().is_vector() ? kVectorAnd : kNone;
    case Op::BitwiseOr:
    case Op::BitwiseXor: return rotates_shorts(view, index) ? kShortRotation : kNone;
    case Op::SConvert:
        if (widens_negation(view, index)) return kWidenedNegation;
        [[fallthrough]];
    case Op::UConvert:
        return around.reads_integer_texels && widens_words(view, index) ? kWidenedTexel : kNone;
    case Op::ISub:
        return around.coordinates.contains(Ref::local(index).bits()) && subtracts_bit(view, index)
                   ? kBitOffCoordinate
                   : kNone;
    case Op::FNegate: return type().lane_kind == TypeKind::Float ? kFloatNegation : kNone;
    case Op::IEqual: {
        const Ref other = view.function().args(index)[1];
        return view.module().splat_value(other) == 0U && !view.type(other).is_signed ? kUnsignedIsZero
                                                                                     : kNone;
    }
    case Op::UDiv:
    case Op::SDiv:
    case Op::UMod:
    case Op::SMod:
    case Op::SRem: return type().is_vector() && around.lengthens_a_vector ? kVectorDivision : kNone;
    case Op::Store: return changes_lane_of_constant(view, around, index) ? kLaneOfConstant : kNone;
    case Op::If: return test_beside_loop(view, index).empty() ? kNone : kTestBesideLoop;
    default: return kNone;
    }
}

Forms forms_in(const spirv::Binary& binary) {
    // By id: TypeInt for an unsigned integer, TypeVector, and ConstantNull for an unsigned zero.
    std::vector<Op> kinds(binary.bound() + 1);
    const auto kind = [&](std::uint32_t id) -> Op& { return kinds[std::min(id, binary.bound())]; };
    Forms forms;
    for (const spirv::Instruction inst : binary) {
        const auto is_zero = [&](std::uint32_t id) { return kind(id) == Op::ConstantNull; };
        switch (inst.op) {
        case Op::TypeInt:
            if (inst.word(3) == 0) kind(inst.word(1)) = Op::TypeInt;
            break;
        case Op::TypeVector: kind(inst.word(1)) = Op::TypeVector; break;
        case Op::Constant:
            if (kind(inst.word(1)) == Op::TypeInt && inst.word(3) == 0 && inst.words.back() == 0)
                kind(inst.word(2)) = Op::ConstantNull;
            break;
        case Op::ConstantComposite:
            if (inst.words.size() > 3 && std::ranges::all_of(inst.words.subspan(3), is_zero))
                kind(inst.word(2)) = Op::ConstantNull;
            break;
        case Op::BitwiseAnd:
            if (kind(inst.word(1)) == Op::TypeVector) forms.set(kVectorAnd);
            break;
        case Op::FNegate: forms.set(kFloatNegation); break;
        case Op::IEqual:
            if (is_zero(inst.word(3)) || is_zero(inst.word(4))) forms.set(kUnsignedIsZero);
            break;
        default: break;
        }
    }
    return forms;
}

class Respeller : public Rewriter {
public:
    Respeller(Builder& out, const Function& source, const std::map<Index, Form>& found)
        : Rewriter(out, source), found_(found) {}

private:
    void visit(Index index) override {
        if (is_defined(index)) return;
        const auto form = found_.find(index);
        if (form == found_.end()) return copy(index);
        const Inst& inst = source_[index];
        const Refs args = map_args(index);
        switch (form->second) {
        case kVectorAnd:
        case kWidenedTexel:
        case kVectorDivision: return define(index, by_lanes(inst, args));
        case kFloatNegation: {
            const Ref factor = module_.constant(inst.type, encode_float(-1, module_.type(inst.type).width));
            return define(index, out_.emit(Op::FMul, inst.type, {args[0], factor}, inst.attrs));
        }
        case kUnsignedIsZero: {
            const Ref one = module_.constant(out_.type_of(args[1]), 1);
            return define(index, out_.emit(Op::ULessThan, inst.type, {args[0], one}, inst.attrs));
        }
        case kShortRotation: return define(index, out_.emit(Op::IAdd, inst.type, args, inst.attrs));
        case kWidenedNegation: {
            const Ref wide = out_.emit(Op::SConvert, inst.type, args, inst.attrs);
            return define(
                index, out_.emit(Op::BitFieldSExtract, inst.type,
                                 {wide, module_.index_constant(0), module_.index_constant(16)}, inst.attrs));
        }
        case kBitOffCoordinate: {
            const Ref is_set = out_.emit(Op::INotEqual, module_.bool_type(),
                                         {args[1], module_.constant(out_.type_of(args[1]), 0)});
            const std::uint64_t from = module_.scalar(args[0]).value_or(0);
            return define(index, out_.emit(Op::Select, inst.type,
                                           {is_set, module_.constant(inst.type, from - 1),
                                            module_.constant(inst.type, from)}));
        }
        case kLaneOfConstant: return store_whole_vector(args[0], args[1]);
        case kTestBesideLoop: copy_range(test_beside_loop(in_, index)); [[fallthrough]];
        default: return copy(index);
        }
    }

    Ref by_lanes(const Inst& inst, const Refs& args) {
        const Type type = module_.type(inst.type);
        Refs lanes;
        for (Index i = 0; i < type.count; ++i) {
            Refs operands;
            for (const Ref arg : args) operands.push_back(out_.extract(arg, i));
            lanes.push_back(out_.emit(inst.op, type.element, operands, inst.attrs));
        }
        return out_.emit(Op::CompositeConstruct, inst.type, lanes,
                         inst.attrs.only(Attrs::kRelaxed | Attrs::kNonUniform));
    }

    void store_whole_vector(Ref pointer, Ref value) {
        const Ref type = vector_of_lane(out_, pointer);
        const Refs chain = out_.args(pointer);
        const auto lane = static_cast<Index>(module_.scalar(chain[chain.size() - 1]).value_or(0));
        const Ref whole =
            chain.size() == 2
                ? chain[0]
                : out_.emit(Op::AccessChain, module_.pointer_type(out_.type(pointer).storage, type),
                            RefSpan(chain).first(chain.size() - 1));
        const Ref old = out_.emit(Op::Load, type, {whole});
        out_.emit(Op::Store, {},
                  {whole, out_.emit(Op::CompositeInsert, type, {value, old, Ref::literal(lane)})});
    }

    const std::map<Index, Form>& found_;
};

/// The cases that end by discarding, perhaps after falling through, and that another case falls into.
std::set<Index> find_fatal_cases(const Function& function) {
    std::set<Index> fatal;
    if (!function.has(Op::Switch) || (!function.has(Op::Kill) && !function.has(Op::TerminateInvocation)))
        return fatal;
    std::map<Index, Index> sizes;  // by case: up to the discard
    const std::vector<Index> last_uses = analysis::last_uses(function);
    std::map<Index, Index> ends;  // by case: that of its switch
    for (Index one = function.size(); one-- > 1;) {
        if (function[one].op != Op::Case) continue;
        const Index next = function[one].link;
        const Index end = ends[one] = function[next].op == Op::Case ? ends[next] : next;
        const Op last = function[next - 1].op;
        const bool falls =
            sizes.contains(next) && function.ends_in_jump(one, next) && sizes[next] <= kLongestCase;
        if (falls) fatal.insert(next);
        // With two copies, a value that is used after the switch would no longer dominate that use.
        if ((falls || last == Op::Kill || last == Op::TerminateInvocation) &&
            std::none_of(&last_uses[one], &last_uses[next], [&](Index use) { return use >= end; }))
            sizes[one] = next - one + (falls ? sizes[next] : 0);
    }
    return fatal;
}

/// Copies such a case to the end of the one before it.
class CaseCopier : public Rewriter {
public:
    CaseCopier(Builder& out, const Function& source, const std::set<Index>& fatal)
        : Rewriter(out, source), fatal_(fatal) {}

private:
    void visit(Index index) override {
        const Index next = source_[index].link;
        if (source_[index].op != Op::Jump || next != index + 1 || !fatal_.contains(next)) return copy(index);
        for (const Index phi : source_.phis(next)) define(phi, map(source_.args(phi)[source_.edge(index)]));
        copy_range(source_.region(next));
    }

    const std::set<Index>& fatal_;
};

}  // namespace

FormsOfInput FormsOfInput::settled(const spirv::Binary& input) {
    FormsOfInput forms(input);
    forms.forms_ = forms_in(input).to_ulong();
    return forms;
}

bool FormsOfInput::has(unsigned form) const {
    if (!forms_) forms_ = forms_in(input_).to_ulong();
    return Forms(*forms_)[form];
}

bool avoid_driver_faults(Context& context, const FormsOfInput& input) {
    Module& module = context.module;
    bool changed = false;
    for (Function& function : module.functions) {
        const std::set<Index> fatal = find_fatal_cases(function);
        changed |= !fatal.empty() && rewrite<CaseCopier, false>(context, function, fatal);
        const View view(module, function);
        const Surroundings around(view);
        std::map<Index, Form> found;
        for (const Index index : function.all()) {
            const Form form = form_of(view, around, index);
            if (form != kNone && !input.has(form)) found.emplace(index, form);
        }
        // With no peephole, which would undo it.
        changed |= !found.empty() && rewrite<Respeller, false>(context, function, found);
    }
    return changed;
}

}  // namespace whittle::passes

// A buffer of 8- or 16-bit integers that is only ever read and written in whole, aligned words becomes a
// buffer of words, or of vectors of them. Its bytes lie where they did.
//
//   uint8_t b[];  use(b[4 * i], …, b[4 * i + 3])   =>   uint w[];  use(w[i] & 0xFF, …)
//
// Robust access may drop all of a word that is partly out of range, so each must be known to lie within it.
#include "analysis/assumed.hpp"
#include "analysis/memory.hpp"
#include "passes/bits/word_rewriter.hpp"
#include "passes/memory/bounded_accesses.hpp"
#include "passes/memory/retype.hpp"

#include <map>
#include <tuple>
#include <utility>

namespace whittle::passes {

using namespace ir;
using analysis::Word;

namespace {

/// The accesses that make one wide one, by their place within it.
struct Group {
    using Access = std::pair<const Word, Index>;

    Ref buffer;
    Ref base;
    Word offset = 0;  // of the first, in elements
    std::map<Word, Index> accesses{};

    Index first() const { return std::ranges::min_element(accesses, {}, &Access::second)->second; }
    Index last() const { return std::ranges::max_element(accesses, {}, &Access::second)->second; }
};

struct Buffer {
    Word bits = 0;
    std::vector<Index> accesses;
    Word aligned = ~Word{0};  // the low bits that are 0 in every index, apart from its constant
    bool is_other = false;    // it is used in some other way
    Word lanes = 0;           // the words in a wide access
    Ref wide;
};

using Buffers = std::map<std::uint32_t, Buffer>;

/// The width of its elements, if it is a block of one array of packed narrow integers.
Word element_bits(Context& context, Ref variable) {
    const Module& module = context.module;
    const Type pointer = module.type(module.global(variable).inst.type);
    const Type block = module.type(pointer.element);
    if (module.op(variable) != Op::Variable || pointer.storage != StorageClass::StorageBuffer ||
        block.kind != TypeKind::Struct || block.count != 1)
        return 0;
    const Ref array = module.element_type(pointer.element, 0);
    const Type element = module.type(module.type(array).element);
    const bool is_packed =
        module.op(array) == Op::TypeRuntimeArray && element.kind == TypeKind::Int && element.width < 32 &&
        context.decorations().find(array, spirv::Decoration::ArrayStride) == element.width / 8U &&
        context.decorations().find(pointer.element, spirv::Decoration::Offset, 0) == 0U;
    return is_packed ? element.width : 0;
}

class Surveyor : public WordRewriter {
public:
    Surveyor(Builder& out, const Function& source, Context& context, Buffers& buffers)
        : WordRewriter(out, source, context),
          buffers_(buffers),
          is_assumed_(analysis::find_assumed_code(in_)) {}

private:
    void rewrite(Index index) override {
        const Inst& inst = source_[index];
        if (inst.op == Op::ArrayLength && is_assumed_[index]) return copy(index);
        for (const Ref arg : source_.args(index)) {
            const auto found = arg.is_literal() ? buffers_.end() : buffers_.find(in_.root(arg).bits());
            if (found == buffers_.end() || (in_.is_access_chain(Ref::local(index)) && inst.count == 3 &&
                                            inst.attrs.empty() && arg.is_global()))
                continue;
            Buffer& buffer = found->second;
            const bool is_plain = (inst.op == Op::Load && inst.effect == Effect::Reads && inst.count == 1) ||
                                  (analysis::is_plain_store(in_, index) && inst.count == 2);
            buffer.is_other |= !is_plain || !arg.is_local() || in_.arg_count(arg) != 3 ||
                               !analysis::is_word(in_.type(in_.arg(arg, 2)));
            if (buffer.is_other) continue;
            buffer.accesses.push_back(index);
            if (const Ref base = analysis::split_constant(in_, in_.arg(arg, 2)).first)
                buffer.aligned &= facts_.of(map(base)).zeros;
        }
        copy(index);
    }

    Buffers& buffers_;
    std::vector<bool> is_assumed_;
};

/// Empty unless every access is a part of a whole group of `size` elements.
std::vector<Group> find_groups(const View& view, Ref variable, const Buffer& buffer, Word size) {
    std::vector<Group> groups;
    std::map<std::tuple<Op, std::uint32_t, Word>, Group> open;
    for (const Index index : buffer.accesses) {
        const auto [base, offset] =
            analysis::split_constant(view, view.arg(view.function().args(index)[0], 2));
        const auto entry = open.try_emplace({view.function()[index].op, base.bits(), offset / size},
                                            Group{variable, base, offset / size * size})
                               .first;
        if (!entry->second.accesses.emplace(offset % size, index).second) return {};
        if (entry->second.accesses.size() < size) continue;
        std::vector<Index> accesses;
        for (const auto& [place, access] : entry->second.accesses) accesses.push_back(access);
        if (!can_merge(view, accesses)) return {};
        groups.push_back(std::move(entry->second));
        open.erase(entry);
    }
    return open.empty() && (buffer.aligned & (size - 1)) == size - 1 ? groups : std::vector<Group>{};
}

class Widener : public WordRewriter {
public:
    Widener(Builder& out, const Function& source, Context& context, const Buffers& buffers,
            const std::vector<Group>& groups)
        : WordRewriter(out, source, context), buffers_(buffers) {
        for (const Group& group : groups)
            groups_[source[group.first()].op == Op::Load ? group.first() : group.last()] = &group;
    }

private:
    void rewrite(Index index) override {
        const Inst& inst = source_[index];
        const Ref operand = inst.count != 0 ? source_.args(index)[0] : Ref();
        if (const auto found = groups_.find(index); found != groups_.end())
            access(*found->second, inst.op == Op::Store);
        if ((inst.op == Op::UConvert || inst.op == Op::SConvert) && parts_.contains(operand.bits()) &&
            analysis::is_word(module_.type(inst.type))) {
            const Ref part = parts_.at(operand.bits());
            const Ref spare = word(32 - in_.type(operand).width);
            return define(index,
                          cast(inst.op == Op::UConvert ? part
                                                       : emit(Op::ShiftRightArithmetic,
                                                              emit(Op::ShiftLeftLogical, part, spare), spare),
                               inst.type));
        }
        if (operand.is_literal() || inst.op == Op::ArrayLength ||
            !buffers_.contains(in_.root(operand).bits()))
            return copy(index);
        if (inst.op == Op::Load)
            define(index, out_.emit(module_.type(inst.type).is_signed ? Op::SConvert : Op::UConvert,
                                    inst.type, {parts_.at(Ref::local(index).bits())}));
    }

    /// A narrow value as a word, with zeros above it.
    Ref extended(Ref value) {
        if (const auto found = parts_.find(value.bits()); found != parts_.end()) return found->second;
        if (const std::optional<std::uint64_t> bits = module_.scalar(value))
            return word(static_cast<Word>(*bits));
        const Op op = analysis::plain_op(in_, value);
        const Type from = op == Op::Bitcast || op == Op::UConvert || op == Op::SConvert
                              ? in_.type(in_.arg(value, 0))
                              : Type{};
        if (op == Op::Bitcast && from.kind == TypeKind::Int) return extended(in_.arg(value, 0));
        if (analysis::is_word(from))
            return emit(Op::BitwiseAnd, map(in_.arg(value, 0)), word((1U << in_.type(value).width) - 1));
        return out_.emit(Op::UConvert, word_type_, {map(value)});
    }

    void access(const Group& group, bool stores) {
        const Buffer& buffer = buffers_.at(group.buffer.bits());
        const Word per_word = 32 / buffer.bits;
        const Ref type = module_.vector_type(word_type_, buffer.lanes);
        const Ref first =
            group.base ? emit(Op::IAdd, map(group.base), word(group.offset)) : word(group.offset);
        const Ref at =
            out_.emit(Op::UDiv, word_type_, {cast(first, word_type_), word(per_word * buffer.lanes)});
        const Ref member = module_.index_constant(0);
        const Ref pointer =
            out_.emit(Op::AccessChain, module_.pointer_type(StorageClass::StorageBuffer, type),
                      {buffer.wide, member, at});
        const Ref loaded = stores ? Ref() : out_.emit(Op::Load, type, {pointer});
        std::vector<Ref> words(buffer.lanes, word(0));
        for (const auto& [place, index] : group.accesses) {
            const Word shift = place % per_word * buffer.bits;
            Ref& whole = words[place / per_word];
            if (stores) {
                const Ref places = word(shift);
                whole = emit(Op::BitwiseOr, whole,
                             emit(Op::ShiftLeftLogical, extended(source_.args(index)[1]), places));
            } else {
                whole = buffer.lanes == 1 ? loaded : out_.extract(loaded, place / per_word);
                parts_[Ref::local(index).bits()] =
                    emit({whole, -static_cast<int>(shift), (1U << buffer.bits) - 1});
            }
        }
        if (stores)
            out_.emit(
                Op::Store, {},
                {pointer, buffer.lanes == 1 ? words[0] : out_.emit(Op::CompositeConstruct, type, words)});
        out_.explain("neighbouring narrow accesses become one");
    }

    const Buffers& buffers_;
    std::map<Index, const Group*> groups_;  // by where they happen
    std::map<std::uint32_t, Ref> parts_;    // by a narrow load: its value, as a word
};

}  // namespace

bool widen_buffers(Context& context, Function& function) {
    Module& module = context.module;
    const View view(module, function);
    Buffers buffers;
    for (const Index index : function.all()) {
        if (function[index].op != Op::AccessChain ||
            module.type(module.type(function[index].type).element).width >= 32 ||
            !function.args(index)[0].is_global())
            continue;
        if (const Word bits = element_bits(context, function.args(index)[0]))
            buffers[function.args(index)[0].bits()].bits = bits;
    }
    // All the uses of the variables must be in sight.
    if (buffers.empty() || module.debug_set || !is_only_function(module)) return false;
    for (const std::uint32_t variable : find_irreplaceable(view)) buffers.erase(variable);
    rewritten<Surveyor>(context, function, context, buffers);
    const std::vector<Bounded> bounded = find_bounded_accesses(context, function);
    const auto is_in_range = [&](const Group& group) {
        return module.assumes_in_bounds || bounded[group.accesses.rbegin()->second] == Bounded::ByRange;
    };

    std::vector<Group> groups;
    for (auto& [variable, buffer] : buffers) {
        for (Word lanes = 4; lanes != 0 && buffer.lanes == 0 && !buffer.is_other; lanes /= 2) {
            const std::vector<Group> own =
                find_groups(view, Ref::from_bits(variable), buffer, lanes * 32 / buffer.bits);
            if (own.empty() || !std::ranges::all_of(own, is_in_range)) continue;
            groups.insert(groups.end(), own.begin(), own.end());
            buffer.lanes = lanes;
        }
    }
    std::erase_if(buffers, [](const auto& each) { return each.second.lanes == 0; });
    for (auto& [bits, buffer] : buffers) {
        const Ref variable = Ref::from_bits(bits);
        const Ref array = declare_array(context, module.vector_type(module.int_type(false), buffer.lanes), 0,
                                        4 * buffer.lanes);
        buffer.wide =
            replace_buffer(context, variable, with_member(context, view.type(variable).element, 0, array));
    }
    if (buffers.empty()) return false;
    return rewrite<Widener>(context, function, context, buffers, groups);
}

}  // namespace whittle::passes

// Makes constants of what is loaded from some bytes of a uniform block, or of the push constants.
//
//   u.mode == 2      =>   2 == 2
//   u.weights[i]     =>   i < 4 ? table[i] : u.weights[i]
#include "passes/rewrite.hpp"

#include <map>

namespace whittle::passes {

using namespace ir;
using spirv::Decoration;

namespace {

/// Of a table, and of the parts of one loaded value.
constexpr std::uint64_t kMostEntries = 16384;

/// The bytes of one block, by offset.
using Bytes = std::map<std::uint64_t, std::byte>;
/// By variable.
using Blocks = std::map<Index, Bytes>;

/// Where a value lies in its block, if each index that is not a constant is 0.
struct Place {
    Ref type;
    std::uint64_t offset = 0;
    std::uint32_t matrix_stride = 0;
    bool is_row_major = false;
};

struct VaryingIndex {
    Ref value;
    std::uint64_t count = 0;
    std::uint64_t stride = 0;
    bool is_whole = false;  ///< `count` is the array's length
};

[[noreturn]] void refuse(const std::string& cause) {
    throw OptionError("a uniform cannot be fixed: " + cause);
}

struct Layout {
    const Module& module;
    const Decorations& decorations;

    std::uint64_t stride_of(const Place& place) const {
        const Type type = module.type(place.type);
        const Type lane = type.kind == TypeKind::Matrix ? module.type(type.element) : type;
        if (type.kind == TypeKind::Array)
            return decorations.find(place.type, Decoration::ArrayStride).value_or(0);
        return place.is_row_major == type.is_vector() ? place.matrix_stride : lane.width / 8U;
    }

    Place part_of(Place place, std::uint64_t index) const {
        const Type type = module.type(place.type);
        if (type.kind != TypeKind::Struct) {
            place.offset += index * stride_of(place);
            place.type = type.element;
            return place;
        }
        const auto member = static_cast<Index>(index);
        const auto find = [&](Decoration decoration) {
            return decorations.find(place.type, decoration, member);
        };
        return {module.element_type(place.type, index), place.offset + find(Decoration::Offset).value_or(0),
                find(Decoration::MatrixStride).value_or(0),
                find(Decoration::RowMajor) && find(Decoration::MatrixStride)};
    }

    /// Where a value's last byte ends.
    std::uint64_t end_of(const Place& place) const {
        const Type type = module.type(place.type);
        if (type.kind == TypeKind::Pointer) return place.offset + sizeof(std::uint64_t);
        if (type.lanes() != 0) return place.offset + (type.lanes() - 1) * stride_of(place) + type.width / 8U;
        if (type.count == 0) return UINT64_MAX;
        Place last = part_of(place, type.count - 1);
        for (Index i = 0; type.kind == TypeKind::Struct && i < type.count; ++i) {
            if (const Place member = part_of(place, i); member.offset > last.offset) last = member;
        }
        return end_of(last);
    }
};

class Fixer : public Rewriter {
public:
    Fixer(Builder& out, const Function& source, const Layout& layout, const Blocks& blocks)
        : Rewriter(out, source), layout_(layout), blocks_(blocks) {}

private:
    const Bytes* bytes_of(Ref pointer) const {
        const Ref root = in_.root(pointer);
        const auto found = root.is_global() ? blocks_.find(root.index()) : blocks_.end();
        return found != blocks_.end() ? &found->second : nullptr;
    }

    void visit(Index index) override {
        const Inst& inst = source_[index];
        copy(index);
        if (inst.effect == Effect::Pure && inst.op != Op::Load && inst.op != Op::Select) return;
        if (inst.op != Op::Load) {
            const bool escapes =
                !in_.is_access_chain(Ref::local(index)) &&
                std::ranges::any_of(source_.args(index), [&](Ref arg) { return bytes_of(arg); });
            if (escapes) refuse("its block is read by something other than a load");
            return;
        }
        const Ref pointer = source_.args(index)[0];
        bytes_ = bytes_of(pointer);
        if (bytes_ == nullptr) return;
        varying_.clear();
        parts_ = 0;
        if (const Ref value = fixed(locate(pointer), map(Ref::local(index)))) define(index, value);
    }

    Place locate(Ref pointer) {
        std::vector<Ref> indices;
        for (; pointer.is_local(); pointer = in_.arg(pointer, 0)) {
            for (Index i = in_.arg_count(pointer); i-- > 1;) indices.push_back(map(in_.arg(pointer, i)));
        }
        Place place{in_.type(pointer).element};
        for (auto index = indices.rbegin(); index != indices.rend(); ++index) {
            const std::optional<std::uint64_t> constant = module_.scalar(*index);
            if (!constant) {
                // Of an array whose length is not known, no element past the last fixed byte matters.
                const std::uint64_t stride = std::max<std::uint64_t>(layout_.stride_of(place), 1);
                const Index count = module_.type(place.type).count;
                varying_.push_back(
                    {*index, count != 0 ? count : bytes_->rbegin()->first / stride + 1, stride, count != 0});
            }
            place = layout_.part_of(place, constant.value_or(0));
        }
        return place;
    }

    /// What stands for `loaded`; none if nothing of it is fixed.
    Ref fixed(const Place& place, Ref loaded) {
        const Type type = module_.type(place.type);
        if (place.offset > bytes_->rbegin()->first) return {};
        if (type.lanes() != 0) return fixed_numbers(place, loaded);
        if (type.kind == TypeKind::Pointer) {
            const auto byte = bytes_->lower_bound(place.offset);
            if (byte->first < place.offset + sizeof(std::uint64_t)) refuse("it holds a device address");
            return {};
        }
        if (!type.is_aggregate() || type.count == 0) refuse("a value of unknown size is loaded whole");
        if ((parts_ += type.count) > kMostEntries) refuse("a value of over 16,384 parts is loaded whole");
        Refs parts;
        bool has_changed = false;
        for (Index i = 0; i < type.count; ++i) {
            const Ref old = out_.extract(loaded, i);
            const Ref part = fixed(layout_.part_of(place, i), old);
            has_changed |= static_cast<bool>(part);
            parts.push_back(part ? part : old);
        }
        if (has_changed && type.is_storage_only) refuse("8- or 16-bit members are loaded with their struct");
        return has_changed ? out_.emit(Op::CompositeConstruct, place.type, parts) : Ref();
    }

    std::optional<std::uint64_t> bits_at(std::uint64_t offset, unsigned size) const {
        std::uint64_t bits = 0;
        unsigned found = 0;
        for (auto byte = bytes_->lower_bound(offset); byte != bytes_->end() && byte->first < offset + size;
             ++byte) {
            bits |= std::to_integer<std::uint64_t>(byte->second) << 8 * (byte->first - offset);
            ++found;
        }
        if (found != 0 && found != size)
            refuse("only a part of the scalar at offset " + std::to_string(offset) + " is given");
        return found != 0 ? std::optional(bits) : std::nullopt;
    }

    /// A module that may only store narrow numbers has no constants of them.
    Ref working_type(Ref type_ref) {
        const Type type = module_.type(type_ref);
        if (!type.is_storage_only) return type_ref;
        if (type.lane_kind == TypeKind::Int)
            return module_.vector_type(module_.int_type(false), type.lanes());
        return module_.vector_type(module_.float_type(), type.lanes());
    }

    Ref convert(Ref value, Ref type) {
        if (out_.type_of(value) == type) return value;
        const Type to = module_.type(type);
        return out_.emit(to.lane_kind == TypeKind::Float ? Op::FConvert
                         : to.is_signed                  ? Op::SConvert
                                                         : Op::UConvert,
                         type, {value});
    }

    Ref gather(Ref type, RefSpan lanes) {
        return lanes.size() == 1 ? lanes[0] : module_.intern(Op::ConstantComposite, type, lanes);
    }

    Ref fixed_numbers(const Place& place, Ref loaded) {
        const Type type = module_.type(place.type);
        std::uint64_t end = layout_.end_of(place);
        for (const VaryingIndex& index : varying_) end += (index.count - 1) * index.stride;
        if (bytes_->lower_bound(place.offset)->first >= end) return {};
        const Ref working = working_type(place.type);
        const Ref mask_type = module_.vector_type(module_.bool_type(), type.lanes());
        std::uint64_t count = 1;
        for (const VaryingIndex& index : varying_) {
            if ((count *= index.count) > kMostEntries) refuse("an array of over 16,384 elements is indexed");
        }
        Refs values;
        Refs masks;
        std::uint64_t fixed_lanes = 0;
        for (std::uint64_t entry = 0; entry < count; ++entry) {
            std::uint64_t offset = place.offset;
            std::uint64_t rest = entry;
            for (auto index = varying_.rbegin(); index != varying_.rend(); rest /= index->count, ++index)
                offset += rest % index->count * index->stride;
            Refs lanes;
            Refs are_fixed;
            for (Index lane = 0; lane < type.lanes(); ++lane) {
                std::optional<std::uint64_t> bits =
                    bits_at(offset + lane * layout_.stride_of(place), type.width / 8U);
                if (bits && type.is_storage_only && type.lane_kind == TypeKind::Float)
                    bits = encode_float(decode_float(*bits, type.width), 32);
                lanes.push_back(module_.constant(module_.lane_type(working), bits.value_or(0)));
                are_fixed.push_back(module_.boolean(bits.has_value()));
                fixed_lanes += bits ? 1U : 0U;
            }
            values.push_back(gather(working, lanes));
            masks.push_back(gather(mask_type, are_fixed));
        }
        if (fixed_lanes == 0) return {};
        const Ref other = convert(loaded, working);
        if (varying_.empty())
            return convert(out_.emit(Op::Select, working, {masks[0], values[0], other}), place.type);

        const auto [entry, is_inside] = entry_of_indices();
        Ref value = look_up(values, entry);
        if (fixed_lanes != count * type.lanes())
            value = out_.emit(Op::Select, working, {look_up(masks, entry), value, other});
        return convert(emit_select(out_, is_inside, value, other, {}), place.type);
    }

    /// An index that leaves its array reads the block, as it did before.
    std::pair<Ref, Ref> entry_of_indices() {
        const Ref word = module_.int_type(false);
        Ref entry = module_.zero(word);
        Ref is_inside = module_.boolean(true);
        for (const VaryingIndex& index : varying_) {
            const Ref own_type = out_.type_of(index.value);
            if (module_.type(own_type).width != 32) refuse("an index into it does not have 32 bits");
            const Ref value = out_.emit(Op::Bitcast, word, {index.value});
            const Ref count = module_.constant(word, index.count);
            const Ref clamped =
                out_.emit(Op::GlslUMin, word, {value, module_.constant(word, index.count - 1)});
            entry = out_.emit(Op::IAdd, word, {out_.emit(Op::IMul, word, {entry, count}), clamped});
            if (module_.assumes_in_bounds && index.is_whole) continue;
            is_inside = out_.emit(Op::LogicalAnd, module_.bool_type(),
                                  {is_inside, out_.emit(Op::ULessThan, module_.bool_type(), {value, count})});
        }
        return {entry, is_inside};
    }

    Ref look_up(RefSpan entries, Ref entry) {
        const Ref element = out_.type_of(entries[0]);
        const Ref array = module_.array_type(element, static_cast<Index>(entries.size()));
        const Ref table = module_.constant_table(module_.intern(Op::ConstantComposite, array, entries));
        const Ref pointer =
            out_.emit(Op::AccessChain, module_.pointer_type(StorageClass::Private, element), {table, entry});
        return out_.emit(Op::Load, element, {pointer});
    }

    const Layout& layout_;
    const Blocks& blocks_;
    // Of the load at hand.
    const Bytes* bytes_ = nullptr;
    std::vector<VaryingIndex> varying_;
    std::uint64_t parts_ = 0;
};

std::string name_of(const FixedUniform& fixed) {
    return fixed.is_push_constant ? "push constants"
                                  : "uniform block at set " + std::to_string(fixed.set) + ", binding " +
                                        std::to_string(fixed.binding);
}

bool is_block_of(Context& context, Ref variable, const FixedUniform& fixed) {
    const Module& module = context.module;
    if (module.op(variable) != Op::Variable) return false;
    const Type pointer = module.type(module.global(variable).inst.type);
    if (fixed.is_push_constant) return pointer.storage == StorageClass::PushConstant;
    const Decorations& decorations = context.decorations();
    if (pointer.storage != StorageClass::Uniform || module.type(pointer.element).is_buffer_block ||
        decorations.find(variable, Decoration::DescriptorSet).value_or(0) != fixed.set ||
        decorations.find(variable, Decoration::Binding) != fixed.binding)
        return false;
    if (module.type(pointer.element).kind != TypeKind::Struct)
        refuse("the " + name_of(fixed) + " is an array of blocks");
    return true;
}

}  // namespace

void fix_uniforms(Context& context, std::span<const FixedUniform> fixed, std::vector<Diagnostic>& warnings) {
    Module& module = context.module;
    const Layout layout{module, context.decorations()};
    Blocks blocks;
    for (const FixedUniform& each : fixed) {
        bool is_found = false;
        for (Index variable = 0; variable < module.global_count(); ++variable) {
            if (!is_block_of(context, Ref::global(variable), each)) continue;
            is_found = true;
            const std::uint64_t end =
                layout.end_of({module.type(module.global(Ref::global(variable)).inst.type).element});
            if (each.offset >= end)
                warnings.push_back(
                    {Severity::Warning,
                     "offset " + std::to_string(each.offset) + " lies past the end of the " + name_of(each),
                     {}});
            for (std::size_t i = 0; i < each.bytes.size(); ++i)
                blocks[variable][each.offset + i] = each.bytes[i];
        }
        if (!is_found)
            warnings.push_back({Severity::Warning, "the module has no " + name_of(each) + " to fix", {}});
    }
    const auto is_fixed = [&](Ref operand) {
        return operand.is_global() && blocks.contains(operand.index());
    };
    for (Function& function : module.functions) {
        if (!function.code.empty() && std::ranges::any_of(function.operands, is_fixed))
            rewrite<Fixer>(context, function, layout, blocks);
    }
}

}  // namespace whittle::passes

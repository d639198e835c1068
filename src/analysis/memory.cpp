#include "analysis/memory.hpp"

#include "ir/ops.hpp"

#include <algorithm>

namespace whittle::analysis {

using namespace ir;

namespace {

/// A pointer as a base and the indices of one access chain.
struct Path {
    Ref base;
    RefSpan indices;
};

Path path_of(const View& view, Ref pointer) {
    if (!pointer.is_local() || !view.is_access_chain(pointer)) return {pointer, {}};
    const RefSpan args = view.function().args(pointer.index());
    return {args[0], args.subspan(1)};
}

/// An index as a value plus a constant.
std::pair<Ref, std::uint64_t> split_offset(const View& view, Ref index) {
    if (const std::optional<std::uint64_t> value = view.module().scalar(index)) return {{}, *value};
    if (view.op(index) != Op::IAdd) return {index, 0};
    const std::optional<std::uint64_t> offset = view.module().scalar(view.arg(index, 1));
    return offset ? std::pair(view.arg(index, 0), *offset) : std::pair(index, std::uint64_t{0});
}

bool differ(const View& view, Ref a, Ref b) {
    const auto [a_base, a_offset] = split_offset(view, a);
    const auto [b_base, b_offset] = split_offset(view, b);
    return a_base == b_base && a_offset != b_offset && view.type(a).width == view.type(b).width;
}

bool variables_may_alias(const View& view, Space space, Ref a, Ref b) {
    const auto is_restrict = [&](Ref root) {
        return root.is_global() && view.module().global(root).is_restrict;
    };
    const auto is_struct = [&](Ref root) {
        return view.module().type(view.type(root).element).kind == TypeKind::Struct;
    };
    switch (space) {
    case Space::Resource: return !is_restrict(a) || !is_restrict(b);
    case Space::Workgroup:
        return is_struct(a) && is_struct(b);  // blocks with an explicit layout overlay each other
    case Space::Other: return true;
    default: return false;
    }
}

bool is_image(const View& view, Ref place) { return view.type(place).kind == TypeKind::Handle; }

/// The variable that a place lies in or was loaded from, if that is known.
Ref origin_of(const View& view, Ref place) {
    while (is_image(view, place) && place.is_local()) {
        const Op op = view.op(place);
        if (op != Op::Load && op != Op::Image && op != Op::SampledImage && op != Op::CopyObject) break;
        place = view.arg(place, 0);
    }
    return view.root(place);
}

/// One at least is an image. A texel buffer is a view of a buffer. Another image shares its memory only with
/// images, unless the module says that it may overlay a buffer.
bool texels_may_alias(const View& view, Ref a, Ref b) {
    const Ref a_root = origin_of(view, a);
    const Ref b_root = origin_of(view, b);
    const auto is_picture = [&](Ref place) { return is_image(view, place) && !is_texel_buffer(view, place); };
    if (is_picture(a) != is_picture(b)) {
        const Ref picture = is_picture(a) ? a_root : b_root;
        return !picture.is_global() || view.module().global(picture).is_aliased;
    }
    return a_root == b_root || variables_may_alias(view, Space::Resource, a_root, b_root);
}

}  // namespace

Space space_of(const View& view, Ref place) {
    const Type type = view.type(place);
    if (type.kind == TypeKind::Handle) return Space::Resource;
    if (type.kind != TypeKind::Pointer) return Space::Other;
    switch (type.storage) {
    case StorageClass::Function: return Space::Function;
    case StorageClass::Private: return Space::Private;
    case StorageClass::Output: return Space::Output;
    case StorageClass::Workgroup: return Space::Workgroup;
    case StorageClass::Uniform:
    case StorageClass::StorageBuffer:
    case StorageClass::PhysicalStorageBuffer: return Space::Resource;
    default: return Space::Other;
    }
}

bool may_alias(const View& view, Ref a, Ref b) {
    const Space space = space_of(view, a);
    if (space != space_of(view, b)) return false;
    if (is_image(view, a) || is_image(view, b)) return texels_may_alias(view, a, b);
    const Path one = path_of(view, a);
    const Path other = path_of(view, b);
    if (one.base != other.base) {
        const Ref a_root = view.root(a);
        const Ref b_root = view.root(b);
        return a_root == b_root || view.op(a_root) != Op::Variable || view.op(b_root) != Op::Variable ||
               variables_may_alias(view, space, a_root, b_root);
    }
    // The first indices into an array of buffers pick descriptors, and two of those can be one buffer.
    std::size_t i = 0;
    const std::size_t shared = std::min(one.indices.size(), other.indices.size());
    if (space == Space::Resource) {
        Type type = view.module().type(view.type(one.base).element);
        for (; i < shared && type.kind == TypeKind::Array; type = view.module().type(type.element), ++i) {
            if (one.indices[i] != other.indices[i]) return true;
        }
    }
    for (; i < shared; ++i) {
        if (differ(view, one.indices[i], other.indices[i])) return false;
    }
    return true;
}

bool covers(const View& view, Ref outer, Ref inner) {
    const Path wide = path_of(view, outer);
    const Path narrow = path_of(view, inner);
    return wide.base == narrow.base && wide.indices.size() <= narrow.indices.size() &&
           std::equal(wide.indices.begin(), wide.indices.end(), narrow.indices.begin());
}

bool is_plain_store(const View& view, Index index) {
    const Function& function = view.function();
    return function[index].op == Op::Store && !is_ordered_access(view, Op::Store, function.args(index));
}

bool is_plain_write(const View& view, Index index) {
    return view.function()[index].op == Op::ImageWrite ? !view.module().has_ordered_memory
                                                       : is_plain_store(view, index);
}

bool may_change(const View& view, Index index, Ref place) {
    const Inst& inst = view.function()[index];
    if (inst.effect != Effect::Writes || traits(inst.op).is_terminator) return false;
    const RefSpan args = view.function().args(index);
    if (is_plain_write(view, index)) return may_alias(view, args[0], place);
    return can_reach(view, index, space_of(view, place)) || std::ranges::any_of(args, [&](Ref arg) {
               return view.type(arg).kind == TypeKind::Pointer && may_alias(view, arg, place);
           });
}

bool may_touch(const View& view, Index index, Ref place) {
    return view.function()[index].effect == Effect::Reads
               ? may_alias(view, view.function().args(index)[0], place)
               : may_change(view, index, place);
}

bool can_reach(const View& view, Index index, Space space) {
    if (view.function()[index].op == Op::AssumeTrueKHR) return false;
    if (space != Space::Private) return space != Space::Function;
    const RefSpan args = view.function().args(index);
    return std::any_of(args.begin(), args.end(),
                       [&](Ref arg) { return view.module().op(arg) == Op::Function; });
}

}  // namespace whittle::analysis

// Four fetches of one channel from a square of texels become one gather.
//
//   texelFetch(t, p, 0).g, and the same at p + (1, 0), (0, 1) and (1, 1)
//       =>   textureGather(t, (vec2(p) + 1.0) / vec2(textureSize(t, 0)), 1).wzxy
//
// That point is half a texel from where a gather would take other texels, so rounding cannot show. --gather
// promises that the fetches stay inside the image, and that the sampler, which a fetch ignores, has
// normalized coordinates and no comparison.
#include "analysis/memory.hpp"
#include "passes/interface/host_work.hpp"
#include "passes/rewrite.hpp"

#include <algorithm>
#include <tuple>
#include <utility>

namespace whittle::passes {

using namespace ir;

namespace {

constexpr Index kUnused = 4;
constexpr Index kMixed = 5;
constexpr Index kLongestStretch = 2048;

/// A lane of a value, plus a constant.
struct Axis {
    Ref base;
    Index lane = 0;
    std::uint32_t offset = 0;
};

Axis axis_of(const View& view, Ref value, Index lane) {
    Module& module = view.module();
    const auto constant = [&](Ref ref) {
        return module.scalar(view.type(ref).is_vector() && module.is_constant(ref) ? module.element(ref, lane)
                                                                                   : ref);
    };
    std::uint32_t offset = 0;
    for (int steps = 0; steps < 16; ++steps) {
        if (const auto whole = constant(value)) return {{}, 0, offset + static_cast<std::uint32_t>(*whole)};
        const Op op = value.is_local() ? view.op(value) : Op::Nop;
        Index next = 0;
        if ((op == Op::IAdd || op == Op::ISub) && constant(view.arg(value, 1))) {
            const auto term = static_cast<std::uint32_t>(constant(view.arg(value, 1)).value_or(0));
            offset += op == Op::IAdd ? term : 0 - term;
        } else if (op == Op::CompositeConstruct && view.arg_count(value) == view.type(value).lanes()) {
            next = std::exchange(lane, 0);
        } else if (op == Op::CompositeExtract && view.type(view.arg(value, 0)).is_vector()) {
            lane = module.word(view.arg(value, 1));
        } else if (op == Op::CompositeInsert && view.type(value).is_vector()) {
            next = module.word(view.arg(value, 2)) == lane ? 0 : 1;
            lane *= next;
        } else if (op == Op::VectorShuffle) {
            const Index first = view.type(view.arg(value, 0)).lanes();
            lane = module.word(view.arg(value, 2 + lane));
            next = lane < first ? 0 : 1;
            lane -= next * first;
        } else if (op != Op::Bitcast || view.type(view.arg(value, 0)).width != 32) {
            break;
        }
        value = view.arg(value, next);
    }
    return {value, lane, offset};
}

/// The fetches that could share a gather: by region, image, channel and the two bases.
using Family = std::tuple<Index, std::uint32_t, Index, std::uint32_t, Index, std::uint32_t, Index>;
/// A row and a column.
using Spot = std::pair<std::int64_t, std::int64_t>;

struct Member {
    Index leader = 0;  // the first fetch of the four
    Index channel = 0;
    Index across = 0;
    Index down = 0;
};

/// Whether it reads level 0 of a plain 2D image that comes with a sampler.
bool is_plain_fetch(const View& view, Ref fetch) {
    const Module& module = view.module();
    constexpr auto kLod = static_cast<std::uint32_t>(spirv::ImageOperands::Lod);
    constexpr auto kOffset = static_cast<std::uint32_t>(spirv::ImageOperands::ConstOffset);
    if (view.op(fetch) != Op::ImageFetch || view.arg_count(fetch) < 4 || view.attrs(fetch).pinned() ||
        view.effect(fetch) == Effect::Writes)
        return false;
    const Ref image = view.arg(fetch, 0);
    const std::uint32_t mask = module.word(view.arg(fetch, 2));
    if (view.op(image) != Op::Image || view.attrs(image).pinned() ||
        view.attrs(view.arg(image, 0)).pinned() || (mask & ~kOffset) != kLod ||
        module.scalar(view.arg(fetch, 3)) != 0U)
        return false;
    const auto property = [&](Index index) { return module.word(module.arg(view.type_of(image), index)); };
    const Type coordinates = view.type(view.arg(fetch, 1));
    return static_cast<spirv::Dim>(property(1)) == spirv::Dim::Dim2D && property(2) != 1 &&
           property(3) == 0 && property(4) == 0 && coordinates.lanes() == 2 && coordinates.width == 32 &&
           view.type(fetch).width == 32;
}

std::uint32_t own_offset(const View& view, Ref fetch, Index lane) {
    return view.arg_count(fetch) > 4 ? axis_of(view, view.arg(fetch, 4), lane).offset : 0;
}

std::vector<Index> find_channels(const View& view) {
    const Function& function = view.function();
    std::vector<Index> channels(function.size(), kUnused);
    for (const Index index : function.all()) {
        for (const Ref arg : function.args(index)) {
            if (!arg.is_local()) continue;
            const Index lane = function[index].op == Op::CompositeExtract
                                   ? view.module().word(view.arg(Ref::local(index), 1))
                                   : kMixed;
            Index& channel = channels[arg.index()];
            channel = channel == kUnused || channel == lane ? lane : kMixed;
        }
    }
    return channels;
}

/// Whether the last of the fetches would give the same at the place of the first.
bool can_fetch_together(const View& view, const std::vector<Index>& fetches) {
    const Range stretch{std::ranges::min(fetches), std::ranges::max(fetches)};
    const Ref image = view.function().args(stretch.first)[0];
    return view.function()[stretch.first].effect != Effect::Reads ||
           (stretch.size() < kLongestStretch && std::ranges::none_of(stretch, [&](Index index) {
                return analysis::may_change(view, index, image);
            }));
}

std::map<Index, Member> find_squares(const View& view) {
    const Function& function = view.function();
    const hoist::Nesting nesting(function);
    const std::vector<Index> channels = find_channels(view);
    std::map<Family, std::map<Spot, Index>> families;
    for (const Index index : function.all()) {
        const Ref fetch = Ref::local(index);
        if (channels[index] >= kUnused || !is_plain_fetch(view, fetch)) continue;
        if (view.arg_count(fetch) > 4 && !view.module().is_constant(view.arg(fetch, 4))) continue;
        const Axis x = axis_of(view, view.arg(fetch, 1), 0);
        const Axis y = axis_of(view, view.arg(fetch, 1), 1);
        families[{nesting.region[index], view.arg(fetch, 0).bits(), channels[index], x.base.bits(), x.lane,
                  y.base.bits(), y.lane}]
            .emplace(Spot{static_cast<std::int32_t>(y.offset + own_offset(view, fetch, 1)),
                          static_cast<std::int32_t>(x.offset + own_offset(view, fetch, 0))},
                     index);
    }
    std::map<Index, Member> members;
    for (const auto& [family, spots] : families) {
        for (const auto& [corner, first] : spots) {
            std::vector<Index> square;
            for (Index i = 0; i < 4; ++i) {
                const auto found = spots.find({corner.first + i / 2, corner.second + i % 2});
                if (found != spots.end() && !members.contains(found->second)) square.push_back(found->second);
            }
            if (square.size() != 4 || !can_fetch_together(view, square)) continue;
            for (Index i = 0; i < 4; ++i)
                members[square[i]] = {std::ranges::min(square), channels[first], i % 2, i / 2};
        }
    }
    return members;
}

class Gatherer : public Rewriter {
public:
    Gatherer(Builder& out, const Function& source, const std::map<Index, Member>& members, Ref real)
        : Rewriter(out, source), members_(members), real_(real), pair_(module_.vector_type(real, 2)) {}

private:
    void visit(Index index) override {
        const auto found = members_.find(index);
        if (found == members_.end()) return copy(index);
        const Member& member = found->second;
        if (member.leader == index) gathers_[index] = gather(index, member);
        const Ref texel =
            out_.extract(gathers_.at(member.leader), member.down == 1 ? member.across : 3 - member.across);
        define(index, out_.emit(Op::CompositeConstruct, source_[index].type, {texel, texel, texel, texel}));
    }

    Ref number(double value) { return module_.constant(real_, encode_float(value, 32)); }

    /// 1 / size, by one division.
    Ref texel_size(Ref image) {
        const Ref type = module_.vector_type(module_.int_type(true), 2);
        const Ref size =
            out_.emit(Op::ConvertSToF, pair_,
                      {out_.emit(Op::ImageQuerySizeLod, type, {image, module_.index_constant(0)})});
        const Ref width = out_.extract(size, 0);
        const Ref height = out_.extract(size, 1);
        const Ref scale =
            out_.emit(Op::FDiv, real_, {number(1), out_.emit(Op::FMul, real_, {width, height})});
        return out_.emit(Op::VectorTimesScalar, pair_,
                         {out_.emit(Op::CompositeConstruct, pair_, {height, width}), scale});
    }

    Ref gather(Index index, const Member& member) {
        const Ref fetch = Ref::local(index);
        const auto to_middle = [&](Index lane, Index place) {
            return number(static_cast<std::int32_t>(own_offset(in_, fetch, lane)) + 1.0 - place);
        };
        const Ref way = out_.emit(Op::CompositeConstruct, pair_,
                                  {to_middle(0, member.across), to_middle(1, member.down)});
        const Ref middle =
            out_.emit(Op::FAdd, pair_, {out_.emit(Op::ConvertSToF, pair_, {map(in_.arg(fetch, 1))}), way});
        const Ref uv = out_.emit(Op::FMul, pair_, {middle, texel_size(map(in_.arg(fetch, 0)))});
        return out_.emit(Op::ImageGather, source_[index].type,
                         {map(in_.arg(in_.arg(fetch, 0), 0)), uv, module_.index_constant(member.channel)},
                         source_[index].attrs);
    }

    const std::map<Index, Member>& members_;
    Ref real_;
    Ref pair_;
    std::map<Index, Ref> gathers_;  // by leader
};

void require_image_query(Module& module) {
    constexpr auto kWanted = static_cast<std::uint32_t>(spirv::Capability::ImageQuery);
    for (const Annotation& annotation : module.annotations) {
        if (annotation.op == Op::Capability && module.words[annotation.words.first] == kWanted) return;
    }
    const auto at = static_cast<Index>(module.words.size());
    module.words.push_back(kWanted);
    module.annotations.push_back({Op::Capability, {}, {at, at + 1}, {}});
}

}  // namespace

bool make_gathers(Context& context) {
    Module& module = context.module;
    bool changed = false;
    for (Function& function : module.functions) {
        const std::map<Index, Member> members = find_squares(View(module, function));
        if (members.empty()) continue;
        const Ref real = module.intern(Op::TypeFloat, {}, Refs{Ref::literal(32)});
        if (module.type(real).kind == TypeKind::None) module.describe_type(real);
        require_image_query(module);
        changed = rewrite<Gatherer>(context, function, members, real);
    }
    return changed;
}

}  // namespace whittle::passes

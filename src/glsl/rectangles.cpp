#include "glsl/rectangles.hpp"

#include "spirv/editor.hpp"
#include "spirv/operands.hpp"
#include "support/error.hpp"

#include <algorithm>

namespace whittle::glsl {
namespace {

using spirv::Capability;
using spirv::Id;
using spirv::Instruction;
using spirv::Op;
using spirv::Words;

constexpr std::uint32_t kBias = 1, kLod = 2, kGrad = 4;  // image operands
/// More than the error of a division and of the sampler's multiplication.
constexpr float kNudge = 0x1p-21F;

/// An instruction that samples at float coordinates.
struct Lookup {
    Op op;
    Op unprojected = op;
    bool has_extra = false;  ///< a depth reference, or a component to gather
    bool gathers = false;
};

constexpr Lookup kLookups[] = {
    {Op::ImageSampleImplicitLod},
    {Op::ImageSampleExplicitLod},
    {Op::ImageSparseSampleImplicitLod},
    {Op::ImageSparseSampleExplicitLod},
    {Op::ImageSampleProjImplicitLod, Op::ImageSampleImplicitLod},
    {Op::ImageSampleProjExplicitLod, Op::ImageSampleExplicitLod},
    {Op::ImageSampleDrefImplicitLod, Op::ImageSampleDrefImplicitLod, true},
    {Op::ImageSampleDrefExplicitLod, Op::ImageSampleDrefExplicitLod, true},
    {Op::ImageSparseSampleDrefImplicitLod, Op::ImageSparseSampleDrefImplicitLod, true},
    {Op::ImageSparseSampleDrefExplicitLod, Op::ImageSparseSampleDrefExplicitLod, true},
    {Op::ImageSampleProjDrefImplicitLod, Op::ImageSampleDrefImplicitLod, true},
    {Op::ImageSampleProjDrefExplicitLod, Op::ImageSampleDrefExplicitLod, true},
    {Op::ImageGather, Op::ImageGather, true, true},
    {Op::ImageDrefGather, Op::ImageDrefGather, true, true},
    {Op::ImageSparseGather, Op::ImageSparseGather, true, true},
    {Op::ImageSparseDrefGather, Op::ImageSparseDrefGather, true, true},
};

bool is_rectangle_capability(const Instruction& inst) {
    return inst.op == Op::Capability && (Capability{inst.word(1)} == Capability::SampledRect ||
                                         Capability{inst.word(1)} == Capability::ImageRect);
}

bool is_rectangle_type(const Instruction& inst) {
    return inst.op == Op::TypeImage && spirv::Dim{inst.word(3)} == spirv::Dim::Rect;
}

class Lowering {
public:
    explicit Lowering(const spirv::Binary& binary) : editor_(binary) {}

    Words run() {
        for (const Instruction inst : editor_.binary()) {
            if (is_rectangle_capability(inst)) editor_.replace(inst);
            if (is_rectangle_type(inst)) {
                editor_.replace_word(inst, 3, spirv::Dim::Dim2D);
                if (inst.word(7) == 1) images_[inst.word(1)] = inst.word(1);
            }
            if (inst.op == Op::TypeSampledImage && images_.contains(inst.word(2)))
                images_[inst.word(1)] = inst.word(2);
            if (spirv::info(inst.op).has_type) {
                types_[inst.word(2)] = inst.word(1);
                if (spirv::info(inst.op).group == spirv::OpClass::Image &&
                    images_.contains(types_[inst.word(3)]))
                    lower(inst);
            }
        }
        return editor_.write();
    }

private:
    void lower(const Instruction& inst) {
        Words operands(inst.words.begin() + 1, inst.words.end());
        if (inst.op == Op::ImageQuerySize) {
            emit(editor_.replace(inst), Op::ImageQuerySizeLod, inst.word(1), inst.word(2), inst.word(3),
                 editor_.constant(0));
        } else if (inst.op == Op::ImageFetch || inst.op == Op::ImageSparseFetch) {
            operands.resize(std::max<std::size_t>(operands.size(), 5));
            if ((operands[4] & kLod) == 0) operands.insert(operands.begin() + 5, editor_.constant(0));
            operands[4] |= kLod;
            emit(editor_.replace(inst), inst.op, operands);
        } else if (const Lookup* lookup = std::ranges::find(kLookups, inst.op, &Lookup::op);
                   lookup != std::end(kLookups)) {
            Words& code = editor_.replace(inst);
            normalize(*lookup, operands, code);
            emit(code, lookup->unprojected, operands);
        }
    }

    Id pair_of(Id type) { return editor_.type(Op::TypeVector, type, 2); }
    Id vec2() { return pair_of(editor_.float_type()); }

    Id size_of(Id sampler, Words& code) {
        editor_.require(Capability::ImageQuery);
        const Id image = editor_.make(code, Op::Image, images_.at(types_[sampler]), sampler);
        if (editor_.declared().has({sampler}, spirv::Decoration::NonUniform))
            editor_.decorate(image, spirv::Decoration::NonUniform);
        const Id size = editor_.make(code, Op::ImageQuerySizeLod, pair_of(editor_.int_type()), image,
                                     editor_.constant(0));
        return editor_.make(code, Op::ConvertSToF, vec2(), size);
    }

    /// A coordinate on the border between two texels belongs to the later one, and must not be rounded into
    /// the earlier. A gather's borders are at the texels' centres, and it has no weights that a nudge could
    /// change.
    Id nudged(Id texels, bool gathers, Words& code) {
        const Id distance = editor_.make(code, Op::GlslFAbs, vec2(), texels);
        const Id step =
            editor_.make(code, Op::VectorTimesScalar, vec2(), distance, editor_.float_constant(kNudge));
        const Id further = editor_.make(code, Op::FAdd, vec2(), texels, step);
        if (gathers) return further;
        const Id whole = editor_.make(code, Op::GlslFloor, vec2(), texels);
        const Id on_border =
            editor_.make(code, Op::FOrdEqual, pair_of(editor_.type(Op::TypeBool)), texels, whole);
        return editor_.make(code, Op::Select, vec2(), on_border, further, texels);
    }

    /// The operands are a type, a result, a sampler, a coordinate, perhaps one more, and the image operands.
    void normalize(const Lookup& lookup, Words& operands, Words& code) {
        const Id number = editor_.float_type();
        const Id given = operands[3];
        if (editor_.definition(types_[given]).word(2) != number)
            throw Error(
                "--opengl cannot sample a rectangle texture at 16-bit coordinates: convert them to float");
        Id texels = editor_.make(code, Op::VectorShuffle, vec2(), given, given, 0, 1);
        if (lookup.op != lookup.unprojected) {
            const Id divisors = editor_.make(code, Op::VectorShuffle, vec2(), given, given, 2, 2);
            texels = editor_.make(code, Op::FDiv, vec2(), texels, divisors);
            if (lookup.has_extra) {
                const Id divisor = editor_.make(code, Op::CompositeExtract, number, given, 2);
                operands[4] = editor_.make(code, Op::FDiv, number, operands[4], divisor);
            }
        }
        const Id size = size_of(operands[2], code);
        operands[3] = editor_.make(code, Op::FDiv, vec2(), nudged(texels, lookup.gathers, code), size);
        const std::size_t mask = lookup.has_extra ? 5 : 4;
        if (mask >= operands.size() || (operands[mask] & kGrad) == 0) return;
        const std::size_t first = mask + 1 + (operands[mask] & kBias);
        for (const std::size_t at : {first, first + 1})
            operands[at] = editor_.make(code, Op::FDiv, vec2(), operands[at], size);
    }

    spirv::Editor editor_;
    std::map<Id, Id> images_;  ///< by the type of a rectangle that is sampled, with its sampler or without
    std::map<Id, Id> types_;   ///< of values
};

/// A module may declare each of these types only once, and a rectangle's may now be a 2D texture's.
Words without_repeated_types(spirv::WordSpan module) {
    std::map<Words, Id> first;
    std::map<Id, Id> merged;
    std::vector<std::uint8_t> is_id;
    return spirv::Editor(module).write([&](const Instruction& inst, Words& out) {
        Words words(inst.words.begin(), inst.words.end());
        if (inst.op != Op::Unknown) {
            spirv::mark_id_operands(inst, is_id);
            if (spirv::info(inst.op).has_type) is_id[1] = 1;
            for (std::size_t i = 1; i < words.size(); ++i) {
                if (is_id[i] != 0 && merged.contains(words[i])) words[i] = merged[words[i]];
            }
        }
        if (inst.op == Op::TypeImage || inst.op == Op::TypeSampledImage || inst.op == Op::TypeFunction) {
            Words key = words;
            key[1] = 0;
            if (const auto [found, is_new] = first.emplace(key, inst.word(1)); !is_new) {
                merged[inst.word(1)] = found->second;
                return false;
            }
        }
        out.insert(out.end(), words.begin(), words.end());
        return false;
    });
}

}  // namespace

Words lower_rectangles(Words words) {
    const spirv::Binary binary(words);
    for (const Instruction inst : head_of(binary)) {
        if (is_rectangle_type(inst)) return without_repeated_types(Lowering(binary).run());
    }
    return words;
}

}  // namespace whittle::glsl

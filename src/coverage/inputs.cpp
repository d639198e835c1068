// Loads of interpolated inputs become interpolations at a sample.
//
//   color                          =>   interpolateAtSample(color, sample)
//   interpolateAtCentroid(color)   =>   interpolateAtSample(color, covered)
//
// A centroid must lie in the primitive. A draw for one sample writes it only where it does, so there
// `covered` is `sample`. In a draw for several, it is the first of them that is covered.
#include "coverage/replay.hpp"

#include <algorithm>

namespace whittle::coverage {
namespace {

/// No device has room for a larger input.
constexpr std::uint64_t kMostParts = 4096;

class Interpolator {
public:
    Interpolator(Editor& editor, Id sample, Id covered)
        : editor_(editor), sample_(sample), covered_(covered) {}

    void add(Id variable) {
        if (!is_constant({variable})) pointees_[variable] = editor_.pointee(variable);
        if (is_centroid({variable})) centroids_.insert(variable);
    }

    void visit(const Instruction& inst) {
        const Op op = editor_.declared().operation(inst);
        parts_ = 0;
        at_ = inst;
        if (derives_pointer(inst) && pointees_.contains(inst.word(3))) {
            follow(inst);
        } else if (op == Op::Load && pointees_.contains(inst.word(3))) {
            read(editor_.replace(inst), inst.word(2), inst.word(3), inst.word(1),
                 centroids_.contains(inst.word(3)));
        } else if (op == Op::GlslInterpolateAtCentroid && pointees_.contains(inst.word(5))) {
            read(editor_.replace(inst), inst.word(2), inst.word(5), inst.word(1), true);
        } else if (op == Op::CopyMemory && pointees_.contains(inst.word(2))) {
            Words& out = editor_.replace(inst);
            const Id value = editor_.fresh();
            read(out, value, inst.word(2), pointees_[inst.word(2)], centroids_.contains(inst.word(2)));
            emit(out, Op::Store, inst.word(1), value);
        }
    }

private:
    /// Whether it is the same for all samples, or is not ours to interpolate.
    bool is_constant(spirv::Subject subject) const {
        return std::ranges::any_of(editor_.declared().decorations(subject), [](const spirv::Decorated& one) {
            using enum Decoration;
            return one.kind() == Flat || one.kind() == BuiltIn || one.kind() == PerVertexKHR ||
                   one.kind() == PerPrimitiveNV || one.kind() == ExplicitInterpAMD;
        });
    }

    bool is_centroid(spirv::Subject subject) const {
        return editor_.declared().has(subject, Decoration::Centroid);
    }

    [[noreturn]] void refuse_here(const std::string& reason) const {
        refuse_at(editor_.binary(), at_, reason);
    }

    void follow(const Instruction& chain) {
        if (centroids_.contains(chain.word(3))) centroids_.insert(chain.word(2));
        Id type = pointees_[chain.word(3)];
        for (const Id index : chain.words.subspan(4)) {
            const Instruction& held = editor_.definition(type);
            const auto member = static_cast<std::uint32_t>(editor_.declared().value(index).value_or(0));
            if (held.op == Op::TypeStruct && is_constant({type, member})) return;
            if (held.op == Op::TypeStruct && is_centroid({type, member})) centroids_.insert(chain.word(2));
            type = held.word(held.op == Op::TypeStruct ? 2 + std::size_t{member} : 2);
        }
        pointees_[chain.word(2)] = type;
    }

    std::uint64_t count_of(const Instruction& type) const {
        if (type.op == Op::TypeStruct) return type.words.size() - 2;
        if (type.op == Op::TypeMatrix) return type.word(3);
        if (editor_.definition(type.word(3)).op != Op::Constant)
            refuse_here("an input that is read whole has a length that can be specialized");
        return editor_.declared().value(type.word(3)).value_or(0);
    }

    void read(Words& out, Id result, Id pointer, Id of, bool at_centroid) {
        const Instruction& type = editor_.definition(of);
        if (type.op != Op::TypeStruct && type.op != Op::TypeArray && type.op != Op::TypeMatrix) {
            const Instruction& lane = type.op == Op::TypeVector ? editor_.definition(type.word(2)) : type;
            if (lane.op != Op::TypeFloat) return emit(out, Op::Load, of, result, pointer);
            if (lane.word(2) != 32) refuse_here("Vulkan interpolates only 32-bit inputs at a chosen sample");
            editor_.require(spirv::Capability::InterpolationFunction);
            const Id sample = at_centroid && covered_ != 0
                                  ? editor_.make(out, Op::Load, editor_.int_type(), covered_)
                                  : sample_;
            return emit(out, Op::ExtInst, of, result, editor_.glsl(),
                        spirv::info(Op::GlslInterpolateAtSample).opcode, pointer, sample);
        }
        Words parts{of, result};
        for (std::uint32_t i = 0; i < count_of(type); ++i) {
            if (++parts_ > kMostParts) refuse_here("an input is too large");
            const Id part = type.word(type.op == Op::TypeStruct ? 2 + i : 2);
            const Id number = editor_.constant(i);
            const Id place =
                editor_.make(out, Op::AccessChain, editor_.type(Op::TypePointer, StorageClass::Input, part),
                             pointer, number);
            parts.push_back(editor_.fresh());
            if (type.op == Op::TypeStruct && is_constant({of, i})) {
                emit(out, Op::Load, part, parts.back(), place);
            } else {
                read(out, parts.back(), place, part,
                     at_centroid || (type.op == Op::TypeStruct && is_centroid({of, i})));
            }
        }
        emit(out, Op::CompositeConstruct, parts);
    }

    Editor& editor_;
    Id sample_;
    Id covered_;
    Instruction at_;
    std::map<Id, Id> pointees_;  ///< of the pointers to what is interpolated
    std::set<Id> centroids_;     ///< among those pointers
    std::uint64_t parts_ = 0;
};

}  // namespace

Id find_built_in(const Editor& editor, const Instruction& entry_point, BuiltIn which, StorageClass storage) {
    for (const Id id : editor.declared().listed(entry_point, storage)) {
        if (editor.declared().is({id}, which)) return id;
        const Instruction& held = editor.definition(editor.pointee(id));
        for (std::uint32_t i = 0; held.op == Op::TypeStruct && i + 2 < held.words.size(); ++i) {
            if (editor.declared().is({held.word(1), i}, which))
                refuse(enumerant_name(spirv::Kind::BuiltIn, static_cast<Id>(which)) +
                       " is a member of a struct");
        }
    }
    return 0;
}

bool asks_for_samples(const Editor& editor, const Instruction& entry_point) {
    bool asks = find_built_in(editor, entry_point, BuiltIn::SampleId) != 0 ||
                find_built_in(editor, entry_point, BuiltIn::SamplePosition) != 0;
    for (const Id id : editor.declared().listed(entry_point, StorageClass::Input)) {
        for (const spirv::Subject subject : editor.declared().subjects(id))
            asks |= editor.declared().has(subject, Decoration::Sample);
    }
    return asks;
}

void interpolate_at(Editor& editor, const Instruction& entry_point, Id sample, Id covered) {
    Interpolator interpolator(editor, sample, covered);
    for (const Id id : editor.declared().listed(entry_point, StorageClass::Input)) {
        interpolator.add(id);
        for (const spirv::Subject subject : editor.declared().subjects(id)) {
            for (const spirv::Decorated& decorated : editor.declared().decorations(subject)) {
                if (decorated.kind() == Decoration::Sample) editor.replace(decorated.inst);
            }
        }
    }
    for (const Instruction inst : editor.binary()) interpolator.visit(inst);
}

}  // namespace whittle::coverage

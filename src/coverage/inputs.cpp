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
    Interpolator(Patch& patch, Id sample, Id covered) : patch_(patch), sample_(sample), covered_(covered) {}

    void add(Id variable) {
        if (!is_constant({variable})) pointees_[variable] = patch_.pointee(variable);
        if (is_centroid({variable})) centroids_.insert(variable);
    }

    void visit(const Instruction& inst) {
        const Op op = patch_.operation(inst);
        parts_ = 0;
        at_ = inst;
        if (derives_pointer(inst) && pointees_.contains(inst.word(3))) {
            follow(inst);
        } else if (op == Op::Load && pointees_.contains(inst.word(3))) {
            read(patch_.replace(inst), inst.word(2), inst.word(3), inst.word(1),
                 centroids_.contains(inst.word(3)));
        } else if (op == Op::GlslInterpolateAtCentroid && pointees_.contains(inst.word(5))) {
            read(patch_.replace(inst), inst.word(2), inst.word(5), inst.word(1), true);
        } else if (op == Op::CopyMemory && pointees_.contains(inst.word(2))) {
            Words& out = patch_.replace(inst);
            const Id value = patch_.fresh();
            read(out, value, inst.word(2), pointees_[inst.word(2)], centroids_.contains(inst.word(2)));
            spirv::emit(out, Op::Store, inst.word(1), value);
        }
    }

private:
    /// Whether it is the same for all samples, or is not ours to interpolate.
    bool is_constant(spirv::Subject subject) const {
        return std::ranges::any_of(patch_.declared().decorations(subject), [](const spirv::Decorated& one) {
            using enum Decoration;
            return one.kind() == Flat || one.kind() == BuiltIn || one.kind() == PerVertexKHR ||
                   one.kind() == PerPrimitiveNV || one.kind() == ExplicitInterpAMD;
        });
    }

    bool is_centroid(spirv::Subject subject) const {
        return patch_.declared().has(subject, Decoration::Centroid);
    }

    [[noreturn]] void refuse_here(const std::string& reason) const {
        refuse_at(patch_.binary(), at_, reason);
    }

    void follow(const Instruction& chain) {
        if (centroids_.contains(chain.word(3))) centroids_.insert(chain.word(2));
        Id type = pointees_[chain.word(3)];
        for (const Id index : chain.words.subspan(4)) {
            const Instruction& held = patch_.definition(type);
            const auto member = static_cast<std::uint32_t>(patch_.declared().value(index).value_or(0));
            if (held.op == Op::TypeStruct && is_constant({type, member})) return;
            if (held.op == Op::TypeStruct && is_centroid({type, member})) centroids_.insert(chain.word(2));
            type = held.word(held.op == Op::TypeStruct ? 2 + std::size_t{member} : 2);
        }
        pointees_[chain.word(2)] = type;
    }

    std::uint64_t count_of(const Instruction& type) const {
        if (type.op == Op::TypeStruct) return type.words.size() - 2;
        if (type.op == Op::TypeMatrix) return type.word(3);
        if (patch_.definition(type.word(3)).op != Op::Constant)
            refuse_here("an input that is read whole has a length that can be specialized");
        return patch_.declared().value(type.word(3)).value_or(0);
    }

    void read(Words& out, Id result, Id pointer, Id of, bool at_centroid) {
        const Instruction& type = patch_.definition(of);
        if (type.op != Op::TypeStruct && type.op != Op::TypeArray && type.op != Op::TypeMatrix) {
            const Instruction& lane = type.op == Op::TypeVector ? patch_.definition(type.word(2)) : type;
            if (lane.op != Op::TypeFloat) return spirv::emit(out, Op::Load, of, result, pointer);
            if (lane.word(2) != 32) refuse_here("Vulkan interpolates only 32-bit inputs at a chosen sample");
            patch_.require(spirv::Capability::InterpolationFunction);
            const Id sample = at_centroid && covered_ != 0
                                  ? patch_.make(out, Op::Load, patch_.int_type(), covered_)
                                  : sample_;
            return spirv::emit(out, Op::ExtInst, of, result, patch_.glsl(),
                               spirv::info(Op::GlslInterpolateAtSample).opcode, pointer, sample);
        }
        Words parts{of, result};
        for (std::uint32_t i = 0; i < count_of(type); ++i) {
            if (++parts_ > kMostParts) refuse_here("an input is too large");
            const Id part = type.word(type.op == Op::TypeStruct ? 2 + i : 2);
            const Id place =
                patch_.make(out, Op::AccessChain, patch_.type(Op::TypePointer, StorageClass::Input, part),
                            pointer, patch_.constant(i));
            parts.push_back(patch_.fresh());
            if (type.op == Op::TypeStruct && is_constant({of, i})) {
                spirv::emit(out, Op::Load, part, parts.back(), place);
            } else {
                read(out, parts.back(), place, part,
                     at_centroid || (type.op == Op::TypeStruct && is_centroid({of, i})));
            }
        }
        spirv::append_instruction(out, Op::CompositeConstruct, parts);
    }

    Patch& patch_;
    Id sample_;
    Id covered_;
    Instruction at_;
    std::map<Id, Id> pointees_;  ///< of the pointers to what is interpolated
    std::set<Id> centroids_;     ///< among those pointers
    std::uint64_t parts_ = 0;
};

}  // namespace

std::vector<spirv::Subject> subjects_of(const Patch& patch, Id variable) {
    std::vector<spirv::Subject> subjects{{variable}};
    std::set<Id> seen;
    for (Words open{patch.pointee(variable)}; !open.empty();) {
        const Id id = open.back();
        open.pop_back();
        if (!seen.insert(id).second) continue;
        const Instruction& type = patch.definition(id);
        if (type.op == Op::TypeArray) open.push_back(type.word(2));
        for (std::uint32_t i = 0; type.op == Op::TypeStruct && i + 2 < type.words.size(); ++i) {
            subjects.push_back({id, i});
            open.push_back(type.word(2 + i));
        }
    }
    return subjects;
}

bool asks_for_samples(const Patch& patch, const Instruction& entry_point) {
    bool asks = patch.find(entry_point, BuiltIn::SampleId) != 0 ||
                patch.find(entry_point, BuiltIn::SamplePosition) != 0;
    for (const Id id : interface_of(entry_point)) {
        if (StorageClass{patch.definition(id).word(3)} != StorageClass::Input) continue;
        for (const spirv::Subject subject : subjects_of(patch, id))
            asks |= patch.declared().has(subject, Decoration::Sample);
    }
    return asks;
}

void interpolate_at(Patch& patch, const Instruction& entry_point, Id sample, Id covered) {
    Interpolator interpolator(patch, sample, covered);
    for (const Id id : interface_of(entry_point)) {
        if (StorageClass{patch.definition(id).word(3)} != StorageClass::Input) continue;
        interpolator.add(id);
        for (const spirv::Subject subject : subjects_of(patch, id)) {
            for (const spirv::Decorated& decorated : patch.declared().decorations(subject)) {
                if (decorated.kind() == Decoration::Sample) patch.replace(decorated.inst);
            }
        }
    }
    for (const Instruction inst : patch.binary()) interpolator.visit(inst);
}

}  // namespace whittle::coverage

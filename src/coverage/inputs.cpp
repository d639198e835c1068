// Loads of interpolated inputs become interpolations at a sample.
//
//   color                          =>   interpolateAtSample(color, sample)
//   interpolateAtCentroid(color)   =>   the same, since that sample is covered
#include "coverage/replay.hpp"

#include <algorithm>

namespace whittle::coverage {
namespace {

/// No device has room for a larger input.
constexpr std::uint64_t kMostParts = 4096;

/// Visits a variable, and each member of the struct in it.
template <typename Visit>
void for_each_subject(const Patch& patch, Id variable, Visit visit) {
    visit(spirv::Subject{variable});
    const Instruction* held = &patch.definition(patch.pointee(variable));
    while (held->op == Op::TypeArray && patch.definition(held->word(2)).offset < held->offset)
        held = &patch.definition(held->word(2));
    for (std::uint32_t i = 0; held->op == Op::TypeStruct && i + 2 < held->words.size(); ++i)
        visit(spirv::Subject{held->word(1), i});
}

class Interpolator {
public:
    Interpolator(Patch& patch, Id sample) : patch_(patch), sample_(sample) {}

    void add(Id variable) {
        if (!is_constant({variable})) pointees_[variable] = patch_.pointee(variable);
    }

    void visit(const Instruction& inst) {
        const Op op = patch_.operation(inst);
        parts_ = 0;
        if (derives_pointer(inst) && pointees_.contains(inst.word(3))) {
            follow(inst);
        } else if (op == Op::Load && pointees_.contains(inst.word(3))) {
            read(patch_.replace(inst), inst.word(2), inst.word(3), inst.word(1));
        } else if (op == Op::GlslInterpolateAtCentroid && pointees_.contains(inst.word(5))) {
            read(patch_.replace(inst), inst.word(2), inst.word(5), inst.word(1));
        } else if (op == Op::CopyMemory && pointees_.contains(inst.word(2))) {
            Words& out = patch_.replace(inst);
            const Id value = patch_.fresh();
            read(out, value, inst.word(2), pointees_[inst.word(2)]);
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

    void follow(const Instruction& chain) {
        Id type = pointees_[chain.word(3)];
        for (const Id index : chain.words.subspan(4)) {
            const Instruction& held = patch_.definition(type);
            const auto member = static_cast<std::uint32_t>(patch_.declared().value(index).value_or(0));
            if (held.op == Op::TypeStruct && is_constant({type, member})) return;
            type = held.word(held.op == Op::TypeStruct ? 2 + std::size_t{member} : 2);
        }
        pointees_[chain.word(2)] = type;
    }

    std::uint64_t count_of(const Instruction& type) const {
        if (type.op == Op::TypeStruct) return type.words.size() - 2;
        if (type.op == Op::TypeMatrix) return type.word(3);
        if (patch_.definition(type.word(3)).op != Op::Constant)
            refuse("an input that is read whole has a length that can be specialized");
        return patch_.declared().value(type.word(3)).value_or(0);
    }

    void read(Words& out, Id result, Id pointer, Id of) {
        const Instruction& type = patch_.definition(of);
        if (type.op != Op::TypeStruct && type.op != Op::TypeArray && type.op != Op::TypeMatrix) {
            const Instruction& lane = type.op == Op::TypeVector ? patch_.definition(type.word(2)) : type;
            if (lane.op != Op::TypeFloat) return spirv::emit(out, Op::Load, of, result, pointer);
            if (lane.word(2) != 32) refuse("Vulkan interpolates only 32-bit inputs at a chosen sample");
            patch_.require(spirv::Capability::InterpolationFunction);
            return spirv::emit(out, Op::ExtInst, of, result, patch_.glsl(),
                               spirv::info(Op::GlslInterpolateAtSample).opcode, pointer, sample_);
        }
        Words parts{of, result};
        for (std::uint32_t i = 0; i < count_of(type); ++i) {
            if (++parts_ > kMostParts) refuse("an input is too large");
            const Id part = type.word(type.op == Op::TypeStruct ? 2 + i : 2);
            const Id place =
                patch_.make(out, Op::AccessChain, patch_.type(Op::TypePointer, StorageClass::Input, part),
                            pointer, patch_.constant(i));
            parts.push_back(patch_.fresh());
            if (type.op == Op::TypeStruct && is_constant({of, i})) {
                spirv::emit(out, Op::Load, part, parts.back(), place);
            } else {
                read(out, parts.back(), place, part);
            }
        }
        spirv::append_instruction(out, Op::CompositeConstruct, parts);
    }

    Patch& patch_;
    Id sample_;
    std::map<Id, Id> pointees_;  ///< of the pointers to what is interpolated
    std::uint64_t parts_ = 0;
};

}  // namespace

bool asks_for_samples(const Patch& patch, const Instruction& entry_point) {
    bool asks = patch.find(entry_point, BuiltIn::SampleId) != 0 ||
                patch.find(entry_point, BuiltIn::SamplePosition) != 0;
    for (const Id id : interface_of(entry_point)) {
        if (StorageClass{patch.definition(id).word(3)} != StorageClass::Input) continue;
        for_each_subject(patch, id,
                         [&](auto subject) { asks |= patch.declared().has(subject, Decoration::Sample); });
    }
    return asks;
}

void interpolate_at(Patch& patch, const Instruction& entry_point, Id sample) {
    Interpolator interpolator(patch, sample);
    for (const Id id : interface_of(entry_point)) {
        if (StorageClass{patch.definition(id).word(3)} != StorageClass::Input) continue;
        interpolator.add(id);
        for_each_subject(patch, id, [&](spirv::Subject subject) {
            for (const spirv::Decorated& decorated : patch.declared().decorations(subject)) {
                if (decorated.kind() == Decoration::Sample) patch.replace(decorated.inst);
            }
        });
    }
    for (const Instruction inst : patch.binary()) interpolator.visit(inst);
}

}  // namespace whittle::coverage

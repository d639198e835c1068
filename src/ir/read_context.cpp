#include "ir/read_context.hpp"

#include "spirv/precise.hpp"
#include "support/error.hpp"

namespace whittle::ir {

ReadContext::ReadContext(const spirv::Binary& source, Module& target, const ReadOptions& wanted)
    : binary(source),
      module(target),
      options(wanted),
      values(source.bound()),
      blocks(source.bound()),
      first_annotation_(source.bound()) {
    if (!options.fast_math) return;
    is_precise_.resize(source.bound());
    for (const Index id : spirv::guess_precise_built_ins(source)) {
        if (id < is_precise_.size()) is_precise_[id] = true;
    }
}

Index ReadContext::checked(const spirv::Instruction& inst, std::uint32_t id) const {
    if (id == 0 || id >= values.size())
        inst.fail("has the id " + std::to_string(id) + ", which is out of bounds");
    return id;
}

Ref ReadContext::value(const spirv::Instruction& inst, std::uint32_t id) const {
    const Ref found = values[checked(inst, id)];
    if (!found) inst.fail("uses %" + std::to_string(id) + ", which is not defined there");
    return found;
}

Ref ReadContext::result_type(const spirv::Instruction& inst) const {
    const Ref type = value(inst, inst.word(1));
    if (module.type(type).kind == TypeKind::None) inst.fail("has a result type that is not a type");
    return type;
}

void ReadContext::define(const spirv::Instruction& inst, std::uint32_t id, Ref value) {
    Ref& entry = values[checked(inst, id)];
    if (entry) inst.fail("defines %" + std::to_string(id) + " a second time");
    entry = value;
}

InstructionSet ReadContext::set_of(const spirv::Instruction& ext_inst) const {
    const Ref import = value(ext_inst, ext_inst.word(3));
    for (const auto& [ref, set] : sets) {
        if (ref == import) return set;
    }
    ext_inst.fail("names a set that is not imported");
}

void ReadContext::attach(Index id, Index annotation) {
    next_annotation_.resize(module.annotations.size());
    next_annotation_[annotation] = first_annotation_[id];
    first_annotation_[id] = annotation + 1;
}

Attrs ReadContext::attrs_of(Index id, bool is_variable) {
    Attrs attrs;
    if (!is_precise_.empty() && is_precise_[id]) attrs.flags |= Attrs::kNoContraction;
    if (first_annotation_[id] == 0) return attrs;
    std::vector<Index> others;
    std::vector<std::uint32_t> key;
    for_each_annotation(id, [&](Index index) {
        const Annotation& annotation = module.annotations[index];
        if (spirv::info(annotation.op).group != spirv::OpClass::Annotation) return;
        const auto first = module.words.begin() + annotation.words.first;
        switch (static_cast<spirv::Decoration>(*first)) {
        case spirv::Decoration::RelaxedPrecision: attrs.flags |= Attrs::kRelaxed; break;
        case spirv::Decoration::NoContraction: attrs.flags |= Attrs::kNoContraction; break;
        case spirv::Decoration::NonUniform: attrs.flags |= Attrs::kNonUniform; break;
        case spirv::Decoration::NonWritable:
            if (is_variable) break;  // its initializer becomes a store
            [[fallthrough]];
        default: others.push_back(index); key.insert(key.end(), first, first + annotation.words.size());
        }
    });
    if (others.empty()) return attrs;
    if (module.decoration_sets.size() > 0xFFFF)
        throw Unsupported("values carry too many different decorations");
    const auto [entry, is_new] =
        decoration_sets_.emplace(key, static_cast<std::uint16_t>(module.decoration_sets.size()));
    if (is_new) module.decoration_sets.push_back(std::move(others));
    attrs.extra = entry->second;
    return attrs;
}

Index ReadContext::name_of(Index id) const {
    Index name = 0;
    for_each_annotation(id, [&](Index index) {
        if (module.annotations[index].op == Op::Name) name = index + 1;
    });
    return name;
}

}  // namespace whittle::ir

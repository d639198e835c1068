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

void ReadContext::fail(const spirv::Instruction& inst, const char* before, std::uint32_t id,
                       const char* after) {
    inst.fail(before + std::to_string(id) + after);
}

InstructionSet ReadContext::set_of(const spirv::Instruction& ext_inst) const {
    const Ref import = value(ext_inst, ext_inst.word(3));
    for (const auto& [ref, set] : sets) {
        if (ref == import) return set;
    }
    ext_inst.fail("names a set that is not imported");
}

void ReadContext::attach(Index id, Index annotation) {
    if (annotation >= next_annotation_.size()) next_annotation_.resize(module.annotations.capacity());
    next_annotation_[annotation] = first_annotation_[id];
    first_annotation_[id] = annotation + 1;
}

Attrs ReadContext::collect_attrs(Index id, bool is_variable) {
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

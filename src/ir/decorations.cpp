#include "ir/decorations.hpp"

namespace whittle::ir {

using spirv::Decoration;

Decorations::Decorations(const Module& module)
    : module_(module), first_(module.global_count()), next_(module.annotations.size()) {
    for (auto i = static_cast<Index>(next_.size()); i-- > 0;) {
        const Ref target = module.annotations[i].target;
        if (!target.is_global()) continue;
        next_[i] = first_[target.index()];
        first_[target.index()] = i + 1;
    }
}

/// Until `visit` returns true.
template <class Visit>
void Decorations::for_each(Ref target, Visit visit) const {
    if (!target.is_global() || target.index() >= first_.size()) return;
    for (Index at = first_[target.index()]; at != 0 && !visit(module_.annotations[at - 1]);)
        at = next_[at - 1];
}

std::optional<std::uint32_t> Decorations::find(Ref target, Decoration decoration, Index member) const {
    std::optional<std::uint32_t> found;
    for_each(target, [&](const Annotation& annotation) {
        Index word = annotation.words.first;
        if (annotation.op != (member == kWhole ? Op::Decorate : Op::MemberDecorate)) return false;
        if (member != kWhole && module_.words[word++] != member) return false;
        if (static_cast<Decoration>(module_.words[word++]) != decoration) return false;
        found = word < annotation.words.last ? module_.words[word] : 0;
        return true;
    });
    return found;
}

std::string Decorations::name(Ref target, Index member) const {
    std::string found;
    for_each(target, [&](const Annotation& annotation) {
        const std::uint32_t* words = module_.words.data() + annotation.words.first;
        const bool names = member == kWhole ? annotation.op == Op::Name || annotation.op == Op::String ||
                                                  annotation.op == Op::ExtInstImport
                                            : annotation.op == Op::MemberName && *words++ == member;
        if (names) found = reinterpret_cast<const char*>(words);
        return names;
    });
    return found;
}

std::string Decorations::local_name(Index link) const {
    if (link == 0) return {};
    return reinterpret_cast<const char*>(&module_.words[module_.annotations[link - 1].words.first]);
}

std::pair<std::string, std::uint32_t> Decorations::place(Index location) const {
    const Location& at = module_.locations[location];
    if (at.file) return {name(at.file), at.line};
    // A DebugSource's operands are its set, its number and its file.
    const Ref source = at.debug_line[0];
    if (module_.op(source) != Op::ExtInst || module_.global(source).inst.count < 3) return {};
    return {name(module_.arg(source, 2)),
            static_cast<std::uint32_t>(module_.scalar(at.debug_line[1]).value_or(0))};
}

std::optional<spirv::BuiltIn> Decorations::built_in(Ref target) const {
    const std::optional<std::uint32_t> value = find(target, Decoration::BuiltIn);
    return value ? std::optional(static_cast<spirv::BuiltIn>(*value)) : std::nullopt;
}

bool Decorations::is_non_writable(Ref variable) const {
    if (find(variable, Decoration::NonWritable)) return true;
    const Ref block = innermost_type(module_, module_.type(module_.global(variable).inst.type).element);
    const Type type = module_.type(block);
    for (Index i = 0; i < type.count && type.kind == TypeKind::Struct; ++i) {
        if (!find(block, Decoration::NonWritable, i)) return false;
    }
    return type.kind == TypeKind::Struct;
}

Ref innermost_type(const Module& module, Ref type) {
    while (module.type(type).kind == TypeKind::Array) type = module.type(type).element;
    return type;
}

}  // namespace whittle::ir

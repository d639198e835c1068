#include "glsl/finishing.hpp"

#include "spirv/operands.hpp"
#include "spirv/reflect_types.hpp"
#include "support/error.hpp"

#include <algorithm>

namespace whittle::glsl {
namespace {

using spirv::reflection::Type;

bool same(const Type& a, const Type& b, Match match) {
    const auto outline = [](const Type& type) {
        return std::tuple(type.kind, type.bits, type.count, type.members.size(), type.image.dim,
                          type.image.depth, type.image.arrayed, type.image.multisampled);
    };
    if (outline(a) != outline(b) || (a.element && !same(*a.element, *b.element, match))) return false;
    if (match == Match::Layout && (a.stride != b.stride || a.row_major != b.row_major)) return false;
    return std::ranges::equal(a.members, b.members, [&](const auto& x, const auto& y) {
        return (match == Match::Shape || x.name == y.name) &&
               (match != Match::Layout || x.offset == y.offset) && same(x.type, y.type, match);
    });
}

}  // namespace

StageModule::StageModule(std::string path, spirv::WordSpan words)
    : file(std::move(path)), binary(words), declared(binary), records(spirv::read_opengl_records(binary)) {
    for (const Instruction& inst : declared.variables) {
        if (inst.op != Op::Variable) continue;
        const Id id = inst.word(2);
        const Instruction& type = declared.definition(declared.pointee(id), inst);
        Variable variable{id, declared.storage(id), type, type, false, declared.place(id), {}};
        while (variable.element.op == Op::TypeArray || variable.element.op == Op::TypeRuntimeArray)
            variable.element = declared.definition(variable.element.word(2), inst);
        const spirv::Subject element{variable.element.word(1)};
        variable.is_block =
            declared.has(element, Decoration::Block) || declared.has(element, Decoration::BufferBlock);
        variable.name = declared.name(variable.is_block ? element : spirv::Subject{variable.id});
        variables.push_back(std::move(variable));
    }
    std::ranges::stable_sort(variables, {}, &Variable::name);
}

const Variable* StageModule::find(std::string_view name) const {
    const auto found = std::ranges::lower_bound(variables, name, {}, &Variable::name);
    return found != variables.end() && found->name == name ? &*found : nullptr;
}

Type StageModule::describe(const Instruction& type) const {
    return spirv::reflection::TypeReader(declared).type(type.word(1), type);
}

std::set<Id> StageModule::used_variables() const {
    std::set<Id> unseen;
    for (const Variable& variable : variables) unseen.insert(variable.id);
    std::set<Id> used;
    for (const Instruction inst : code_of(binary)) {
        for (const Id id : possible_ids(inst)) {
            if (unseen.erase(id) != 0) used.insert(id);
        }
    }
    return used;
}

std::optional<std::string> difference(const Type& here, const Type& there, const std::string& file,
                                      Match match) {
    if (same(here, there, match)) return std::nullopt;
    if (same(here, there, Match::MemberNames)) return "has another layout in " + file;
    if (here.name != there.name) return "is " + here.name + " here, and " + there.name + " in " + file;
    return (here.members.empty() ? "has another type in " : "has other members in ") + file;
}

Finishing::Finishing(spirv::WordSpan words, const Rewritten& rewritten, std::vector<Diagnostic>& all_warnings)
    : shader(rewritten),
      warnings(all_warnings),
      own(rewritten.sources.root().path, words),
      editor(own.binary) {
    for (const OtherStage& other : shader.options.neighbours.earlier)
        earlier.emplace_back(other.name, other.words);
    for (const OtherStage& other : shader.options.neighbours.later)
        later.emplace_back(other.name, other.words);
}

Diagnostic Finishing::about(const std::string& name, Severity severity, const std::string& cause) const {
    Diagnostic diagnostic{severity, '\'' + name + "': " + cause, {}};
    for (const Unit& unit : shader.units) {
        const auto at =
            std::ranges::find_if(unit.globals, [&](std::size_t each) { return unit.text(each) == name; });
        if (at == unit.globals.end()) continue;
        diagnostic.file = unit.tokens.file_of(*at);
        diagnostic.line = unit.tokens[*at].line;
        break;
    }
    return diagnostic;
}

void Finishing::fail(const std::string& name, const std::string& cause) const {
    throw Error(about(name, Severity::Error, cause));
}

std::vector<Instruction> exits_of(const spirv::Editor& editor) {
    std::vector<Instruction> exits;
    bool inside = false;
    for (const Instruction inst : editor.binary()) {
        if (inst.op == Op::Function) inside = inst.word(2) == editor.declared().entry_points.at(0).word(2);
        if (inside && inst.op == Op::Return) exits.push_back(inst);
    }
    return exits;
}

}  // namespace whittle::glsl

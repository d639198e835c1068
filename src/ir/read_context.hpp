// What the readers of a module's globals and of its functions share.
#pragma once

#include "ir/read.hpp"

#include <map>

namespace whittle::ir {

/// How the instructions of an extended set are read.
enum class InstructionSet : std::uint8_t {
    Glsl,
    DebugInfo,  ///< NonSemantic.Shader.DebugInfo
    Dropped,    ///< the older debug sets, which Vulkan does not take
    Opaque,     ///< any other whose operands are all ids
};

class ReadContext {
public:
    ReadContext(const spirv::Binary& source, Module& target, const ReadOptions& wanted);

    /// `id`, once checked against the bound.
    Index checked(const spirv::Instruction& inst, std::uint32_t id) const {
        if (id == 0 || id >= values.size()) fail(inst, "has the id ", id, ", which is out of bounds");
        return id;
    }
    Ref value(const spirv::Instruction& inst, std::uint32_t id) const {
        const Ref found = values[checked(inst, id)];
        if (!found) fail(inst, "uses %", id, ", which is not defined there");
        return found;
    }
    Ref result_type(const spirv::Instruction& inst) const {
        const Ref type = value(inst, inst.word(1));
        if (module.type(type).kind == TypeKind::None) inst.fail("has a result type that is not a type");
        return type;
    }
    void define(const spirv::Instruction& inst, std::uint32_t id, Ref value) {
        Ref& entry = values[checked(inst, id)];
        if (entry) fail(inst, "defines %", id, " a second time");
        entry = value;
    }
    InstructionSet set_of(const spirv::Instruction& ext_inst) const;

    /// Files an annotation under the id that it is about, which is not defined yet.
    void attach(Index id, Index annotation);
    template <class Visit>
    void for_each_annotation(Index id, Visit visit) const {
        for (Index link = first_annotation_[id]; link != 0; link = next_annotation_[link - 1])
            visit(link - 1);
    }
    Attrs attrs_of(Index id, bool is_variable = false) {
        return first_annotation_[id] == 0 && is_precise_.empty() ? Attrs{} : collect_attrs(id, is_variable);
    }
    /// As `Inst::link` of a variable.
    Index name_of(Index id) const;

    const spirv::Binary& binary;
    Module& module;
    ReadOptions options;
    std::vector<Ref> values;    ///< by id
    std::vector<Index> blocks;  ///< by id: 1 + a label's index among the blocks of the function being read
    std::vector<std::pair<Ref, InstructionSet>> sets;
    std::vector<std::uint8_t> is_id;  ///< scratch for `mark_id_operands`

private:
    [[noreturn]] static void fail(const spirv::Instruction& inst, const char* before, std::uint32_t id,
                                  const char* after);
    Attrs collect_attrs(Index id, bool is_variable);

    std::vector<bool> is_precise_;         // by id, though it has no decoration; empty without fast math
    std::vector<Index> first_annotation_;  // by id; links are 1 + the index
    std::vector<Index> next_annotation_;
    std::map<std::vector<std::uint32_t>, std::uint16_t> decoration_sets_;
};

/// Reads from an OpFunction up to its OpFunctionEnd, and returns the position after that.
spirv::Binary::Iterator read_function(ReadContext& context, spirv::Binary::Iterator at);

}  // namespace whittle::ir

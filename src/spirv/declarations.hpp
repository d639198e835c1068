// What a module says outside its functions, looked up by id.
#pragma once

#include "spirv/subroutines.hpp"
#include "spirv/walk.hpp"

#include <optional>
#include <string_view>
#include <unordered_map>
#include <vector>

namespace whittle::spirv {

/// An id, or one member of the struct with that id.
struct Subject {
    static constexpr std::uint32_t kWhole = 0xFFFFFFFF;
    std::uint32_t id = 0;
    std::uint32_t member = kWhole;

    std::uint64_t key() const { return std::uint64_t{id} << 32 | member; }
};

/// One decoration, which starts at word `first` of its instruction.
struct Decorated {
    Instruction inst;
    std::size_t first = 0;

    Decoration kind() const { return static_cast<Decoration>(inst.word(first)); }
};

/// Every member throws Error where the module is malformed.
class Declarations {
public:
    explicit Declarations(const Binary& binary);

    /// The instruction that defines an id, which `user` names.
    const Instruction& definition(std::uint32_t id, const Instruction& user) const;
    const Instruction& definition(Id id) const { return definition(id, first_); }
    StorageClass storage(Id variable) const { return StorageClass{definition(variable).word(3)}; }
    Id pointee(Id variable) const { return definition(definition(variable).word(1)).word(3); }
    /// The operation of an instruction; of GLSL.std.450, the one within that.
    Op operation(const Instruction& inst) const;
    /// The variables of one storage class that an entry point lists.
    Words listed(const Instruction& entry_point, StorageClass wanted) const;
    /// A variable, and each member of the structs in it, at any depth.
    std::vector<Subject> subjects(Id variable) const;
    std::string_view name(Subject subject) const;
    /// Those from decoration groups too.
    std::span<const Decorated> decorations(Subject subject) const;
    bool has(Subject subject, Decoration kind) const { return find(subject, kind) != nullptr; }
    /// The first operand of a decoration.
    std::optional<std::uint32_t> literal(Subject subject, Decoration kind) const;
    bool is(Subject subject, BuiltIn which) const {
        return literal(subject, Decoration::BuiltIn) == static_cast<std::uint32_t>(which);
    }
    /// Nothing if the variable has no binding.
    std::optional<DescriptorPlace> place(Id variable) const;
    /// The bits of a scalar constant, with every specialization constant at its default.
    std::optional<std::uint64_t> value(std::uint32_t id) const;
    /// The same, but only of an OpConstant.
    std::optional<std::uint64_t> fixed_value(Id id) const;

    std::vector<Instruction> entry_points;
    std::vector<Instruction> variables;
    std::vector<Instruction> spec_constants;
    std::unordered_map<std::uint32_t, std::vector<Instruction>> modes;  ///< by entry point function
    std::optional<Instruction> workgroup_size;                          ///< the constant with that built-in

private:
    const Decorated* find(Subject subject, Decoration kind) const;
    void annotate(const Instruction& inst);
    void apply_group(const Instruction& inst);
    void define(const Instruction& inst);
    std::optional<std::uint64_t> evaluate(const Instruction& inst) const;
    std::optional<std::uint64_t> evaluate_operation(const Instruction& inst) const;
    std::uint32_t width(const Instruction& constant) const;

    std::unordered_map<std::uint32_t, Instruction> definitions_;
    std::unordered_map<std::uint32_t, std::uint64_t> values_;
    std::unordered_map<std::uint64_t, std::string_view> names_;
    std::unordered_map<std::uint64_t, std::vector<Decorated>> decorations_;
    std::size_t copied_from_groups_ = 0;
    Instruction first_;
};

}  // namespace whittle::spirv

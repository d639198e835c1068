// Edits a valid module's words. It needs no IR, so a host can link it alone.
#pragma once

#include "spirv/declarations.hpp"
#include "spirv/emit.hpp"

#include <map>
#include <set>

namespace whittle::spirv {

using Id = std::uint32_t;

WordSpan interface_of(const Instruction& entry_point);
/// Whether its result points into what its first operand points to.
bool derives_pointer(const Instruction& inst);

/// Every query is about the module as it was. `write` applies the edits.
class Editor {
public:
    explicit Editor(const Binary& module);

    const Binary& binary() const { return binary_; }
    const Declarations& declared() const { return declared_; }
    /// Of a global.
    const Instruction& definition(Id id) const { return declared_.definition(id, first_); }
    Id pointee(Id variable) const { return definition(definition(variable).word(1)).word(3); }
    /// The operation of an instruction; of GLSL.std.450, the one within that.
    Op operation(const Instruction& inst) const;

    /// What stands in place of an instruction: nothing at first.
    Words& replace(const Instruction& inst) { return replacements_[inst.offset] = {}; }
    void replace_word(const Instruction& inst, std::size_t index, std::uint32_t word);
    /// What goes before an instruction, or before its replacement.
    Words& before(const Instruction& inst) { return insertions_[inst.offset]; }
    void require(Capability capability);
    void require(std::string_view extension);
    void name(Id id, std::string_view text);
    template <typename... Operands>
    void decorate(Id id, Decoration kind, Operands... operands) {
        emit(annotations_, Op::Decorate, id, kind, operands...);
    }
    /// After the module's own OpSourceExtensions.
    Words& records() { return records_; }

    Id fresh() { return next_++; }
    /// Finds or declares a type.
    template <typename... Operands>
    Id type(Op op, Operands... operands) {
        return intern(op, {static_cast<Id>(operands)...});
    }
    Id int_type() { return type(Op::TypeInt, 32, 1); }
    Id float_type() { return type(Op::TypeFloat, 32); }
    Id constant(std::uint32_t value) { return type(Op::Constant, int_type(), value); }
    Id float_constant(float value);
    Id glsl();
    template <typename... Operands>
    Id make(Words& out, Op op, Id result_type, Operands... operands) {
        emit(out, op, result_type, next_, operands...);
        return next_++;
    }

    /// The entry point that the next members edit. It is the module's first unless `choose_entry` names
    /// another.
    const Instruction& entry() const { return entry_; }
    /// A new variable of the entry point.
    Id variable(StorageClass storage, Id of);
    /// Makes a global variable hold another type.
    void retype(Id variable, Id of);
    /// Takes a variable out of the entry point's interface.
    void unlist(Id variable) { unlisted_.insert(variable); }
    /// Takes it out of the module, with its name and decorations. Its uses are the caller's to replace.
    void remove(Id variable);

    Words write();

protected:
    /// With `function` in place of its own.
    void choose_entry(const Instruction& entry_point, Id function);
    Words& globals() { return globals_; }
    Words& functions() { return functions_; }

private:
    Id intern(Op op, const Words& operands);
    void edit_entry();

    const Binary& binary_;
    Declarations declared_;
    Instruction first_;
    Id next_;
    Id glsl_ = 0;
    std::map<std::pair<Op, Words>, Id> known_;
    std::map<std::uint32_t, Words> replacements_, insertions_;  ///< by offset

    Instruction entry_;
    Id entry_function_ = 0;
    Words listed_;
    std::set<Id> unlisted_, removed_;
    Words capabilities_, extensions_, imports_, records_, names_, annotations_, globals_, functions_;
};

}  // namespace whittle::spirv

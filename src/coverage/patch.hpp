// Edits a valid module's words. It needs no IR, so a host can link it alone.
#pragma once

#include "coverage/refuse.hpp"
#include "spirv/coverage.hpp"
#include "spirv/declarations.hpp"
#include "spirv/emit.hpp"

#include <map>
#include <set>

namespace whittle::coverage {

using spirv::BuiltIn;
using spirv::Decoration;
using spirv::Instruction;
using spirv::Op;
using spirv::StorageClass;
using spirv::Words;
using Id = std::uint32_t;

spirv::WordSpan interface_of(const Instruction& entry_point);
/// Whether its result points into what its first operand points to.
bool derives_pointer(const Instruction& inst);

class Patch {
public:
    explicit Patch(const spirv::Binary& module);

    const spirv::Binary& binary() const { return binary_; }
    const spirv::Declarations& declared() const { return declared_; }
    /// Of a global of the module as it was.
    const Instruction& definition(Id id) const { return declared_.definition(id, first_); }
    Id pointee(Id variable) const { return definition(definition(variable).word(1)).word(3); }
    /// The entry point's variable that is this built-in, or 0. It refuses one that is a struct's member.
    Id find(const Instruction& entry_point, BuiltIn which, StorageClass storage = StorageClass::Input) const;
    /// The operation of an instruction; of GLSL.std.450, the one within that.
    Op operation(const Instruction& inst) const;

    /// What stands in place of an instruction: nothing at first.
    Words& replace(const Instruction& inst) { return replacements_[inst.offset] = {}; }
    void replace_word(const Instruction& inst, std::size_t index, std::uint32_t word);
    void require(spirv::Capability capability);
    void require(std::string_view extension);
    void record(spirv::Emulation emulation) { spirv::append_emulation_record(records_, emulation); }

    Id fresh() { return next_++; }
    /// Finds or declares a type.
    template <typename... Operands>
    Id type(Op op, Operands... operands) {
        return intern(op, {static_cast<Id>(operands)...});
    }
    Id int_type() { return type(Op::TypeInt, 32, 1); }
    Id float_type() { return type(Op::TypeFloat, 32); }
    Id constant(std::uint32_t value) { return type(Op::Constant, int_type(), value); }
    Id spec_constant(std::uint32_t spec_id, Id of, std::uint32_t bits, std::string_view name);
    Id glsl();
    template <typename... Operands>
    Id make(Words& out, Op op, Id result_type, Operands... operands) {
        spirv::emit(out, op, result_type, next_, operands...);
        return next_++;
    }

    /// Gives the entry point a new function, whose body is `code()`. The next four need it.
    void begin_wrapper(const Instruction& entry_point);
    Words& code() { return code_; }
    void call_wrapped();
    /// A new variable of the entry point.
    Id built_in(BuiltIn which, StorageClass storage, Id of);
    /// A new variable, which the wrapper fills.
    Id private_variable(Id of);
    /// Turns an input into a private variable, for the wrapper to fill.
    void make_private(Id variable);

    Words write();

private:
    Id intern(Op op, const Words& operands);
    void end_wrapper();
    void retarget_pointers();

    const spirv::Binary& binary_;
    spirv::Declarations declared_;
    Instruction first_;
    Id next_;
    Id glsl_ = 0;
    std::map<std::pair<Op, Words>, Id> known_;
    std::map<std::uint32_t, Words> replacements_;  ///< by offset
    std::map<Id, Id> private_;                     ///< pointers, and their new types

    Instruction entry_;
    Id wrapper_ = 0;
    Words interface_;
    Words capabilities_, extensions_, imports_, records_, names_, annotations_, globals_, code_;
};

}  // namespace whittle::coverage

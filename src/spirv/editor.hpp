// Makes an edited copy of a module's words. It needs no IR, so a host can link it alone.
#pragma once

#include "spirv/declarations.hpp"
#include "spirv/emit.hpp"

#include <array>
#include <functional>
#include <map>
#include <set>

namespace whittle::spirv {

/// Every query is about the module as it was, and `write` applies the edits. The module is indexed only once
/// something is looked up. The words need not be valid: a member that meets a malformed part throws Error.
class Editor {
public:
    explicit Editor(const Binary& module) : binary_(module), next_(module.bound()) {}
    explicit Editor(WordSpan module) : Editor(Binary(module)) {}

    const Binary& binary() const { return binary_; }
    const Declarations& declared() const { return declared_ ? *declared_ : declared_.emplace(binary_); }
    /// Of a global.
    const Instruction& definition(Id id) const { return declared().definition(id); }
    Id pointee(Id variable) const { return declared().pointee(variable); }

    /// What stands in place of an instruction: nothing at first.
    Words& replace(const Instruction& inst) { return edits_[inst.offset].replacement.emplace(); }
    void replace_word(const Instruction& inst, std::size_t index, auto word) {
        (replace(inst) = Words(inst.words.begin(), inst.words.end())).at(index) = static_cast<Id>(word);
    }
    /// What goes before an instruction, or before its replacement.
    Words& before(const Instruction& inst) { return edits_[inst.offset].before; }
    /// What goes after the module's own OpSourceExtensions, globals and functions.
    Words& records() { return after(Part::Modes); }
    Words& globals() { return after(Part::Globals); }
    Words& code() { return after(Part::Code); }

    void require(Capability capability) { intern(Op::Capability, capability); }
    void require(std::string_view extension) { intern(Op::Extension, extension); }
    void name(Id id, std::string_view text) { emit(after(Part::Names), Op::Name, id, text); }
    void decorate(Id id, Decoration kind, auto... operands) {
        emit(after(Part::Annotations), Op::Decorate, id, kind, operands...);
    }
    /// Changes the operand of a decoration, if the subject has it.
    void redecorate(Subject subject, Decoration kind, std::uint32_t operand);

    Id fresh() { return next_++; }
    /// These find or declare a type, a constant or the import of GLSL.std.450.
    Id type(Op op, auto... operands) { return intern(op, operands...); }
    Id int_type() { return type(Op::TypeInt, 32, 1); }
    Id uint_type() { return type(Op::TypeInt, 32, 0); }
    Id float_type() { return type(Op::TypeFloat, 32); }
    Id constant(std::uint32_t value) { return intern(Op::Constant, int_type(), value); }
    Id uint_constant(std::uint32_t value) { return intern(Op::Constant, uint_type(), value); }
    Id float_constant(float value);
    Id glsl() { return intern(Op::ExtInstImport, "GLSL.std.450"); }
    /// Appends an operation, which may be one of GLSL.std.450, and returns its result.
    Id make(Words& out, Op op, Id result_type, const auto&... operands) {
        if (const Id set = info(op).group == OpClass::Glsl ? glsl() : 0) {
            emit(out, Op::ExtInst, result_type, next_, set, info(op).opcode, operands...);
        } else {
            emit(out, op, result_type, next_, operands...);
        }
        return next_++;
    }

    /// A new variable. The entry point that is wrapped lists it, or else each one does.
    Id variable(StorageClass storage, Id of);
    Id built_in(BuiltIn which, StorageClass storage, Id of);
    /// A new storage block with one member, in `buffer_storage()`.
    Id storage_buffer(DescriptorPlace place, Id member);
    StorageClass buffer_storage() const;
    /// Makes a global variable hold another type.
    void retype(Id variable, Id of);
    /// Moves a global variable to another storage class, and with it every pointer into it.
    void move(Id variable, StorageClass storage);
    /// Takes a variable out of the entry point's interface.
    void unlist(Id variable) { unlisted_.insert(variable); }
    /// Takes it out of the module, with its name and decorations. Its uses are the caller's to replace.
    void remove(Id variable);

    /// Gives an entry point a new function, whose body is `code()`, and a new name unless that is empty.
    void begin_wrapper(const Instruction& entry_point, std::string_view new_name = {});
    void call_wrapped() { make(code(), Op::FunctionCall, type(Op::TypeVoid), wrapped_.word(2)); }
    /// Has what `fill` adds to the wrapper run only if the condition holds.
    void when(Id condition, const std::function<void()>& fill);

    /// A filter sees each instruction that is not replaced, in order. It may append to the output and take
    /// fresh ids, and says whether the instruction follows.
    using Filter = std::function<bool(const Instruction& inst, Words& out)>;
    Words write(const Filter& keeps = {});

private:
    /// The parts of a module, in their order.
    enum class Part : std::uint8_t {
        Capabilities,
        Extensions,
        Imports,
        Modes,
        Names,
        Log,
        Annotations,
        Globals,
        Code
    };
    struct Edit {
        Words before;
        std::optional<Words> replacement;
    };

    static Part part_of(Op op);
    Words& after(Part part) { return additions_[static_cast<std::size_t>(part)]; }
    Id intern(Op op, const auto&... operands) {
        Words words;
        (append_operand(words, operands), ...);
        return find_or_declare(op, words);
    }
    void learn_declarations();
    Id find_or_declare(Op op, WordSpan operands);
    void follow_moves();
    void edit_entry(const Instruction& entry_point, Id function, std::string_view entry_name);

    Binary binary_;
    mutable std::optional<Declarations> declared_;
    Id next_;
    std::map<std::pair<Op, Words>, Id> known_;
    std::map<std::uint32_t, Edit> edits_;                                    ///< by offset
    std::array<Words, static_cast<std::size_t>(Part::Code) + 1> additions_;  ///< by part
    std::map<Id, std::pair<Id, StorageClass>> moved_;  ///< pointers, and their new types and classes
    Words listed_;
    std::set<Id> unlisted_, removed_;
    Instruction wrapped_;
    Id wrapper_ = 0;
    std::string wrapper_name_;
};

}  // namespace whittle::spirv

// The edits that emulation needs beyond the editor's: a wrapper around the entry point, which fills its
// inputs.
#pragma once

#include "coverage/refuse.hpp"
#include "spirv/coverage.hpp"
#include "spirv/editor.hpp"

namespace whittle::coverage {

using spirv::BuiltIn;
using spirv::Decoration;
using spirv::Id;
using spirv::Instruction;
using spirv::Op;
using spirv::StorageClass;
using spirv::Words;

class Patch : public spirv::Editor {
public:
    using Editor::Editor;

    /// The entry point's variable that is this built-in, or 0. It refuses one that is a struct's member.
    Id find(const Instruction& entry_point, BuiltIn which, StorageClass storage = StorageClass::Input) const;
    void record(spirv::Emulation emulation) { spirv::append_emulation_record(records(), emulation); }
    Id spec_constant(std::uint32_t spec_id, Id of, std::uint32_t bits, std::string_view text);

    /// Gives the entry point a new function, whose body is `code()`. The next four need it.
    void begin_wrapper(const Instruction& entry_point);
    Words& code() { return functions(); }
    void call_wrapped();
    /// A new variable of the entry point.
    Id built_in(BuiltIn which, StorageClass storage, Id of);
    /// Turns an input into a private variable, for the wrapper to fill.
    void make_private(Id variable);

    Words finish();

private:
    using Editor::write;

    void retarget_pointers();

    std::map<Id, Id> private_;  ///< pointers, and their new types
};

}  // namespace whittle::coverage

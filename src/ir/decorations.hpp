// Looks up the decorations and names of a module's globals.
#pragma once

#include "ir/module.hpp"

#include <string>

namespace whittle::ir {

/// It knows the annotations that the module had when it was made.
class Decorations {
public:
    static constexpr Index kWhole = 0xFFFFFFFF;

    explicit Decorations(const Module& module);

    /// A decoration's first operand, or 0 if it has none.
    std::optional<std::uint32_t> find(Ref target, spirv::Decoration decoration, Index member = kWhole) const;
    /// Also the text of a string. Empty if there is none.
    std::string name(Ref target, Index member = kWhole) const;
    /// Of a variable or parameter, by its `Inst::link`.
    std::string local_name(Index link) const;
    /// The file and line of an `Inst::location`; the line is 0 if it has none.
    std::pair<std::string, std::uint32_t> place(Index location) const;
    std::optional<spirv::BuiltIn> built_in(Ref target) const;
    /// Whether a buffer variable, or each member of its block, is NonWritable.
    bool is_non_writable(Ref variable) const;

private:
    template <class Visit>
    void for_each(Ref target, Visit visit) const;

    const Module& module_;
    std::vector<Index> first_;  // by global: 1 + its first annotation
    std::vector<Index> next_;   // by annotation: 1 + the next about the same global
};

/// An array's element type, through all its dimensions.
Ref innermost_type(const Module& module, Ref type);

}  // namespace whittle::ir

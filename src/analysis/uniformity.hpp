// Which invocations compute the same value.
#pragma once

#include "ir/decorations.hpp"
#include "ir/view.hpp"

#include <unordered_map>

namespace whittle::analysis {

/// The invocations that agree, among those that come to the same place in the same round of its loops.
enum class Uniformity : std::uint8_t { Job, Workgroup, Subgroup, Lane };

/// What functions learn of each other.
struct CallFacts {
    struct Parameter {
        Uniformity level = Uniformity::Job;  ///< of what it points to, for a pointer
        bool is_written = false;
    };
    struct Callee {
        std::vector<Parameter> parameters;
        Uniformity result = Uniformity::Job;
        Uniformity control = Uniformity::Job;
    };

    std::vector<Callee> functions;
    std::unordered_map<std::uint32_t, Uniformity> privates;
    bool has_changed = false;
};

class Uniformities {
public:
    /// Without `facts`, whatever comes from another function may differ by lane.
    Uniformities(const ir::View& view, const ir::Decorations& decorations, CallFacts* facts = nullptr);

    /// Of a value as instruction `user` sees it: after a loop, it depends on when each invocation left.
    Uniformity of(ir::Ref value, ir::Index user) const;
    /// Of what an instruction computes, or of the way that a construct takes.
    Uniformity at(ir::Index index) const { return levels_[index]; }
    /// Of whether an invocation comes to an instruction.
    Uniformity control(ir::Index index) const;

private:
    struct Variable {
        Uniformity level = Uniformity::Job;
        ir::Index scope = 0;  // the innermost construct around all its accesses
        ir::Index accesses = 0;
        ir::Index writes = 0;
    };

    void find_scopes();
    bool contains(ir::Index construct, ir::Index index) const {
        return construct == 0 || (index > construct && index <= ends_[construct]);
    }
    Uniformity between(ir::Index index, ir::Index scope, bool loops_only = false) const;
    Uniformity of_operands(ir::Index index) const;
    Uniformity contents(ir::Ref pointer) const;
    void write(ir::Ref pointer, Uniformity level, ir::Index index);
    Uniformity call(ir::Index index);
    Uniformity visit(ir::Index index);
    void visit_all();
    void raise(Uniformity& level, Uniformity to);
    void share(Uniformity& level, Uniformity to);
    CallFacts::Callee& own_facts() const;

    const ir::View view_;
    const ir::Function& function_;
    const ir::Decorations& decorations_;
    CallFacts* facts_;
    std::vector<Uniformity> levels_;
    std::vector<ir::Index> parents_;  // the construct around an instruction, or 0
    std::vector<ir::Index> ends_;     // by construct
    std::unordered_map<ir::Index, Variable> variables_;
    Uniformity returns_ = Uniformity::Job;  // of whether an invocation has left early
    bool has_changed_ = false;
};

/// For each function of the module, following values through calls and private variables.
std::vector<Uniformities> find_uniformities(ir::Module& module, const ir::Decorations& decorations);

}  // namespace whittle::analysis

// Gives values to the specialization constants of a module that has been read already.
#pragma once

#include "ir/module.hpp"

namespace whittle::passes {

struct ConstantValue {
    std::uint32_t id = 0;
    std::uint64_t bits = 0;  ///< of a boolean, 0 or 1
};

/// Knows where one module uses its specialization constants, and bakes values into copies of that module.
class SpecConstants {
public:
    explicit SpecConstants(const ir::Module& module);

    /// Returns the functions that have changed, by their place in the module. They are left to be simplified.
    std::vector<ir::Index> bake(ir::Module& copy, std::span<const ConstantValue> values) const;

private:
    struct Scalar {
        std::uint32_t id;
        ir::Ref constant;
        ir::Index annotation;
    };
    struct Use {
        ir::Index function;
        ir::Index instruction;
        ir::Index operand;  // in the function's array
    };

    std::vector<Scalar> scalars_;     // by id
    std::vector<ir::Ref> derived_;    // the constants and array types that depend on them, in order
    std::vector<ir::Index> lengths_;  // the globals that are the length of an array, sorted
    std::vector<Use> uses_;
};

}  // namespace whittle::passes

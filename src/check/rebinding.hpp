// Other ways in which a host may bind a plan's resources: a buffer that ends early or goes on further, and
// one resource at two bindings.
#pragma once

#include "check/check.hpp"
#include "check/scout.hpp"

namespace whittle::check {

struct Rebinding {
    enum class Kind : std::uint8_t {
        None,  ///< only to look for races
        Shorter,
        Longer,
        Aliased,
    };

    Kind kind = Kind::None;
    std::shared_ptr<const Plan> plan;
    std::string description;  ///< "Source is cut to 52 bytes"
    std::vector<Case> inputs;

    /// Its inputs then have few workgroups, since that is slow.
    bool seeks_races() const { return kind == Kind::None || kind == Kind::Aliased; }
};

/// Makes `view` show the bytes of `owner`, and says so.
std::string alias(Plan& plan, std::uint32_t view, std::uint32_t owner);

/// `check_on_cpu`, on these inputs alone. Only a difference counts as a verdict.
Report check_inputs(const Shader& a, const Shader& b, const CheckOptions& options, const Rebinding& inputs);

/// Two shaders that have agreed so far.
class Rebindable {
public:
    virtual ~Rebindable() = default;
    /// On the usual plan. It is asked before any rebinding is tried.
    virtual bool agrees_on(const Case& input) = 0;
    /// Returns false at a difference.
    virtual bool try_rebinding(const Rebinding& rebinding) = 0;
};

/// Tries each in turn, until one shows a difference. Their inputs are made of the scout's witnesses, and
/// their number grows with `runs`.
void try_rebindings(const Plan& plan, const Scout& scout, std::uint64_t seed, std::uint32_t runs,
                    Rebindable& pair);

}  // namespace whittle::check

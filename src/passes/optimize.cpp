#include <whittle/optimize.hpp>

#include "ir/read.hpp"
#include "ir/write.hpp"
#include "passes/passes.hpp"
#include "passes/peephole.hpp"
#include "spirv/edit.hpp"
#include "support/error.hpp"

#include <cfenv>
#include <map>
#include <new>

namespace whittle {
namespace {

/// An engine's thread may flush denormals or round otherwise, and folding must not.
class DefaultFloats {
public:
    DefaultFloats() {
        std::fegetenv(&callers_);
        std::fesetenv(FE_DFL_ENV);
    }
    DefaultFloats(const DefaultFloats&) = delete;
    DefaultFloats& operator=(const DefaultFloats&) = delete;
    ~DefaultFloats() { std::fesetenv(&callers_); }

private:
    std::fenv_t callers_{};
};

/// One note for each identity on each line.
void explain(const ir::Module& module, std::vector<Diagnostic>& notes) {
    if (module.explanations.empty()) return;
    const ir::Decorations decorations(module);
    std::map<std::pair<std::pair<std::string, std::uint32_t>, std::string_view>, int> counts;
    for (const auto& [location, identity] : module.explanations)
        ++counts[{decorations.place(location), identity}];
    for (const auto& [key, count] : counts) {
        notes.push_back(
            {Severity::Note,
             std::string(key.second) + (count > 1 ? " (" + std::to_string(count) + " times)" : ""),
             key.first.first, key.first.second});
    }
}

void optimize_into(OptimizeResult& result, spirv::WordSpan words, const OptimizeOptions& options) {
    spirv::Binary binary(words);
    const auto edit = [&](spirv::Words edited) {
        result.words = std::move(edited);
        binary = spirv::Binary(result.words);
    };
    if (!options.specializations.empty())
        edit(spirv::specialize(binary, options.specializations, result.diagnostics));
    if (options.strip) edit(spirv::strip_debug_info(binary));
    const bool has_assumptions = spirv::has_assumptions(binary);

    result.outcome = Outcome::Optimized;
    try {
        if (options.level != Level::None) {
            ir::Module module = ir::read(binary, {passes::peephole, options.fast_math});
            module.explains = options.explain;
            passes::run_pipeline(module, options.level);
            explain(module, result.diagnostics);
            result.words = ir::write(module);
        }
    } catch (const Unsupported& reason) {
        result.outcome = Outcome::Copied;
        result.diagnostics.push_back(
            {Severity::Warning, std::string("code copied unchanged: ") + reason.what(), {}});
    }
    if (result.words.empty()) result.words.assign(words.begin(), words.end());
    if (has_assumptions) result.words = spirv::remove_assumptions(spirv::Binary(result.words));
}

}  // namespace

OptimizeResult optimize(std::span<const std::uint32_t> words, const OptimizeOptions& options) {
    const DefaultFloats default_floats;
    OptimizeResult result;
    try {
        optimize_into(result, words, options);
        return result;
    } catch (const Error& error) {
        return {Outcome::Failed, {}, {error.diagnostic()}};
    } catch (const std::bad_alloc&) {
        return {Outcome::Failed, {}, {{Severity::Error, "out of memory", {}}}};
    }
}

}  // namespace whittle

// What `optimize` and a prepared module share.
#pragma once

#include "passes/passes.hpp"

#include <functional>

namespace whittle::passes {

/// The module with the constants, the fixed uniforms and the stripping that the options ask for. Empty if
/// they ask for none.
spirv::Words edit_words(spirv::WordSpan words, const OptimizeOptions& options,
                        std::vector<Diagnostic>& diagnostics);

/// A driver builds its own loops around a function that decodes cooperative matrices, and fills every
/// register. No pass gains there, and the mere order of the blocks can cost a tenth.
bool is_best_as_written(Runner& runner, const spirv::Binary& binary, const OptimizeOptions& options);

/// One note for each identity on each line.
void explain(const ir::Module& module, std::vector<Diagnostic>& notes);
void note_copied(OptimizeResult& result, const Unsupported& reason);

/// Runs `work` with the default float environment, and makes a failed result of whatever it throws.
OptimizeResult guarded_result(const std::function<void(OptimizeResult&)>& work);

}  // namespace whittle::passes

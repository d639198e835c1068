// The choices that `whittle tune` found for one shader, as a text file. docs/tune.md has the format.
#pragma once

#include <whittle/optimize.hpp>

#include "driver/input.hpp"

namespace whittle::driver {

struct Recipe {
    Level level = Level::Speed;
    TuneFor tune_for = TuneFor::Any;
    std::vector<std::string> skips{};
    std::vector<std::string> forces{};

    bool operator==(const Recipe&) const = default;
};

/// A level or a model that `options` have in place of the default stays, and so do the passes that they name.
OptimizeOptions with_recipe(OptimizeOptions options, const Recipe& recipe);

/// The flags of `whittle build` that make the same choices.
std::string as_flags(const Recipe& recipe);

/// The text of a file, which ties the recipe to the input's code. `remark` is one line for its readers.
std::string write_recipe(const Recipe& recipe, const Input& input, const std::string& remark);

/// Throws Error, with the file and the place, if the text is malformed, is of a newer format, or was made for
/// other code than the input's.
Recipe read_recipe(std::string_view bytes, const std::string& file, const Input& input,
                   Diagnostics& diagnostics);

}  // namespace whittle::driver

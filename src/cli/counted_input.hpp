// What `cost` and `mutate` share: a shader with its source, and what runs it on the CPU.
#pragma once

#include "cli/comparison.hpp"
#include "script/script.hpp"
#include "spirv/source_text.hpp"

namespace whittle::cli {

class CountedInput {
public:
    struct Loaded {
        driver::Input input;
        check::Shader shader;
        spirv::SourceTexts sources;
    };

    /// `runs` holds the default.
    void declare(Options& options);
    /// Throws UsageError for options that a script leaves no use for.
    Loaded load(const std::string& path, driver::Diagnostics& diagnostics);
    /// Throws UsageError if an option shapes generated inputs, whose place `instead` takes. Not for --seed
    /// and
    /// --entry, which may have other uses.
    void refuse_generated(const std::string& instead) const;
    /// Null without --script.
    const script::Script* script() const { return script_ ? &*script_ : nullptr; }
    /// The name of the script's shader that an input stands for.
    std::string replaced(const Loaded& loaded) const;
    bool has_script() const { return !script_path_.empty(); }

    check::CheckOptions check;

private:
    driver::InputOptions input_;
    std::vector<Specialization> constants_;
    std::uint32_t runs_ = 0;  ///< if it is given
    std::string script_path_;
    std::string shader_name_;
    std::optional<script::Script> script_;
};

}  // namespace whittle::cli

#include "cli/counted_input.hpp"

#include "cli/shared_options.hpp"
#include "support/files.hpp"

namespace whittle::cli {

void CountedInput::declare(Options& options) {
    options.group("Inputs");
    options.option("--script", "FILE", "Run this AmberScript, not generated inputs", script_path_);
    options.option("--shader", "NAME", "The script's shader that the input stands for", shader_name_);
    options.option("--runs", "N", "How many inputs to generate (default " + std::to_string(check.runs) + ')',
                   runs_, 1U);
    declare_job_options(options, check.job, check.seed);
    declare_subgroup_option(options, check.subgroup_size);
    declare_spec_option(options, constants_);
    declare_input_options(options, input_);
}

void CountedInput::refuse_generated(const std::string& instead) const {
    if (runs_ != 0 || check.job.groups || check.job.words != check::JobOptions().words ||
        check.job.has_given_data())
        throw UsageError(
            "--runs, --groups, --words, --image-size and --data are for generated inputs, so they cannot go "
            "with " +
            instead);
}

CountedInput::Loaded CountedInput::load(const std::string& path, driver::Diagnostics& diagnostics) {
    if (!has_script() && !shader_name_.empty()) throw UsageError("--shader needs --script");
    if (has_script()) refuse_generated("--script");
    if (runs_ != 0) check.runs = runs_;
    input_.glsl.debug_info = true;
    Loaded loaded{load_valid(path, input_, constants_, diagnostics, true), {}, {}};
    loaded.shader = {loaded.input.name, loaded.input.words};
    loaded.sources = spirv::embedded_sources(spirv::Binary(loaded.input.words));
    // The text in the module may be a rewritten one. No file is read because a module names it.
    if (loaded.input.kind == driver::InputKind::Glsl) {
        std::vector<std::string> files = loaded.input.includes;
        if (!file_identity(path).empty()) files.push_back(path);
        for (const std::string& file : files) loaded.sources[file] = spirv::split_lines(read_file(file));
    }
    if (has_script() && !script_) script_ = script::load(script_path_, input_, diagnostics);
    return loaded;
}

std::string CountedInput::replaced(const Loaded& loaded) const {
    return script::choose_shader(*script(), shader_name_, loaded.input.name, loaded.input.words).name;
}

}  // namespace whittle::cli

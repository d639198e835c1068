// What `check`, `bench` and `tune` share: two shaders, a device, and how to run them.
#pragma once

#include "check/report.hpp"
#include "check/scripted.hpp"
#include "cli/command.hpp"
#include "driver/input.hpp"

namespace whittle::cli {

/// --seed, --entry, --groups, --words, --image-size and --data
void declare_job_options(Options& options, check::JobOptions& job, std::uint64_t& seed);
void declare_subgroup_option(Options& options, std::uint32_t& size);

/// Loads and validates an input, and bakes in the constants. One that `is_run` needs the validator's verdict.
driver::Input load_valid(const std::string& path, const driver::InputOptions& options,
                         std::span<const Specialization> constants, driver::Diagnostics& diagnostics,
                         bool is_run = false);

/// The shader that another is compared with. It may be a variant, in which the constants are baked already.
driver::Input load_second(const std::string& path, const driver::InputOptions& options,
                          std::span<const Specialization> constants, driver::Diagnostics& diagnostics);

/// The pass that made the build of `input` differ from it, as `compare` sees that.
std::optional<passes::Culprit> find_culprit(
    const driver::Input& input, const driver::BuildOptions& build, check::CheckOptions options,
    const std::function<check::Report(const check::Shader& built, const check::CheckOptions&)>& compare);

/// Whether an option of `declare_pass_options` is given, other than --assume-in-bounds.
bool has_build_flags(const OptimizeOptions& optimize);
/// For a command that was given two shaders: throws UsageError if a flag says how to build the second.
void refuse_build_flags(bool has_level, const OptimizeOptions& optimize);
/// The second shader, where the user gave none.
check::Shader own_build(const driver::Input& input, const driver::BuildOptions& build,
                        driver::Diagnostics& diagnostics);

/// Throws UsageError if --save names no file, or one of the two shaders.
void refuse_to_save_over(const std::string& save, const std::string& a, const std::string& b);
/// Writes a script to where --save says, or else names it after `a`. Returns its path, or nothing after a
/// warning.
std::string save_repro(const std::string& save, const std::string& a, driver::Diagnostics& diagnostics,
                       const std::function<std::string()>& script);

/// --on
void declare_backend_option(Options& options, bool& on_vulkan);
/// Prints the messages and ends the process, since the device is still busy.
[[noreturn]] void end_after_timeout(const driver::Diagnostics& diagnostics);

class Comparison : public Command {
public:
    Exit run() override;

protected:
    void declare_comparison(Options& options);
    driver::Input load(const std::string& path) {
        return load_valid(path, input_, constants_, diagnostics, true);
    }
    /// Prints `output` if there is any to print, and gives the verdict's exit status.
    Exit finish(const check::Setting& setting, const check::Report& report, const std::string& output);

    bool has_script() const { return !script_.empty(); }
    /// The two shaders.
    virtual std::pair<check::Shader, check::Shader> shaders() = 0;
    /// `backend` is null on the CPU, and `scripted` for generated inputs.
    virtual Exit compare(const check::Shader& a, const check::Shader& b, check::VulkanBackend* backend,
                         const check::Scripted* scripted, check::Setting setting) = 0;
    /// Where the report has a difference, it saves a script that repeats it, and says so in `setting`.
    void save(const check::Shader& a, const check::Shader& b, const check::Report& report,
              check::Setting& setting);

    std::string a_;
    std::string b_;
    driver::InputOptions input_;
    std::vector<Specialization> constants_;
    check::CheckOptions options_;
    double timeout_ = 20;
    bool json_ = false;
    bool on_vulkan_ = true;

private:
    std::string device_;
    std::string script_;
    std::string shader_;
    std::string save_;
};

}  // namespace whittle::cli

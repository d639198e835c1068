// What `check` and `bench` share: two inputs, a device, and how to run them.
#pragma once

#include "check/report.hpp"
#include "cli/command.hpp"
#include "driver/input.hpp"

namespace whittle::cli {

class Comparison : public Command {
public:
    Exit run() override;

protected:
    void declare_comparison(Options& options);
    /// Loads and validates an input.
    driver::Input load(const std::string& path);
    /// Prints `output` if there is any to print, and gives the verdict's exit status.
    Exit finish(const check::Setting& setting, const check::Report& report, const std::string& output);

    /// The two shaders.
    virtual std::pair<check::Shader, check::Shader> shaders();
    virtual Exit compare(const check::Shader& a, const check::Shader& b, check::VulkanBackend& backend,
                         const check::Setting& setting) = 0;

    std::string a_;
    std::string b_;
    driver::InputOptions input_;
    check::CheckOptions options_;
    bool json_ = false;
    std::string device_;

private:
    double timeout_ = 20;
};

}  // namespace whittle::cli

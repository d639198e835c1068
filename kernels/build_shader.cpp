// `whittle build` for the kernels' own shaders, which the whittle program contains and so cannot build.
// Usage: whittle-build-shader SOURCE FOLDER NAME [DEFINE...]
// It writes NAME.spv, its depfile NAME.spv.d, and the C header NAME.h.
#include "driver/build.hpp"
#include "driver/c_header.hpp"
#include "driver/depfile.hpp"
#include "support/error.hpp"
#include "support/files.hpp"
#include "support/process.hpp"
#include "support/terminal.hpp"

int main(int argc, char** argv) {
    using namespace whittle;
    prepare_process();
    driver::Diagnostics diagnostics;
    try {
        if (argc < 4) throw Error("usage: whittle-build-shader SOURCE FOLDER NAME [DEFINE...]");
        driver::BuildOptions options;
        options.input.target.set_environment("vulkan1.1");
        options.optimize.assume_in_bounds = true;
        // The kernels are tuned by hand, with their times measured in this form.
        options.optimize.tune_for = TuneFor::Literal;
        for (int i = 4; i < argc; ++i)
            options.input.glsl.macros.push_back(glsl::parse_macro(argv[i]).value());
        driver::Input input = driver::load_input(argv[1], options.input, diagnostics);
        const spirv::Words words = driver::build(input, options, diagnostics);

        const std::string stem = std::string(argv[2]) + '/' + argv[3];
        input.includes.emplace_back(argv[1]);
        make_folder(argv[2]);
        write_file(stem + ".spv.d", driver::depfile(driver::escape_for_make(stem + ".spv"), input.includes));
        write_file(stem + ".spv", as_bytes(words));
        write_file(stem + ".h", driver::c_header(argv[3], words));
    } catch (const Error& error) {
        diagnostics.push_back(error.diagnostic());
    } catch (const std::exception& error) {
        diagnostics.push_back({Severity::Error, error.what(), {}});
    }
    for (const Diagnostic& diagnostic : diagnostics) report(diagnostic);
    return diagnostics.empty() ? 0 : 1;
}

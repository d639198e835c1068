// Runs the subroutine tests of an installed piglit.
#include "subroutines/stage.hpp"
#include "support/files.hpp"
#include "support/text.hpp"
#include "vulkan/canvas.hpp"

#include <bit>
#include <filesystem>
#include <sstream>

namespace whittle::testing {
namespace {

/// The paths and texts of the tests that have the keyword.
std::map<std::string, std::string> piglit_tests(bool scripts) {
    std::map<std::string, std::string> tests;
    for (const char* folder : {"arb_shader_subroutine", "arb_explicit_uniform_location",
                               "arb_arrays_of_arrays", "arb_enhanced_layouts"}) {
        std::error_code absent;
        for (const auto& entry : std::filesystem::recursive_directory_iterator(
                 std::string(WHITTLE_PIGLIT_DIR "/tests/spec/") + folder, absent)) {
            if (!entry.is_regular_file() || (entry.path().extension() == ".shader_test") != scripts) continue;
            const std::string text = read_file(entry.path().string());
            if (contains(text, "subroutine")) tests[entry.path().string()] = text;
        }
    }
    return tests;
}

TEST(Piglit, CompilerAndLinkerTestsGiveTheirResults) {
    const auto tests = piglit_tests(false);
    if (tests.empty()) GTEST_SKIP() << "piglit is not installed";
    const Scratch scratch;
    for (const auto& [path, text] : tests) {
        // OpenGL compiles a file without main, and whittle always links.
        glsl::Options options = opengl();
        if (!contains(text, "void main"))
            options.linked = {scratch.write("main.glsl", "#version 150\nvoid main() {}\n")};
        const std::string error = error_of(text, path, options);
        EXPECT_EQ(error.empty(), static_cast<bool>(contains(text, "expect_result: pass"))) << path << '\n'
                                                                                           << error;
        EXPECT_TRUE(error.empty() || (error.starts_with(path + ':') && error[path.size() + 1] != ' '))
            << error;
    }
    EXPECT_GE(tests.size(), 35U);
}

/// The commands of shader_runner that these tests have.
class Script {
public:
    Script(const vulkan::Device& device, const std::string& fragment, spirv::Dispatch mode)
        : vertex_(build("#version 150\nvoid main() { gl_Position = " + std::string(kCorners) + "; }",
                        "a.vert", opengl())),
          fragment_(build(fragment, "a.frag", opengl(mode))),
          canvas_(device, layout(), 4, 4) {}

    void run(std::string_view lines) {
        while (!lines.empty()) {
            const std::string line(trim(take_line(lines)));
            if (line.empty() || line.starts_with('#')) continue;
            if (line.starts_with("newlist")) {
                const std::size_t end = lines.find("endlist");
                list_ = lines.substr(0, end);
                lines.remove_prefix(end + 7);
                if (line.ends_with("EXECUTE")) run(list_);
            } else {
                command(line);
            }
        }
    }

    int probes = 0;

private:
    workload::Layout layout() {
        workload::Layout result;
        data_ = {};
        fragment_.describe(result, data_);
        return result;
    }

    void command(std::string_view line) {
        std::istringstream words;
        const auto is = [&](std::string_view start) {
            if (line.starts_with(start)) words.str(std::string(line.substr(start.size())));
            return line.starts_with(start);
        };
        std::string name;
        std::string value;
        if (is("clear color")) {
            for (float& channel : color_) words >> channel;
        } else if (is("clear")) {
            canvas_.clear(color_);
        } else if (is("subuniform GL_FRAGMENT_SHADER") && words >> name >> value) {
            fragment_.choose(name, value);
        } else if (is("uniform float") && words >> name >> value) {
            fragment_.values[name] = std::bit_cast<std::uint32_t>(std::stof(value));
        } else if (is("uniform int") && words >> name >> value) {
            fragment_.values[name] = static_cast<std::uint32_t>(std::stoi(value));
        } else if (line == "draw rect -1 -1 2 2") {
            const std::vector<workload::Constant> constants = fragment_.constants();
            if (!pipeline_ || !constants.empty())
                pipeline_ = canvas_.load(vertex_, fragment_.words, constants);
            layout();
            canvas_.draw(*pipeline_, data_, 4);
        } else if (is("probe all rgba")) {
            std::array<double, 4> wanted{};
            for (double& channel : wanted) words >> channel;
            for (std::size_t i = 0; i < canvas_.pixels().size(); ++i)
                ASSERT_NEAR(canvas_.pixels()[i] / 255.0, wanted[i % 4], 0.01) << line;
            ++probes;
        } else if (line == "calllist") {
            run(list_);
        } else {
            ASSERT_EQ(line, "deletelist");
            list_ = {};
        }
    }

    spirv::Words vertex_;
    Stage fragment_;
    workload::Data data_;
    vulkan::Canvas canvas_;
    std::optional<vulkan::Canvas::Pipeline> pipeline_;
    std::array<float, 4> color_{};
    std::string_view list_;
};

using PiglitDrawn = OnDevice;

TEST_F(PiglitDrawn, ExecutionTestsPassInEachMode) {
    const auto tests = piglit_tests(true);
    if (tests.empty()) GTEST_SKIP() << "piglit is not installed";
    for (const auto& [path, text] : tests) {
        ASSERT_TRUE(contains(text, "[vertex shader passthrough]"));
        const std::size_t shader = text.find('\n', text.find("[fragment shader]"));
        const std::size_t commands = text.find("[test]");
        for (const spirv::Dispatch mode : kModes) {
            SCOPED_TRACE(path + ' ' + spirv::dispatch_name(mode));
            Script script(device(), text.substr(shader, commands - shader), mode);
            script.run(std::string_view(text).substr(commands + 6));
            EXPECT_GE(script.probes, 2);
        }
    }
    EXPECT_GE(tests.size(), 10U);
}

}  // namespace
}  // namespace whittle::testing

#include "driver/host_code.hpp"

#include "hoist/c_source.hpp"
#include "passes/interface/host_work.hpp"
#include "spirv/edit.hpp"
#include "spirv/reflect.hpp"
#include "support/error.hpp"
#include "support/files.hpp"

#include <algorithm>

namespace whittle::driver {
namespace {

using spirv::DescriptorPlace;
using std::to_string;

/// A file's name, fit for a comment.
std::string plain(std::string text) {
    std::ranges::replace_if(
        text, [](char c) { return c < ' ' || c > '~' || c == '*' || c == '\\' || c == '?'; }, '_');
    return text;
}

class Writer {
public:
    Writer(const std::string& name, spirv::WordSpan built)
        : duties(spirv::read_host_duties(spirv::Binary(built))), name_(name), built_(built) {}

    std::string shared() const {
        if (!duties.block) return {};
        std::string text = "#define " + name_ + "_DERIVED_SET " + to_string(duties.block->set) +
                           "\n#define " + name_ + "_DERIVED_BINDING " + to_string(duties.block->binding) +
                           "\n\n/* The derived block: a uniform buffer in std140. */\nstruct " + name_ +
                           "_derived {";
        for (std::size_t i = 0; i < duties.program.results.size(); ++i)
            text += (i % 4 == 0 ? "\n    WHITTLE_UINT w" : " w") + to_string(i) + (i % 4 == 3 ? ';' : ',');
        return text + "\n};\n";
    }

    std::string derive() {
        if (!duties.block) return {};
        const std::string type = "struct " + name_ + "_derived";
        const std::vector<std::uint32_t>& words = duties.program.results;
        std::string text = "\nWHITTLE_STATIC_ASSERT(" + name_ + "_derived_size, sizeof(" + type +
                           ") == " + to_string(duties.block_size()) + ");\n";
        for (std::size_t i = 0; i < words.size(); i += 4) {
            text += "WHITTLE_STATIC_ASSERT(" + name_ + "_derived_offset_" + to_string(i) + ", offsetof(" +
                    type + ", w" + to_string(i) + ") == " + to_string(4 * i) + ");\n";
        }
        text += "\n/* Fills the derived block from the bytes of the job's blocks. */\n" +
                function("void", "_derive", {{type + " *", "derived"}}, {}, duties.program);
        for (std::size_t i = 0; i < words.size(); ++i)
            text += "    derived->w" + to_string(i) + " = s" + to_string(words[i]) + ";\n";
        return text + "}\n";
    }

    std::string accepts(const hoist::Guard& test) {
        std::string text = "\n/* False for a job that breaks an ASSUME: the shader must not run on it.";
        if (!test.untested.empty())
            text += "\n   These depend on more than the host knows, and are not tested in full:";
        for (const auto& [file, line] : test.untested) {
            text += "\n     " +
                    (line != 0 ? plain(file.substr(file.find_last_of("/\\") + 1)) + ':' + to_string(line)
                               : "one or more without a line: build with -g");
        }
        Parameters groups;
        if (std::ranges::count(spirv::reflect(built_).entry_points, spirv::ExecutionModel::GLCompute,
                               &spirv::reflection::EntryPoint::model) != 0)
            groups = {{"uint32_t ", "groups_x"}, {"uint32_t ", "groups_y"}, {"uint32_t ", "groups_z"}};
        return text + " */\n" + function("bool", "_accepts", {}, groups, test.program) + "    return s" +
               to_string(test.program.results[0]) + " != 0;\n}\n";
    }

    const spirv::HostDuties duties;

private:
    using Parameters = std::vector<std::pair<std::string, std::string>>;

    /// Every block is a parameter, read or not, so that an edit to the shader's code changes no call.
    hoist::BlockNames blocks() const {
        const spirv::Reflection interface = spirv::reflect(built_);
        hoist::BlockNames names;
        for (const spirv::reflection::Descriptor& block : interface.descriptors) {
            const DescriptorPlace place{block.set, block.binding.value_or(0)};
            if (block.descriptor_type == spirv::reflection::DescriptorType::UniformBuffer && block.binding &&
                block.count == 1 && place != duties.block)
                names[place] = "set" + to_string(place.set) + "_binding" + to_string(place.binding);
        }
        if (!interface.push_constants.empty()) names[spirv::kPushPlace] = "push_constants";
        return names;
    }

    /// Up to its last statement.
    std::string function(const std::string& type, const char* suffix, Parameters parameters,
                         const Parameters& last, const spirv::HostProgram& program) const {
        const hoist::BlockNames names = blocks();
        for (const auto& [place, name] : names) parameters.emplace_back("const void *", name);
        parameters.insert(parameters.end(), last.begin(), last.end());
        const std::string statements = hoist::c_statements(program, names);
        std::string list;
        std::string unused;
        for (const auto& [kind, name] : parameters) {
            list.append(list.empty() ? "" : ", ").append(kind).append(name);
            if (name != "derived" && statements.find(name + ',') == std::string::npos &&
                statements.find(name + ';') == std::string::npos)
                unused += "    (void)" + name + ";\n";
        }
        return "static inline " + type + ' ' + name_ + suffix + '(' + (list.empty() ? "void" : list) +
               ") {\n" + statements + unused;
    }

    const std::string& name_;
    spirv::WordSpan built_;
};

hoist::Guard test_of(const Input& input, const BuildOptions& options,
                     std::span<const DescriptorPlace> made_uniform) {
    Diagnostics said_before;
    const auto make = [&](const Input& source) {
        const spirv::Words words = edited(source, options, said_before);
        const spirv::Words baked =
            spirv::specialize(spirv::Binary(words), options.optimize.specializations, said_before);
        return passes::make_guard(spirv::Binary(baked), made_uniform);
    };
    try {
        hoist::Guard test = make(input);
        if (test.untested.empty() || input.kind != InputKind::Glsl || options.input.glsl.debug_info ||
            file_identity(input.name).empty())
            return test;
        // Only to learn their lines.
        InputOptions with_lines = options.input;
        with_lines.glsl.debug_info = true;
        test.untested = make(load_input(input.name, with_lines, said_before)).untested;
        return test;
    } catch (const Unsupported&) {
        // The code was copied unchanged, so it relies on no ASSUME.
        return {{{{spirv::Op::Constant, {1}}}, {0}}, {{}}};
    }
}

}  // namespace

HostCode host_code(const std::string& name, const Input& input, const BuildOptions& options,
                   spirv::WordSpan built) {
    Writer writer(name, built);
    HostCode header{writer.shared(), writer.derive()};
    if (spirv::has_assumptions(spirv::Binary(input.words)))
        header.host += writer.accepts(test_of(input, options, writer.duties.made_uniform));
    if (!header.host.empty()) header.host.insert(0, '\n' + std::string(hoist::c_prelude()));
    return header;
}

}  // namespace whittle::driver

// Loads GLSL, a SPIR-V binary or SPIR-V text as words.
#pragma once

#include <whittle/diagnostic.hpp>

#include "glsl/compile.hpp"
#include "spirv/binary.hpp"
#include "spirv/target.hpp"
#include "spirv/text.hpp"
#include "spirv/validate.hpp"

#include <string>
#include <string_view>
#include <vector>

namespace whittle::driver {

enum class InputKind : std::uint8_t { Glsl, Binary, Text };

enum class Coverage : std::uint8_t { AsGiven, Native, Emulate };

struct StageFile {
    std::string path;
    std::optional<glsl::Stage> stage{};  ///< if the command line gives it
};

struct InputOptions {
    glsl::Options glsl;
    spirv::Target target;
    /// With --opengl: the paths of the program's earlier stages, each of which is built on its own.
    std::vector<std::string> previous_stages;
    bool d3d_coverage = false;
    Coverage coverage = Coverage::AsGiven;
    /// Without those: the command's other inputs that have this one's stem.
    std::vector<StageFile> siblings{};
    /// SPIR-V may be as an HLSL compiler writes it before legalization.
    bool legalizes = false;
};

struct Input {
    std::string name;  ///< for messages
    InputKind kind = InputKind::Binary;
    spirv::Words words;                       ///< whole instructions, in this machine's byte order
    std::vector<std::string> includes;        ///< of GLSL
    std::vector<spirv::OpcodePlace> opcodes;  ///< of SPIR-V text
    bool is_legalized = false;
};

/// Messages in the order they arose. A function that takes one adds its warnings, and all errors but the
/// last, which it throws.
using Diagnostics = std::vector<Diagnostic>;

/// The content tells the kind; the extension only where the content does not. Throws Error.
InputKind detect_kind(std::string_view bytes, const std::string& name);

/// Makes valid what an HLSL compiler wrote. Throws Error.
void legalize(Input& input);

/// Reads a file ("-" is standard input), and compiles or assembles it if need be. It does not validate.
/// Throws Error, which names the file.
Input load_input(const std::string& path, const InputOptions& options, Diagnostics& diagnostics);

/// The same, for bytes that are already in memory.
Input parse_input(std::string_view bytes, const std::string& name, const InputOptions& options,
                  Diagnostics& diagnostics);

/// Only runs the preprocessor on a GLSL file, whose output goes to `text`. The input has no words. Throws
/// Error.
Input preprocess_input(const std::string& path, const InputOptions& options, std::string& text,
                       Diagnostics& diagnostics);

/// Throws Error if the module is invalid. With no verdict it adds nothing: the caller knows what that means.
spirv::Validation validate_input(const Input& input, const spirv::Target& target, Diagnostics& diagnostics);

/// The least that is asked of a module which is not validated: throws Error if it is cut short.
void require_complete(const Input& input);

/// Adds the messages of one step, with `file` where they name none, and throws its last error if it has one.
void take_diagnostics(Diagnostics step, const std::string& file, Diagnostics& diagnostics);

/// In a catch block: throws the Error or Unsupported again, with `file` if it names none.
[[noreturn]] void rethrow_in(const std::string& file);

}  // namespace whittle::driver

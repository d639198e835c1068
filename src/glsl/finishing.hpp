// What the steps that finish a rewritten shader's module share.
#pragma once

#include "glsl/interface.hpp"
#include "spirv/editor.hpp"
#include "spirv/opengl_records.hpp"

#include <deque>

namespace whittle::glsl {

using spirv::Decoration;
using spirv::DescriptorPlace;
using spirv::Id;
using spirv::Instruction;
using spirv::Op;
using spirv::StorageClass;
using spirv::Words;

/// glslang's name for the block of loose uniforms.
inline constexpr std::string_view kDefaultBlock = "gl_DefaultUniformBlock";

struct Variable {
    Id id = 0;
    StorageClass storage{};
    Instruction type;
    Instruction element;  ///< the type inside any arrays
    bool is_block = false;
    std::optional<DescriptorPlace> place;  ///< if it has a binding
    std::string name;                      ///< by which OpenGL knows it: a block has the name of its type
};

/// The module of one stage.
struct StageModule {
    /// Throws Error.
    StageModule(std::string path, spirv::WordSpan words);

    /// Null if there is none.
    const Variable* find(std::string_view name) const;
    spirv::reflection::Type describe(const Instruction& type) const;
    /// The variables that a function names.
    std::set<Id> used_variables() const;

    std::string file;
    spirv::Binary binary;
    spirv::Declarations declared;
    std::vector<Variable> variables;  ///< by name
    spirv::OpenGlRecords records;
};

/// What must be the same in two types; each takes in those before it.
enum class Match : std::uint8_t { Shape, MemberNames, Layout };

/// Nothing if the types match; else "is vec3 here, and vec4 in a.vert".
std::optional<std::string> difference(const spirv::reflection::Type& here,
                                      const spirv::reflection::Type& there, const std::string& file,
                                      Match match);

struct Finishing {
    Finishing(spirv::WordSpan words, const Rewritten& rewritten, std::vector<Diagnostic>& all_warnings);

    /// A message at the declaration of a global name: "'name': cause".
    Diagnostic about(const std::string& name, Severity severity, const std::string& cause) const;
    [[noreturn]] void fail(const std::string& name, const std::string& cause) const;

    const Rewritten& shader;
    std::vector<Diagnostic>& warnings;
    StageModule own;  ///< as it was, but each step adds to its records
    spirv::Editor editor;
    std::deque<StageModule> earlier, later;
    std::map<Id, DescriptorPlace> places;      ///< of all resources, once they are numbered
    std::set<std::uint32_t> output_locations;  ///< likewise
    bool has_second_source = false;            ///< an output has index 1, so there is one draw buffer
};

// The steps, in their order. Each throws Error.

void number_bindings(Finishing& module);
/// Matches the inputs with the outputs of the stage before.
void number_locations(Finishing& module);
/// Records initializers and locations, places atomic counters, and compares the uniforms with other stages'.
void finish_uniforms(Finishing& module);
void lower_built_ins(Finishing& module);
/// From OpenGL's depth in clip space, -w to w, to Vulkan's, 0 to w.
void convert_depth(Finishing& module);

/// The OpReturns that end the entry point.
std::vector<Instruction> exits_of(const spirv::Editor& editor);

}  // namespace whittle::glsl

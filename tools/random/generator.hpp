// The state of writing one shader. shader.cpp and mixed.cpp write its outline, statements.cpp and
// expressions.cpp the rest.
//
// C++ leaves open the order in which operands and arguments are evaluated, so no expression here may draw
// random numbers in two of them: a seed would give another shader under another compiler.
#pragma once

#include "check/random.hpp"
#include "random/features.hpp"
#include "random/idioms.hpp"
#include "random/patterns.hpp"
#include "random/shader.hpp"
#include "random/types.hpp"

#include <optional>
#include <set>
#include <string>
#include <vector>

namespace whittle::random {

/// Something to read or write. `name` is any GLSL that denotes it, such as "cells[gid]".
struct Variable {
    std::string name;
    const Type* type = nullptr;
    bool writable = true;
};

struct Function {
    enum class Direction : std::uint8_t { In, ConstIn, Out, InOut };
    struct Parameter {
        const Type* type;
        Direction direction;
        bool written() const { return direction >= Direction::Out; }
    };

    std::string name;
    const Type* result = nullptr;  ///< null for void
    std::vector<Parameter> parameters;
    bool pure = false;  ///< writes nothing but its own variables and parameters
    bool called = false;
    std::uint32_t inlined_size = 0;  ///< statements, with its calls inlined
    std::uint32_t steps = 0;         ///< statements that it executes at most
};

class Generator {
public:
    Generator(std::uint64_t seed, const ShaderOptions& options) : random_(seed), options_(options) {}

    std::string shader();

private:
    using Depth = std::uint32_t;

    struct Expression {
        std::string text;
        const Type* type;
    };
    struct Scope {
        std::size_t variables;
        std::size_t expressions;
    };
    /// Where in a function the next statement goes.
    struct Position {
        std::uint32_t nesting = 0;
        std::uint32_t repeats = 1;  ///< how often it runs at most, per call
        bool can_break = false;
        bool can_continue = false;
        bool can_return = true;
    };

    // shader.cpp
    void make_types();
    void declare_interface();
    void declare_constants();
    void declare_globals();
    void define_functions(std::uint32_t size);
    void define_function(std::uint32_t size);
    void define_main(std::uint32_t size);
    void exchange();
    std::string preamble();
    const Type* numeric_type();
    const Type* integer_type();
    const Type* any_type();

    // mixed.cpp
    std::string mixed_shader();
    void declare_blocks();
    void declare_compute_interface();
    void declare_varyings();
    void define_mixed_main(std::uint32_t size);
    std::string used_resources();
    std::uint32_t size_of(Base base);
    const Type* sized_number(bool is_integer);
    void define_tame(const Type* type);
    Variable input(const std::string& name, const Type* type);
    bool can_use(const Feature& feature) const;
    void feature();

    // statements.cpp
    void line(const std::string& text);
    std::string new_name(char prefix);
    Scope open_scope() const { return {locals_.size(), expressions_.size()}; }
    void close_scope(Scope scope);
    void observe_scope(Scope scope);
    void observe(const std::string& value, const Type* type);
    void statements(std::uint32_t count);
    std::uint32_t statement(std::uint32_t most);
    void block(std::uint32_t count, std::uint32_t jump_chance);
    void simple_statement();
    std::string declare(const Type* type, const std::string& value);
    void declare_then_assign();
    std::string assignment();
    void call_statement(Function& callee);
    void memory_statement();
    void two_results();
    void rounded_floats();
    void idiom(std::span<const Idiom> forms);
    void job_value();
    std::string choose(std::string_view pattern);
    void branch(std::uint32_t count);
    void loop(std::uint32_t count);
    void switch_statement(std::uint32_t count);
    void jump();
    void return_statement();

    // expressions.cpp
    std::string value(const Type* type) { return expression(type, random_.between(1, 2)); }
    std::string condition();
    std::string expression(const Type* type, Depth depth);
    std::string pure_expression(const Type* type, Depth depth);
    std::string operation(const Type* type, Depth depth);
    std::string scalar_or_vector_operation(const Type* type, Depth depth);
    std::string aggregate(const Type* type, Depth depth);
    std::string comparison(std::uint32_t width, Depth depth);
    std::string construct(const Type* type, Depth depth);
    std::string leaf(const Type* type);
    std::string literal(const Type* type);
    std::string integer_literal(const Type* type, char kind);
    std::string swizzle(std::uint32_t from, std::uint32_t to, bool distinct);
    std::string index(std::uint32_t length);
    std::string slice_word(const std::string& offset);
    std::optional<std::string> place(const Type* type, bool to_write);
    std::optional<std::string> side_effect(const Type* type, Depth depth);
    std::optional<std::string> call_returning(const Type* type, Depth depth);
    bool can_call(const Function& callee) const;
    std::string call(Function& callee, const std::vector<std::string>& arguments);
    std::string expand(const Patterns& patterns, const Type* type, Depth depth);
    std::string type_name(char hole, const Type* type);
    std::string expand(std::string_view pattern, const Type* type, Depth depth);
    std::string operand(char hole, const Type* type, std::uint32_t other_width, Depth depth);

    check::Random random_;
    ShaderOptions options_;
    Types types_;
    std::vector<const Type*> aggregates_;
    const Type* buffer_struct_ = nullptr;  ///< the one that is read and written whole
    std::vector<Variable> globals_;        ///< the interface too
    std::vector<Variable> private_globals_;
    std::vector<Variable> uniforms_;
    std::vector<Variable> locals_;
    std::vector<Expression> expressions_;  ///< earlier ones without side effects, to repeat
    std::vector<Function> functions_;
    std::set<std::string> hidden_literal_types_;
    Function current_;
    std::uint32_t current_size_ = 0;  ///< the statements that it is to have
    Position position_;
    std::string text_;
    std::uint32_t indent_ = 0;
    std::uint32_t names_ = 0;
    std::uint32_t calls_ = 0;
    std::uint32_t float_chance_ = 0;
    std::uint32_t vector_chance_ = 0;
    std::uint32_t idiom_chance_ = 0;
    bool side_effects_ = true;  ///< the expression being written may have some
    bool constant_ = false;     ///< it has only constants, which glslang cannot fold
    bool indexing_ = false;     ///< it is an index
    bool has_shared_ = false;
    bool has_staged_ = false;
    bool has_rounded_floats_ = false;
    // Of a mixed shader:
    Stage stage_ = kCompute;
    std::uint32_t sized_chance_ = 0;
    std::uint32_t sizes_[2] = {};      ///< that it leans to, beside 32 bits
    std::uint32_t themes_ = 0;         ///< a bit for each of kThemes
    bool has_packed_vectors_ = false;  ///< in shared memory, or in a buffer with scalar layout
    const Type* tile_ = nullptr;       ///< of the shared array
    std::vector<Variable> inputs_;
    std::vector<Variable> outputs_;  ///< and whatever else main gives its first value
    std::vector<const Type*> tamed_;
};

/// Gives a variable another value until the end of the scope.
template <typename T>
class Override {
public:
    Override(T& variable, T value) : variable_(variable), saved_(variable) { variable_ = value; }
    ~Override() { variable_ = saved_; }
    Override(const Override&) = delete;
    Override& operator=(const Override&) = delete;

private:
    T& variable_;
    T saved_;
};

std::string join(const std::vector<std::string>& items);

}  // namespace whittle::random

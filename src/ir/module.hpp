#pragma once

#include "ir/function.hpp"
#include "support/number.hpp"

#include <array>
#include <optional>
#include <string_view>
#include <vector>

namespace whittle::ir {

enum class TypeKind : std::uint8_t {
    None,
    Void,
    Bool,
    Int,
    Float,
    Vector,
    Matrix,
    Array,
    Struct,
    Pointer,
    Handle,
    Other
};

/// The longest vector that the IR looks into.
inline constexpr Index kMaxLanes = 16;

struct Type {
    TypeKind kind = TypeKind::None;
    TypeKind lane_kind = TypeKind::None;  ///< of a scalar or vector: Bool, Int or Float
    std::uint8_t width = 0;               ///< of a lane, in bits
    bool is_signed = false;
    bool is_plain = false;         ///< a phi and an undefined value may have it
    bool is_storage_only = false;  ///< holds numbers that the module may only load, store and convert
    bool is_ordered = false;       ///< holds a volatile or coherent member
    bool is_buffer_block = false;
    Index count = 0;  ///< of elements or members; 0 if not known
    Ref element;      ///< of a vector, matrix or array; the pointee of a pointer
    StorageClass storage = StorageClass::Function;

    bool is_vector() const { return kind == TypeKind::Vector; }
    bool is_aggregate() const {
        return kind == TypeKind::Matrix || kind == TypeKind::Array || kind == TypeKind::Struct;
    }
    /// 1 for a scalar, 0 for what is neither scalar nor vector.
    Index lanes() const { return is_vector() ? count : lane_kind != TypeKind::None ? 1 : 0; }
};

/// A type, constant, variable, function, string or any other instruction outside functions.
///
/// Scalar constants, booleans too, are `Op::Constant` with their value in `bits`.
struct Global {
    Inst inst;
    /// A scalar constant's value, zero-extended; else an index: of the type, the function, or a string's
    /// annotation.
    std::uint64_t bits = 0;
    bool is_kept = false;     ///< part of the interface, so written even if unused
    bool is_ordered = false;  ///< a variable whose accesses keep their number and order
    bool is_volatile = false;
    bool is_restrict = false;   ///< a variable that no other aliases
    bool is_aliased = false;    ///< a variable that may overlay one of another kind
    bool is_read_only = false;  ///< a private variable that nothing writes
    bool is_new = false;        ///< a variable that the entry points do not list yet
    bool is_late = false;       ///< stands after the functions
};

/// An instruction that is kept as words: a name, decoration, execution mode, capability and the like.
struct Annotation {
    Op op = Op::Nop;
    Ref target;   ///< its first operand, if it is about something
    Range words;  ///< the other operands, in `Module::words`
    Range ids;    ///< those of them that hold the bits of a Ref
};

struct EntryPoint {
    std::uint32_t model = 0;
    Ref function;
    Range name;  ///< in `Module::words`
    std::vector<Ref> interface;
};

/// Where an instruction came from: by OpLine, by NonSemantic.Shader.DebugInfo, or both.
struct Location {
    Ref file;
    std::uint32_t line = 0;
    std::uint32_t column = 0;
    std::array<Ref, 5> debug_line{};  ///< DebugLine's operands
    Ref scope;
    Ref inlined_at;
};

/// The instructions of NonSemantic.Shader.DebugInfo that the IR interprets.
enum class DebugOp : std::uint32_t {
    Scope = 23,
    NoScope = 24,
    InlinedAt = 25,
    Declare = 28,
    Value = 29,
    FunctionDefinition = 101,
    Line = 103,
    NoLine = 104,
};

/// Accessors return copies, since making a constant moves the arrays. Given the wrong kind of Ref, they give
/// an empty result or throw Error: they are what keeps the passes safe on modules that were never validated.
class Module {
public:
    std::uint32_t version = 0;
    std::uint32_t generator = 0;
    std::vector<std::uint32_t> words;
    std::vector<Annotation> annotations;
    /// Indices into `annotations`. Set 0 is empty.
    std::vector<std::vector<Index>> decoration_sets{{}};
    std::vector<EntryPoint> entry_points;
    std::vector<Function> functions;
    /// Location 0 is "unknown".
    std::vector<Location> locations{{}};
    Ref glsl_set;   ///< the import of GLSL.std.450
    Ref debug_set;  ///< the import of NonSemantic.Shader.DebugInfo

    /// No execution mode asks for flushed denormals or another rounding.
    bool has_ieee_floats = true;
    /// Something is volatile or coherent, so a pointer of unknown origin may be.
    bool has_ordered_memory = false;
    /// Something may write an image while the shader runs, or orders its reads against those who do.
    bool images_can_change = false;
    /// No access leaves its buffer, and each block is bound whole, so robust access never shows.
    bool assumes_in_bounds = false;
    /// An invariant output, or an execution mode, rules out --fast-math.
    bool wants_exact_floats = false;
    bool fast_math = false;

    /// For --explain: the identities that were used, with their locations. The texts are never freed.
    bool explains = false;
    std::vector<std::pair<Index, std::string_view>> explanations;
    void explain(Index location, std::string_view identity) {
        if (explains) explanations.emplace_back(location, identity);
    }

    // Globals.
    Index global_count() const { return static_cast<Index>(globals_.size()); }
    const Global& global(Ref ref) const { return globals_[checked(ref)]; }
    Global& global(Ref ref) { return globals_[checked(ref)]; }
    Op op(Ref ref) const { return ref.is_global() ? global(ref).inst.op : Op::Nop; }
    Ref arg(Ref ref, Index index) const {
        const Inst& inst = global(ref).inst;
        if (index >= inst.count) malformed("a type or constant has too few operands");
        return operands_[inst.first + index];
    }
    void set_arg(Ref ref, Index index, Ref value) { operands_[global(ref).inst.first + index] = value; }
    void reserve_globals(std::size_t count);
    /// Adds a global, even if it equals another.
    Ref add(Op op, Ref type, RefSpan args, std::uint64_t bits = 0);
    /// Finds an equal global that was interned, or adds this one.
    Ref intern(Op op, Ref type, RefSpan args, std::uint64_t bits = 0);
    /// Lets `intern` find a global that was added, unless it already knows an equal one.
    void offer(Ref ref);
    Function& function(Ref ref);

    Ref literal(std::uint32_t word);
    std::uint32_t word(Ref literal) const {
        return literal.is_wide_literal() ? wide_literals_[literal.index()] : literal.index();
    }

    // Types.
    /// Works out the `Type` of a global that declares one.
    Type& describe_type(Ref ref);
    Type type(Ref ref) const { return types_[ref.is_global() ? ref.index() + 1 : 0]; }
    /// Looks again at the length of an array type, which has become a constant.
    void count_elements(Ref array);
    /// The type of element or member `index`; none if there is no such thing.
    Ref element_type(Ref composite, std::uint64_t index) const;
    Ref lane_type(Ref type) const;
    Ref void_type() { return intern_type(Op::TypeVoid, {}); }
    Ref bool_type();
    Ref int_type(bool is_signed);
    Ref float_type() { return intern_type(Op::TypeFloat, {Ref::literal(32)}); }
    /// One with no stride.
    Ref array_type(Ref element, Index count) {
        return intern_type(Op::TypeArray, {element, constant(int_type(false), count)});
    }
    /// A vector of `lanes`, or `lane` itself for 1.
    Ref vector_type(Ref lane, Index lanes);
    /// A struct of two, as the extended multiplications give.
    Ref pair_type(Ref member);
    Ref pointer_type(StorageClass storage, Ref pointee);

    // Constants. Specialization constants are not among them.
    bool is_constant(Ref ref) const {
        const Op kind = op(ref);
        return kind == Op::Constant || kind == Op::ConstantComposite || kind == Op::ConstantNull;
    }
    std::optional<std::uint64_t> scalar(Ref ref) const {
        return op(ref) == Op::Constant ? std::optional(global(ref).bits) : std::nullopt;
    }
    /// The value of a scalar constant, or of a vector whose lanes are all equal.
    std::optional<std::uint64_t> splat_value(Ref ref) const {
        return op(ref) == Op::ConstantComposite ? common_lane(ref) : scalar(ref);
    }
    /// A scalar, or a vector with these bits in every lane.
    Ref constant(Ref type, std::uint64_t bits);
    Ref boolean(bool value) {
        Ref& known = booleans_[value ? 1 : 0];
        if (!known) known = constant(bool_type(), value ? 1 : 0);
        return known;
    }
    Ref index_constant(Index value) { return constant(int_type(true), value); }
    Ref zero(Ref type);
    Ref undef(Ref type) { return intern(Op::Undef, type, {}); }
    /// A private variable that always holds this constant.
    Ref constant_table(Ref value);
    /// Element `index` of a constant or undefined composite; none if it has none.
    Ref element(Ref composite, Index index);

private:
    Index checked(Ref ref) const {
        if (!ref.is_global())
            malformed("an operand is not the type, constant or global variable that it should be");
        return ref.index();
    }
    std::optional<std::uint64_t> common_lane(Ref composite) const;
    Ref intern_type(Op op, std::initializer_list<Ref> args);
    Ref& slot(Op op, Ref type, RefSpan args, std::uint64_t bits);
    Ref& slot_of(Ref ref);
    void make_room();

    std::vector<Global> globals_;
    std::vector<Ref> operands_;
    std::vector<Type> types_{{}};  // by 1 + the global's index
    std::vector<std::uint32_t> wide_literals_;
    std::vector<Ref> interned_;  // open addressing
    std::size_t interned_count_ = 0;
    Ref bool_type_;
    std::array<Ref, 2> booleans_{};
    std::array<Ref, 2> int_types_{};
    std::vector<Ref> pair_types_;
};

/// One step of the hash that interning and value numbering use.
constexpr std::uint64_t mix(std::uint64_t hash, std::uint64_t value) {
    hash = (hash ^ value) * 0x9E3779B97F4A7C15ULL;
    return hash ^ hash >> 32;
}

}  // namespace whittle::ir

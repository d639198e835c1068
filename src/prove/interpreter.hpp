// Runs a shader on terms. Every path runs under a guard, and paths merge where they meet. interpret_flow.cpp,
// interpret_memory.cpp and interpret_values.cpp have the three kinds of instruction.
#pragma once

#include "exec/shapes.hpp"
#include "ir/view.hpp"
#include "prove/behaviour.hpp"

namespace whittle::prove {

enum class Unrolling : std::uint8_t {
    Counted,   ///< a loop whose count is a constant of at most `turns` is unrolled, and any other is a `Loop`
    Feasible,  ///< each is unrolled until the assumptions end it, which must be within `turns`
    Cut,       ///< the same, but inputs that take more turns are ruled out; this can only find differences
};

struct Reading {
    Unrolling unrolling = Unrolling::Counted;
    unsigned turns = 0;
    /// A barrier gives each invocation the shared stores of all, and is no event. The shader must then have
    /// no other events, and must read only constant buffers before its last barrier.
    bool resolves_barriers = false;
    bool assumes_in_bounds = false;
    /// The flags of `ir::Attrs` that set a float operation apart from one without them.
    std::uint8_t float_flags = 0;
    std::set<std::uint32_t> fixed_constants{};  ///< the specialization constants that have their defaults
    bool is_second = false;
    TermList assumptions{};  ///< of the first shader, if this is the second
};

/// Thrown when the size of an array is needed, and depends on these specialization constants.
struct NeedsConstants {
    std::set<std::uint32_t> ids;
};

inline std::string group_count_name(std::size_t axis) { return "group count " + std::to_string(axis); }

/// Adds a module's bindings to `memory`. That is done for both shaders before either runs.
void declare_bindings(const ir::Module& module, Memory& memory, bool is_second);

class Interpreter {
public:
    Interpreter(Terms& terms, Memory& memory, ir::Module& module, const Reading& reading);

    /// Throws Unsupported, NeedsConstants and Exhausted.
    Behaviour run(const ir::EntryPoint& entry);

private:
    using Index = ir::Index;
    using Ref = ir::Ref;
    using Op = spirv::Op;

    /// What is known of a pointer before it runs.
    struct Target {
        enum class Kind : std::uint8_t {
            None,         ///< no pointer, or a device address: its one cell
            Local,        ///< its cells are indices, one for each of `steps`
            Descriptors,  ///< its cells are a descriptor's index and 0
            Memory,       ///< its cells are a descriptor's index and an address in bytes
        };
        Kind kind = Kind::None;
        Index first = 0;                               ///< of the locals
        std::vector<std::pair<Index, Index>> steps{};  ///< counts and strides
        const Region* region = nullptr;
        Ref variable{};
        std::uint32_t matrix_stride = 0;
        bool is_row_major = false;

        exec::Strides strides() const { return {matrix_stride, is_row_major}; }
        bool operator==(const Target&) const = default;
    };
    struct Value {
        Cells cells{};
        Target target{};
    };
    /// The paths that have reached one place.
    struct Flow {
        Term guard = kFalse;
        Cells locals{};
        std::vector<Value> carried{};
    };
    struct Frame {
        const ir::Function* function = nullptr;
        std::uint64_t path = 0;  ///< a hash of the calls that led here
        std::vector<Value> values{};
        std::map<Index, Flow> waiting{};  ///< by marker
        std::map<Index, std::vector<Index>>
            escaping{};  ///< by a loop's end: its values that are used after it
        Flow returned{};
    };
    /// What a turn of a loop can change. Each cell has two slots: its value and its undefined bits.
    struct Changes {
        std::set<std::size_t> slots;
        Spaces spaces = 0;
        bool has_events = false;
    };

    // interpret_flow.cpp
    Value call(Ref function, std::vector<Value> arguments, std::uint64_t path);
    void run_range(ir::Range range);
    void run_if(Index index);
    void run_switch(Index index);
    void run_loop(Index index);
    void run_turn(Index index);
    void unroll(Index index);
    void summarize(Index index, Changes& changes, const Flow& entry, bool& has_grown);
    bool is_counted(const Loop& loop);
    void find_escaping(Index loop);
    bool run_exit(Index index);
    void merge(Flow& into, Flow from);
    void leave(Index marker, Index edge, Term guard);
    void resume(Index marker);
    void adopt(Index marker, Flow flow);
    Term decided_by(Cell cell);
    void fault(Term condition, bool is_fatal, const char* cause);
    std::size_t add_event(const std::string& name, Cells operands, Spaces shares, Spaces changes);
    std::string place() const;
    [[noreturn]] void unsupported(const std::string& cause) const;

    // interpret_memory.cpp
    const std::vector<unsigned>& widths(Ref type);
    Term length_of(Ref array);
    Index count_of(Ref type);
    Index cells_before(Ref type, Index element);
    const std::string& describe(Ref type);
    std::string decorations_of(Ref target) const;
    void read_modes(const ir::EntryPoint& entry);
    void declare_ids();
    Cells input_cells(Ref variable, Ref type);
    void declare_variable(Ref variable);
    Value memory_variable(Ref variable);
    Value as_memory(const Value& pointer);
    Value chain(Op op, ir::RefSpan args);
    void step_in_memory(Value& pointer, Ref type, Ref index);
    Cells load_local(const Value& pointer, std::size_t step, Index first, std::size_t count);
    void store_local(const Value& pointer, std::size_t step, Index first, Term hit, const Cells& cells);
    std::vector<std::uint32_t> offsets_of(const Value& pointer, Ref type);
    void note_accesses(const Value& pointer, Ref type, bool writes);
    Cells load(const Value& pointer, Ref type);
    void store(const Value& pointer, Ref type, const Cells& cells);
    Cell array_length(ir::RefSpan args);
    void resolve_barrier();

    // interpret_values.cpp
    const Value& value(Ref ref);
    const Cells& cells(Ref ref) { return value(ref).cells; }
    Ref type_of(Ref ref) const;
    ir::Type type(Ref value) const { return module_.type(type_of(value)); }
    Cells global_cells(Ref ref);
    Value run_instruction(Index index);
    std::optional<Cells> compute(Op op, Ref type, ir::RefSpan args, unsigned variant);
    std::optional<Cells> rearrange(Op op, Ref type, ir::RefSpan args);
    std::optional<Cells> expand(Op op, Ref type, ir::RefSpan args, unsigned variant);
    Cells bitcast(const Cells& from, const std::vector<unsigned>& to);
    Cells pack(Op op, const Cells& from, unsigned variant);
    Cells unmodelled(Op op, Ref type, ir::RefSpan args, ir::Effect effect, const std::string& variant);
    Cells unknowns(const std::string& name, Ref type, const TermList& args = {}, Kind kind = Kind::Unknown);

    Terms& terms_;
    Memory& memory_;
    ir::Module& module_;
    const Reading& reading_;
    exec::Shapes shapes_;
    Behaviour out_;
    Flow flow_;
    Frame* frame_ = nullptr;
    Index location_ = 0;
    std::size_t depth_ = 0;  ///< in `Loop`s
    spirv::ExecutionModel stage_{};
    std::unordered_map<std::uint32_t, Value> globals_;
    std::unordered_map<std::uint32_t, std::vector<unsigned>> widths_;
    std::unordered_map<std::uint32_t, std::string> descriptions_;
    std::unordered_map<std::uint32_t, std::set<std::string>> decorations_;
    std::map<std::string, unsigned> name_counts_;
    std::map<std::uint64_t, Changes> changes_;
    /// For each value of a function, the first and the last instruction that use it.
    std::map<const ir::Function*, std::vector<std::pair<Index, Index>>> uses_;
    std::map<spirv::BuiltIn, TermList> ids_;
    std::array<Wires, 3> local_bits_;  ///< the bits of unknowns that the invocations of a workgroup differ in
    bool reads_other_inputs_ = false;  ///< than `ids_`
    bool has_aliased_images_ = false;
    std::size_t resolved_writes_ = 0;
};

}  // namespace whittle::prove

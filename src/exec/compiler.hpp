// Decodes IR into steps. A value is a list of cells, so taking composites apart and together costs no step.
// Each compile_*.cpp has the part for one family of instructions.
#pragma once

#include "exec/access.hpp"
#include "exec/shapes.hpp"
#include "ir/formulas.hpp"
#include "ir/view.hpp"

namespace whittle::exec {

/// Whether robust access covers it.
bool is_robust(spirv::StorageClass storage);

struct Value {
    Cells cells;
    // Of a pointer:
    Space space = Space::Registers;
    Strides strides;
    std::optional<Index>
        slot;               ///< where it points to fixed registers; it then has no cell until one is needed
    Cell descriptor_count;  ///< of an array of descriptors with no bound
    Index shared_end = kNowhere;  ///< the word after its variable in shared memory, if that is known
};

class Compiler {
public:
    Compiler(ir::Module& module, Code& code) : module_(module), code_(code), shapes_(module) {}

    void compile(const ir::EntryPoint& entry);

private:
    /// A function's registers are its own, since there is no recursion.
    struct Frame {
        std::vector<Value> values;
        Cells result;
        Index returned = 0;  // the mask of lanes that have
        Index first_stretch = 0;
        std::shared_ptr<Index> first_step = std::make_shared<Index>();
        bool is_wanted = false;
    };
    struct Blur {
        double units = 0;  // of the last place; 0 where a device has no choice
        double absolute = 0;
    };
    struct PortWalk {
        Port port;
        std::string vertex;  // the start of each key, within an array that has an element for each vertex
        std::string prefix;  // of the key of what has no location
        std::optional<std::uint32_t> location;
        std::uint32_t component = 0;
        Index next_cell = 0;
    };

    // compile_values.cpp
    Cell fresh(TypeKind kind, unsigned width);
    Cells fresh(Ref type);
    Cell constant(TypeKind kind, unsigned width, std::uint64_t bits);
    Cell number(Cell like, double value) {
        return constant(TypeKind::Float, like.width, encode_float(value, like.width));
    }
    Cell word(std::uint32_t value) { return constant(TypeKind::Int, 32, value); }
    Cell undefined(Cell like);
    void emit(std::function<void(Machine&)> run) { code_.steps.push_back({std::move(run), site_}); }
    /// The result has the first operand's type, unless it is a comparison or select.
    Cell apply(Op op, std::initializer_list<Cell> args);
    Cell convert(Op op, Cell value, TypeKind kind, unsigned width);
    void copy(const Cells& to, const Cells& from);
    Value& value(Ref ref);
    Cells cells(Ref ref);
    Cells arg(Index index) { return cells(args_[index]); }
    std::uint32_t literal(Index index) const { return module_.word(args_[index]); }
    std::pair<Index, Index> locate_part(Ref type, ir::RefSpan path);
    Cells compile_lanewise(Op op, Ref type);
    Cells compile_bitcast(Ref type);
    std::optional<Cells> compile_value(Op op, Ref type);
    [[noreturn]] void unsupported(Op op) const;

    // compile_formulas.cpp
    ir::Formulas<Cell> formulas();
    Cells each(Op op, const Cells& a, const Cells& b);
    Cells split_float(Op op, Ref whole_type);
    Cells wide_arithmetic(Op op, Ref type);
    std::optional<Cells> compile_packing(Op op);
    Cells compile_trinary();
    Cells compile_integer_dot(Op op, Ref type);
    Cells compile_mixed_dot(Ref type);
    std::optional<Cells> compile_formula(Op op, Ref type);

    // compile_globals.cpp
    void find_group_size(const ir::EntryPoint& entry);
    Value global_value(Ref ref);
    Value global_variable(Ref ref);
    Value bound_variable(Ref ref);
    Value shared_variable(Ref ref);
    void declare_ports(Ref variable, spirv::StorageClass storage, const Cells& cells);
    void add_ports(Ref type, PortWalk& walk, const Cells& cells);
    Cells compile_interpolation(Op op);

    // compile_memory.cpp
    Space space_of(Ref pointer_type) const;
    Cells cells_at(Index slot, Ref type);
    std::vector<Place> places_of(Ref pointer);
    Cell pick_descriptor(Cell index, Cell count, const ir::Type& array, Index stride);
    Value step_pointer();
    Value compile_raw_chain();
    Value compile_chain(Op op);
    Cells load(Ref pointer);
    void store(Ref pointer, const Cells& from);
    Cells compile_atomic(Op op, Ref type);
    Cells compile_array_length();

    // compile_images.cpp
    std::optional<Cells> compile_image(Op op, Ref type);
    Cells compile_sample(Op op, Ref type);
    Cells compile_texel_access(Op op, Ref type);
    Cells compile_image_query(Op op, Ref type);

    // compile_groups.cpp
    Cell derivative(Cell value, bool along_y, bool is_fine);
    Cells compile_derivative(Op op);
    Cells compile_exchange(Op op, Ref type);
    Cells compile_reduction(Op op, Ref type);
    std::optional<Cells> compile_ballot(Op op, Ref type);
    std::optional<Cells> compile_group(Op op, Ref type);

    // compile_stages.cpp
    /// Whether a later stage, or the caller, sees what is stored there.
    bool is_result(spirv::StorageClass storage) const;
    void hand_over(Op op, std::vector<Port> ports, const Cells& values);
    /// The first `operands` must be defined; what follows them is `data`.
    void hand_over_operands(Op op, ir::RefSpan operands, const Cells& data = {});
    Cell next_question();
    Cells answer(Cell question, Index topic, Ref type);
    void compile_emit(Op op);
    Cells compile_ray_query(Op op, Ref type);
    std::optional<Cells> compile_stage(Op op, Ref type);

    // compile_matrices.cpp
    SharedMatrix shared_matrix(Ref type);
    Cells element_numbers(const SharedMatrix& matrix);
    Cell element_at(const SharedMatrix& matrix, const Cells& elements, Cell number);
    /// Loads `element`, or stores it, where `address` leads in the lanes for which `condition` holds.
    void access_element(bool stores, Cell address, Cell condition, Cell element);
    Cells compile_matrix_access(bool stores, Ref type);
    Cells compile_multiply_add(Ref type);
    Cells compile_matrix_reduction(Ref type);
    Cells compile_per_element(Ref type);
    std::optional<Cells> compile_matrix(Op op, Ref type);

    // compile_tensors.cpp
    Cells compile_tensor_layout(std::string_view name, Ref type);
    Cells compile_tensor_view(std::string_view name, Ref type);
    Cells compile_tensor_access(bool stores, Ref type);

    // compile_rounding.cpp
    /// The error that a device may make in an instruction's operands.
    Blur leeway(Index index);
    Cells blur(Cells values, Blur error);
    void compile_with_leeway(Index index);

    // compile_probes.cpp
    void count_instruction(Index index);
    void find_assumed();
    void watch_pair(Op op, Cell a, Cell b, std::optional<bool> assumed = {});
    void watch_comparison(Index index);
    void probe(Index index);

    // reach.cpp
    Index new_stretch();
    /// The one that begins where the lanes of `mask` go on.
    Index stretch_of(Index mask);
    void lead_to(Index stretch) { code_.stretches[stretch_].push_back(stretch); }
    /// The instruction writes what the host can see.
    void count_store();
    /// The value of a condition or a selector, if constants decide it.
    std::optional<std::uint64_t> known(Ref ref, unsigned depth = 8) const;

    // compile_control.cpp
    Frame& frame_of(Ref function);
    Index new_mask();
    void locate(Index index);
    void compile_function(const ir::Function& function);
    void compile_range(ir::Range range);
    void compile_instruction(Index index);
    Cells call(Ref function, const std::vector<Cells>& arguments);
    void compile_call(Index index);
    /// What `body` emits runs only in the lanes for which the condition holds.
    void when(Cell condition, const std::function<void()>& body);
    bool compile_exit(Op op);
    void compile_if(Index index);
    void compile_loop(Index index);
    void compile_switch(Index index);
    void pass_phis(Index marker, Index edge);
    void divert(Ref tested, bool when, Index mask, bool is_covered = true);
    void leave_to(Index mask);
    void resume(Index mask);
    void land(std::size_t first_skip);
    Index mask_of(Index marker);

    ir::Module& module_;
    Code& code_;
    Shapes shapes_;
    std::unordered_map<std::uint32_t, Value> globals_;
    std::map<std::pair<std::uint64_t, unsigned>, Index> constants_;
    std::vector<std::pair<Cells, Cells>> initial_values_;  // of global variables
    std::vector<Frame> frames_;
    std::vector<Ref> wanted_;
    std::vector<std::shared_ptr<Index>> skips_;   // steps to go on with when no lane is active, not yet known
    std::unordered_map<Index, Index> stored_;     // by a variable's slot: that of a value which it holds now
    std::unordered_map<Index, bool> assumed_;     // by instruction: the value that helps to meet an ASSUME
    std::unordered_map<Index, Index> masks_;      // by marker: the lanes that wait there
    std::unordered_map<Index, Index> stretches_;  // by mask

    // What is being compiled.
    const ir::Function* function_ = nullptr;
    Frame* frame_ = nullptr;
    std::optional<ir::View> view_;
    ir::RefSpan args_;
    Blur operand_blur_;
    Index site_ = 0;
    Index stretch_ = 0;
};

}  // namespace whittle::exec

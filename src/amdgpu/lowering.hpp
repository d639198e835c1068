// Turns IR into one function of LLVM's. A value is a list of scalars, phis and variables are private memory
// until LLVM promotes them, and calls are inlined. Each lower_*.cpp has the part for one family of
// instructions.
#pragma once

#include "amdgpu/arithmetic.hpp"
#include "amdgpu/image_call.hpp"
#include "amdgpu/lower.hpp"
#include "amdgpu/ranges.hpp"
#include "analysis/lanes.hpp"
#include "exec/shapes.hpp"

#include <utility>

namespace whittle::amdgpu {

using ir::Index;
using ir::Op;
using ir::Ref;
using ir::TypeKind;

enum class Space : std::uint8_t {
    None,
    Memory,       ///< `base` is a pointer of LLVM's
    Buffer,       ///< `base` is a descriptor
    Descriptors,  ///< offsets count the descriptors of `variable`
    Texel,        ///< `base` is an image, `fixed` its Dim, and the scalars are the address
};

struct Value {
    Scalars scalars{};
    // Of a pointer:
    Space space = Space::None;
    Scalar base{};
    Scalar offset{};               ///< may be none
    std::uint32_t fixed = 0;       ///< more offset
    std::uint32_t alignment = 16;  ///< of `offset`
    bool has_layout = false;       ///< by decorations; else each scalar takes a word or two, in order
    exec::Strides strides{};
    Ref variable{};
    bool is_ordered = false;  ///< this access is coherent or volatile
};

class Lowering {
public:
    Lowering(ir::Module& module, const Options& options);

    Lowered lower(const ir::EntryPoint& entry);

private:
    /// One inlined call.
    struct Frame {
        const ir::Function& function;
        ir::View view;
        std::vector<Value> values;
        Ranges ranges;
        std::vector<analysis::LaneMask> needed;
        std::string exit;
        Value result;
        std::map<Index, std::string> labels{};  // by marker
        std::map<Index, Scalars> phis{};  // their places, with the type and the fit of all that was stored
    };
    /// One scalar of an input or output.
    struct Port {
        exec::Cell cell;
        std::optional<spirv::BuiltIn> built_in{};
        std::uint32_t location = 0;
        std::uint32_t component = 0;  // in words from the location's start; or the element of a built-in
        exec::Interpolation interpolation = exec::Interpolation::Perspective;
        exec::Position position = exec::Position::Center;
    };
    struct ImageType;
    struct ImageOperands;

    // lower_values.cpp
    [[noreturn]] static void unsupported(const std::string& what);
    [[noreturn]] static void unsupported(Op op);
    static std::string type_of(exec::Cell cell);
    std::string lane_type(Ref type);
    const Value& value(Ref ref);
    Scalars scalars(Ref ref);
    Scalars arg(Index index);
    std::uint32_t literal(Index index) const { return module_.word(args_[index]); }
    Scalar apply(Op op, const Scalars& args) { return arithmetic_.apply(op, args); }
    Scalars reinterpret(const Scalars& from, const std::string& type);
    Scalars pack(Op op);
    Scalars unpack(Op op);
    Scalars split(Op op, Ref whole_type);
    Scalars wide_arithmetic(Op op);
    std::optional<Scalars> lower_composite(Op op, Ref type);
    std::optional<Scalars> lower_formula(Op op, Ref type);

    // lower_variables.cpp
    std::vector<Ref> used_variables(const ir::EntryPoint& entry);
    void add_descriptors(Ref variable);
    Scalar descriptor(std::size_t argument, const Value& index = {});
    Value new_variable(Ref type);
    Value constant_table(Ref variable);
    Value global_variable(Ref variable);
    void declare_variables(const ir::EntryPoint& entry);

    // lower_memory.cpp
    Value lower_chain();
    Scalar address(const Value& pointer, std::uint32_t more);
    std::vector<std::uint32_t> offsets_of(const Value& pointer, Ref type);
    unsigned begin_access(bool is_ordered, bool loads);
    Value accessed(Index operand, Op op);
    Scalar load_piece(const Value& pointer, std::uint32_t offset, unsigned width);
    Scalars load(const Value& pointer, Ref type);
    void store(const Value& pointer, Ref type, const Scalars& from);
    Scalars lower_atomic(Op op, Ref type);
    void lower_barrier(Op op);
    std::optional<Scalars> lower_memory(Op op, Ref type);

    // lower_images.cpp
    ImageType image_type(Ref value);
    ImageOperands image_operands(Index first);
    Scalars cube_coordinates(const Scalars& direction);
    Scalars sample_coordinates(const ImageType& image, Scalars coordinates);
    Scalars texel_coordinates(const ImageType& image, Scalars coordinates, const ImageOperands& operands);
    Scalars emit_image(ImageCall call, Ref type, bool may_drop_channels);
    Scalars lower_sample(Op op, Ref type);
    Scalars lower_texel_access(Op op, Ref type);
    Value lower_texel_pointer();
    Scalars lower_image_query(Op op, Ref type);
    std::optional<Scalars> lower_image(Op op, Ref type);

    // lower_stage.cpp
    void read_modes(const ir::EntryPoint& entry);
    void list_ports(Ref type, Port port, std::uint32_t& location, std::vector<Port>& ports);
    void qualify(Port& port, std::uint32_t& location, Ref target, Index member) const;
    std::vector<Port> ports_of(Ref variable);
    Scalar system_value(std::string_view name);
    Scalars barycentrics(const Port& port);
    Scalar attribute(const Port& port, const Scalars& barycentrics);
    Scalar compute_built_in(const Port& port);
    Scalar fragment_built_in(const Port& port);
    Scalar input(const Port& port);
    Scalar derivative(const Scalar& value, bool along_y, bool is_fine);
    Scalars lower_interpolation(Op op, Ref type);
    std::optional<Scalars> lower_fragment(Op op, Ref type);
    void export_outputs();
    std::string signature();

    // lower_control.cpp
    std::string label(Index marker);
    void pass_phis(Index marker, Index edge);
    void enter(Index marker);
    void lower_construct(Index opener);
    bool lower_exit(Index index);
    void lower_instruction(Index index);
    void lower_range(ir::Range range);
    Scalars call(const ir::Function& function, std::vector<Value> arguments);

    ir::Module& module_;
    const Options& options_;
    const Generation generation_;
    exec::Shapes shapes_;
    Code code_;
    Arithmetic arithmetic_{code_};
    Lowered result_;
    std::string globals_text_;
    std::string finish_;  // the label of the shader's end
    std::map<std::uint32_t, Value> globals_;
    std::map<std::uint32_t, std::size_t> arguments_;  // by variable: its first
    std::vector<Ref> outputs_;
    unsigned user_registers_ = 0;
    std::uint32_t uniform_bytes_ = 0;
    std::uint32_t fragment_inputs_ = 0;  // as SPI_PS_INPUT_ADDR has them
    bool counts_groups_ = false;
    bool shades_samples_ = false;
    std::string attributes_;  ///< of the function

    // What is being lowered.
    Frame* frame_ = nullptr;
    Index index_ = 0;
    ir::RefSpan args_;
};

}  // namespace whittle::amdgpu

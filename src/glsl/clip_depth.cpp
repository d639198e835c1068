// The last stage before the rasterizer hands on (z + w) / 2 in place of gl_Position.z. A stage that is built
// alone cannot know whether it is the last, so it does so too, and one that reads its gl_Position undoes it.
#include "glsl/finishing.hpp"
#include "support/error.hpp"

#include <algorithm>

namespace whittle::glsl {
namespace {

constexpr std::uint32_t kZ = 2, kW = 3;

/// A variable, or a member of gl_PerVertex.
struct Position {
    const Variable* variable = nullptr;
    std::optional<std::uint32_t> member;

    spirv::Subject subject() const {
        return member ? spirv::Subject{variable->element.word(1), *member} : spirv::Subject{variable->id};
    }
    bool is_arrayed() const { return variable->type.op == Op::TypeArray; }
    /// How many indices lead to it.
    std::size_t depth() const { return (is_arrayed() ? 1U : 0U) + (member ? 1U : 0U); }
};

std::optional<Position> find_position(const StageModule& stage, StorageClass storage) {
    for (const Variable& variable : stage.variables) {
        if (variable.storage != storage) continue;
        for (std::uint32_t i = 0; i < (variable.is_block ? variable.element.words.size() - 2 : 1); ++i) {
            const Position position{&variable, variable.is_block ? std::optional(i) : std::nullopt};
            if (stage.declared.is(position.subject(), spirv::BuiltIn::Position)) return position;
        }
    }
    return std::nullopt;
}

[[noreturn]] void refuse(const std::string& reason) {
    throw Error("gl_Position cannot get Vulkan's depth, since " + reason +
                ": compute z from 0 to w in the shader, and pass --zero-to-one-depth");
}

class Converter {
public:
    explicit Converter(Finishing& module) : module_(module), editor_(module.editor) {}

    /// Says whether the stage has a position to convert.
    bool convert_output(const Position& position) {
        if (!is_used(position)) return false;
        if (position.is_arrayed()) refuse("this is a mesh shader");
        if (editor_.declared().has(position.subject(), Decoration::Offset))
            refuse("transform feedback captures it");
        if (module_.shader.stage != Stage::Geometry) {
            for (const Instruction& exit : exits_of(editor_)) halve(position, editor_.before(exit));
            return true;
        }
        for (const Instruction inst : editor_.binary()) {
            if (inst.op != Op::EmitVertex && inst.op != Op::EmitStreamVertex) continue;
            // Many shaders rely on outputs that keep their values, although no specification promises it.
            Words& code = editor_.replace(inst);
            const auto [pointer, z] = halve(position, code);
            code.insert(code.end(), inst.words.begin(), inst.words.end());
            emit(code, Op::Store, pointer, z);
        }
        return true;
    }

    void restore_input(const Position& position) {
        std::map<Id, Instruction> chains;
        for (const Instruction inst : editor_.binary()) {
            if (inst.op == Op::AccessChain && may_reach(inst, position)) chains.emplace(inst.word(2), inst);
            if (inst.op != Op::Load) continue;
            const auto chain = chains.find(inst.word(3));
            if (inst.word(3) == position.variable->id ||
                (chain != chains.end() && chain->second.words.size() < 4 + position.depth()))
                refuse("the shader copies gl_in as a whole");
            if (chain != chains.end()) restore(inst, chain->second, position.depth());
        }
    }

private:
    Id vec4() { return editor_.type(Op::TypeVector, editor_.float_type(), 4); }

    bool may_reach(const Instruction& chain, const Position& position) const {
        if (chain.word(3) != position.variable->id) return false;
        const std::size_t at = 3 + position.depth();
        return !position.member || chain.words.size() <= at ||
               editor_.declared().value(chain.word(at)) == position.member;
    }

    bool is_used(const Position& position) const {
        if (!position.member) return module_.own.used_variables().contains(position.variable->id);
        return std::ranges::any_of(find_all(editor_.binary(), Op::AccessChain),
                                   [&](const Instruction& chain) { return may_reach(chain, position); });
    }

    /// Returns a pointer to z, and the value that it had.
    std::pair<Id, Id> halve(const Position& position, Words& code) {
        const Id number = editor_.float_type();
        const Id pointer = editor_.type(Op::TypePointer, StorageClass::Output, number);
        const auto component = [&](std::uint32_t index) {
            const Id variable = position.variable->id;
            return position.member
                       ? editor_.make(code, Op::AccessChain, pointer, variable,
                                      editor_.constant(*position.member), editor_.constant(index))
                       : editor_.make(code, Op::AccessChain, pointer, variable, editor_.constant(index));
        };
        const Id at_z = component(kZ);
        const Id z = editor_.make(code, Op::Load, number, at_z);
        const Id w = editor_.make(code, Op::Load, number, component(kW));
        const Id sum = editor_.make(code, Op::FAdd, number, z, w);
        emit(code, Op::Store, at_z, editor_.make(code, Op::FMul, number, sum, editor_.float_constant(0.5F)));
        return {at_z, z};
    }

    /// `load` reads the vector, or one component of it.
    void restore(const Instruction& load, const Instruction& chain, std::size_t depth) {
        const Id number = editor_.float_type();
        Words& code = editor_.replace(load);
        const Id pointer =
            editor_.make(code, Op::AccessChain, editor_.type(Op::TypePointer, StorageClass::Input, vec4()),
                         chain.words.subspan(3, 1 + depth));
        const Id given = editor_.make(code, Op::Load, vec4(), pointer);
        const Id half = editor_.make(code, Op::CompositeExtract, number, given, kZ);
        const Id w = editor_.make(code, Op::CompositeExtract, number, given, kW);
        const Id z =
            editor_.make(code, Op::FSub, number, editor_.make(code, Op::FAdd, number, half, half), w);
        const Id whole = editor_.make(code, Op::CompositeInsert, vec4(), z, given, kZ);
        if (chain.words.size() == 4 + depth) {
            emit(code, Op::CopyObject, load.word(1), load.word(2), whole);
        } else {
            emit(code, Op::VectorExtractDynamic, load.word(1), load.word(2), whole, chain.words.back());
        }
    }

    Finishing& module_;
    spirv::Editor& editor_;
};

}  // namespace

void convert_depth(Finishing& module) {
    const Options& options = module.shader.options;
    const Stage stage = module.shader.stage;
    Converter converter(module);
    // A control stage is never the last.
    const bool gets_converted = !module.earlier.empty()
                                    ? module.earlier.back().records.converts_depth
                                    : !options.zero_to_one_depth && stage != Stage::TessEvaluation;
    if (const auto input = find_position(module.own, StorageClass::Input); input && gets_converted)
        converter.restore_input(*input);
    if (options.zero_to_one_depth || !options.neighbours.feeds_rasterizer || stage == Stage::TessControl)
        return;
    if (const auto output = find_position(module.own, StorageClass::Output))
        module.own.records.converts_depth = converter.convert_output(*output);
}

}  // namespace whittle::glsl

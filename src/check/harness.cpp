#include "check/harness.hpp"

#include "spirv/coverage.hpp"
#include "spirv/declarations.hpp"
#include "spirv/emit.hpp"
#include "spirv/host_program.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <set>

namespace whittle::check {
namespace {

using spirv::BuiltIn;
using spirv::Decoration;
using spirv::Instruction;
using spirv::Op;
using spirv::StorageClass;
using spirv::Subject;
using spirv::Words;
using Id = std::uint32_t;

bool is_interface(std::uint32_t storage) {
    return StorageClass{storage} == StorageClass::Input || StorageClass{storage} == StorageClass::Output;
}

bool names_an_output(spirv::ExecutionMode mode) {
    const std::string name =
        spirv::enumerant_name(spirv::Kind::ExecutionMode, static_cast<std::uint32_t>(mode));
    return name.starts_with("Depth") || name.starts_with("Stencil") || name == "Xfb";
}

class Wrapper {
public:
    Wrapper(const Harness& harness, spirv::WordSpan module, const std::string& entry, bool clears_outputs)
        : harness_(harness),
          binary_(module),
          declared_(binary_),
          clears_outputs_(clears_outputs),
          next_(binary_.bound()) {
        const auto model =
            harness.is_vertex() ? spirv::ExecutionModel::Vertex : spirv::ExecutionModel::Fragment;
        for (const Instruction& one : declared_.entry_points) {
            if (one.string(3) == entry && spirv::ExecutionModel{one.word(1)} == model) entry_ = one;
        }
        for (const Instruction inst : binary_) {
            if (inst.op == Op::ExtInstImport && inst.string(2) == "GLSL.std.450") glsl_ = inst.word(1);
            if (inst.op == Op::Function && inst.word(2) == entry_.word(2)) function_ = inst;
            if (inst.op == Op::TypeInt || inst.op == Op::TypeFloat || inst.op == Op::TypeVector)
                known_[{inst.op, Words(inst.words.begin() + 2, inst.words.end())}] = inst.word(1);
        }
        for (const Instruction& variable : declared_.variables) {
            if (is_interface(variable.word(3))) mark_private(variable.word(2), pointee(variable));
        }
        write_entry_function();
    }

    Words write() {
        Words out(binary_.words().begin(), binary_.words().begin() + spirv::kHeaderWords);
        const auto flush = [&](Words& part) {
            out.insert(out.end(), part.begin(), part.end());
            part.clear();
        };
        for (const Instruction inst : binary_) {
            if (spirv::info(inst.op).group == spirv::OpClass::TypeDeclaration) flush(annotations_);
            if (inst.op == Op::Function) flush(globals_);
            copy(inst, out);
        }
        flush(code_);
        out[3] = next_;
        return out;
    }

private:
    /// Where a walk over a variable's scalars is. The keys are those of exec::Port.
    struct Walk {
        Id variable;
        StorageClass storage;
        Words path{};
        std::string prefix{};
        std::optional<std::uint32_t> location{};
        std::uint32_t component = 0;
        std::optional<std::uint32_t> element{};  // within a built-in
    };

    const Instruction& definition(Id id) const { return declared_.definition(id, entry_); }
    Id pointee(const Instruction& variable) const { return definition(variable.word(1)).word(3); }

    void mark_private(Id subject, Id type) {
        private_.insert(subject);
        const Instruction& inst = definition(type);
        if (inst.op == Op::TypeArray) mark_private(subject, inst.word(2));
        for (std::size_t i = 2; inst.op == Op::TypeStruct && i < inst.words.size(); ++i)
            mark_private(type, inst.word(i));
    }

    template <typename... Operands>
    Id type(Op op, Operands... operands) {
        const auto [found, is_new] = known_.try_emplace({op, Words{static_cast<Id>(operands)...}}, next_);
        if (is_new) emit(globals_, op, next_++, operands...);
        return found->second;
    }
    template <typename... Operands>
    Id make(Words& out, Op op, Id result_type, Operands... operands) {
        emit(out, op, result_type, next_, operands...);
        return next_++;
    }
    Id word_type() { return type(Op::TypeInt, 32, 0); }
    Id float_type() { return type(Op::TypeFloat, 32); }
    Id word(std::uint32_t value) {
        const Id of = word_type();
        const auto [found, is_new] = known_.try_emplace({Op::Constant, {value}}, next_);
        if (is_new) make(globals_, Op::Constant, of, value);
        return found->second;
    }
    Id bool_type() {
        for (const Instruction inst : binary_) {
            if (inst.op == Op::TypeBool) return inst.word(1);
        }
        return type(Op::TypeBool);
    }
    Id apply(Op op, Id a, Id b) { return make(code_, op, word_type(), a, b); }

    Id built_in(StorageClass storage, BuiltIn which, Id of) {
        const Id variable = make(globals_, Op::Variable, type(Op::TypePointer, storage, of), storage);
        emit(annotations_, Op::Decorate, variable, Decoration::BuiltIn, which);
        interface_.push_back(variable);
        return variable;
    }

    StorageClass buffer_storage() const {
        return binary_.version() < spirv::version_word(1, 3) ? StorageClass::Uniform
                                                             : StorageClass::StorageBuffer;
    }

    void declare_buffer() {
        const Id array = type(Op::TypeRuntimeArray, word_type());
        const Id block = type(Op::TypeStruct, array);
        buffer_ =
            make(globals_, Op::Variable, type(Op::TypePointer, buffer_storage(), block), buffer_storage());
        emit(annotations_, Op::Decorate, array, Decoration::ArrayStride, 4);
        emit(annotations_, Op::Decorate, block,
             buffer_storage() == StorageClass::Uniform ? Decoration::BufferBlock : Decoration::Block);
        emit(annotations_, Op::MemberDecorate, block, 0, Decoration::Offset, 0);
        emit(annotations_, Op::Decorate, buffer_, Decoration::DescriptorSet, harness_.slot().set);
        emit(annotations_, Op::Decorate, buffer_, Decoration::Binding, harness_.slot().binding);
    }

    /// A pointer into the invocation's record.
    Id field(std::uint32_t offset) {
        const Id index = apply(Op::IAdd, record_, word(offset / 4));
        const Id pointer = type(Op::TypePointer, buffer_storage(), word_type());
        return make(code_, Op::AccessChain, pointer, buffer_, word(0), index);
    }

    Id find_lane() {
        const Id vector = type(Op::TypeVector, float_type(), 4);
        if (harness_.is_vertex()) {
            const Id one = make(globals_, Op::Constant, float_type(), std::bit_cast<Id>(1.0F));
            const Id two = make(globals_, Op::Constant, float_type(), std::bit_cast<Id>(2.0F));
            const Id outside = make(globals_, Op::ConstantComposite, vector, two, two, two, one);
            emit(code_, Op::Store, built_in(StorageClass::Output, BuiltIn::Position, vector), outside);
            const Id index = built_in(StorageClass::Input, BuiltIn::VertexIndex, word_type());
            return make(code_, Op::Load, word_type(), index);
        }
        const Id place =
            make(code_, Op::Load, vector, built_in(StorageClass::Input, BuiltIn::FragCoord, vector));
        const Id x = make(code_, Op::ConvertFToU, word_type(),
                          make(code_, Op::CompositeExtract, float_type(), place, 0));
        const Id y = make(code_, Op::ConvertFToU, word_type(),
                          make(code_, Op::CompositeExtract, float_type(), place, 1));
        const Id row = apply(Op::IAdd, apply(Op::BitwiseAnd, x, word(~1U)), y);
        const Id first = apply(Op::IAdd, row, row);
        return apply(Op::IAdd, first, apply(Op::BitwiseAnd, x, word(1)));
    }

    void transfer(const Walk& walk, Id scalar, std::uint32_t offset) {
        const Instruction& inst = definition(scalar);
        const std::uint32_t width = inst.op == Op::TypeBool ? 1 : inst.word(2);
        if (width != 1 && width < 32)
            throw Unsupported("cannot pass 16-bit inputs and outputs through a buffer");
        Words chain{type(Op::TypePointer, StorageClass::Private, scalar), next_++, walk.variable};
        for (const std::uint32_t index : walk.path) chain.push_back(word(index));
        spirv::append_instruction(code_, Op::AccessChain, chain);
        const Id bits_type = width == 64 ? type(Op::TypeVector, word_type(), 2) : word_type();
        const auto cast = [&](Id to, Id value) {
            return scalar == bits_type ? value : make(code_, Op::Bitcast, to, value);
        };
        if (walk.storage == StorageClass::Input) {
            Id bits = make(code_, Op::Load, word_type(), field(offset));
            if (width == 64)
                bits = make(code_, Op::CompositeConstruct, bits_type, bits,
                            make(code_, Op::Load, word_type(), field(offset + 4)));
            return emit(code_, Op::Store, chain[1],
                        width == 1 ? make(code_, Op::INotEqual, scalar, bits, word(0)) : cast(scalar, bits));
        }
        const Id bits = cast(bits_type, make(code_, Op::Load, scalar, chain[1]));
        for (std::uint32_t i = 0; i < width / 32; ++i) {
            const Id part = width == 64 ? make(code_, Op::CompositeExtract, word_type(), bits, i) : bits;
            emit(code_, Op::Store, field(offset + 4 * i), part);
        }
    }

    void enter(Walk& walk, Subject subject) const {
        if (const auto location = declared_.literal(subject, Decoration::Location)) walk.location = location;
        walk.component = declared_.literal(subject, Decoration::Component).value_or(0);
        if (declared_.literal(subject, Decoration::Index).value_or(0) != 0) walk.prefix = "index 1, ";
        if (const auto which = declared_.literal(subject, Decoration::BuiltIn)) {
            walk.prefix = spirv::enumerant_name(spirv::Kind::BuiltIn, *which);
            walk.element = 0;
        }
    }

    /// Returns whether any scalar is a port.
    bool visit(Walk& walk, Id of) {
        const Instruction& inst = definition(of);
        bool any = false;
        if (inst.op == Op::TypeStruct || inst.op == Op::TypeArray || inst.op == Op::TypeMatrix) {
            const bool is_struct = inst.op == Op::TypeStruct;
            const std::uint64_t count = is_struct ? inst.words.size() - 2
                                        : inst.op == Op::TypeMatrix
                                            ? inst.word(3)
                                            : declared_.value(inst.word(3)).value_or(0);
            for (std::uint32_t i = 0; i < count; ++i) {
                if (is_struct) enter(walk, {of, i});
                walk.path.push_back(i);
                any |= visit(walk, inst.word(is_struct ? 2 + i : 2));
                walk.path.pop_back();
            }
            return any;
        }
        const bool is_vector = inst.op == Op::TypeVector;
        const Id scalar = is_vector ? inst.word(2) : of;
        const std::uint32_t step =
            definition(scalar).op != Op::TypeBool && definition(scalar).word(2) > 32 ? 2 : 1;
        const std::uint32_t lanes = is_vector ? inst.word(3) : 1;
        for (std::uint32_t i = 0; i < lanes; ++i) {
            const std::uint32_t component = walk.component + i * step;
            const std::string key = walk.element
                                        ? exec::port_key(walk.prefix, (*walk.element)++)
                                        : exec::port_key(walk.prefix, walk.location.value_or(0), component);
            const std::optional<std::uint32_t> offset = harness_.offset(walk.storage, key);
            if (!offset) continue;
            if (is_vector) walk.path.push_back(i);
            transfer(walk, scalar, *offset);
            if (is_vector) walk.path.pop_back();
            any = true;
        }
        if (walk.location) *walk.location += lanes * step > 4 ? 2 : 1;
        return any;
    }

    std::span<const Id> old_interface() const {
        return entry_.words.subspan(3 + spirv::string_words(entry_.string(3)));
    }

    /// One of a subgroup, or the like.
    void pass_on(const Instruction& variable, BuiltIn which) {
        const Id of = pointee(variable);
        const Id real = built_in(StorageClass::Input, which, of);
        if (declared_.has({variable.word(2)}, Decoration::Flat))
            emit(annotations_, Op::Decorate, real, Decoration::Flat);
        emit(code_, Op::Store, variable.word(2), make(code_, Op::Load, of, real));
    }

    void transfer_all(StorageClass storage) {
        for (const Id id : old_interface()) {
            const Instruction& variable = definition(id);
            if (StorageClass{variable.word(3)} != storage) continue;
            Walk walk{id, storage};
            enter(walk, {id});
            const auto which = declared_.literal({id}, Decoration::BuiltIn);
            if (!visit(walk, pointee(variable)) && which && exec::is_system_value(BuiltIn{*which}))
                pass_on(variable, BuiltIn{*which});
        }
    }

    void write_entry_function() {
        declare_buffer();
        main_ = make(code_, Op::Function, function_.word(1), 0, function_.word(4));
        emit(code_, Op::Label, next_++);
        const Id lane = find_lane();
        record_ = apply(Op::IMul, lane, word(harness_.record_size() / 4));
        const Id progress = field(0);
        const Id state = make(code_, Op::Load, word_type(), progress);
        const Id skipped = word(static_cast<Id>(Progress::Skipped));
        const Id runs = make(code_, Op::INotEqual, bool_type(), state, skipped);
        const Id body = next_++;
        const Id end = next_++;
        emit(code_, Op::SelectionMerge, end, 0);
        emit(code_, Op::BranchConditional, runs, body, end);
        emit(code_, Op::Label, body);
        for (const Id id : old_interface()) {
            const Instruction& variable = definition(id);
            if (clears_outputs_ && StorageClass{variable.word(3)} == StorageClass::Output &&
                variable.words.size() == 4)
                emit(code_, Op::Store, id, make(globals_, Op::ConstantNull, pointee(variable)));
        }
        transfer_all(StorageClass::Input);
        make(code_, Op::FunctionCall, function_.word(1), entry_.word(2));
        transfer_all(StorageClass::Output);
        emit(code_, Op::Store, progress, word(static_cast<Id>(Progress::Finished)));
        emit(code_, Op::Branch, end);
        emit(code_, Op::Label, end);
        spirv::append_instruction(code_, Op::Return, {});
        spirv::append_instruction(code_, Op::FunctionEnd, {});
    }

    void copy(const Instruction& inst, Words& out) const {
        Words operands(inst.words.begin() + 1, inst.words.end());
        if (spirv::declares_coverage(inst)) {
            if (inst.op == Op::Capability) emit(out, Op::Capability, spirv::Capability::Shader);
            return;
        }
        if (spirv::is_emulation_record(inst)) return;
        switch (inst.op) {
        case Op::EntryPoint:
            if (inst.offset != entry_.offset) return;
            operands = {inst.word(1), main_};
            spirv::append_string(operands, "main");
            operands.insert(operands.end(), interface_.begin(), interface_.end());
            if (binary_.version() < spirv::version_word(1, 4)) break;
            operands.insert(operands.end(), old_interface().begin(), old_interface().end());
            operands.push_back(buffer_);
            break;
        case Op::ExecutionMode:
        case Op::ExecutionModeId:
            if (operands[0] != entry_.word(2) || names_an_output(spirv::ExecutionMode{operands[1]})) return;
            operands[0] = main_;
            break;
        case Op::Decorate:
        case Op::MemberDecorate:
            if (private_.contains(operands[0]) &&
                Decoration{operands[inst.op == Op::Decorate ? 1 : 2]} != Decoration::RelaxedPrecision)
                return;
            break;
        case Op::TypePointer:
        case Op::Variable:
            if (Id& storage = operands[inst.op == Op::Variable ? 2 : 1]; is_interface(storage))
                storage = static_cast<Id>(StorageClass::Private);
            break;
        case Op::ExtInst:
            if (operands[2] == glsl_ && (operands[3] == spirv::info(Op::GlslInterpolateAtCentroid).opcode ||
                                         operands[3] == spirv::info(Op::GlslInterpolateAtSample).opcode))
                return emit(out, Op::Load, operands[0], operands[1], operands[4]);
            break;
        default: break;
        }
        out.push_back(static_cast<Id>(operands.size() + 1) << 16 | inst.opcode());
        out.insert(out.end(), operands.begin(), operands.end());
    }

    const Harness& harness_;
    spirv::Binary binary_;
    spirv::Declarations declared_;
    bool clears_outputs_;
    Id next_;
    Instruction entry_;
    Instruction function_;
    Id glsl_ = 0;
    std::set<Id> private_;  ///< the variables, and the structs in them
    std::map<std::pair<Op, Words>, Id> known_;

    Words annotations_;
    Words globals_;
    Words code_;
    Words interface_;
    Id main_ = 0;
    Id buffer_ = 0;
    Id record_ = 0;
};

}  // namespace

Harness::Harness(const Plan& plan, spirv::ExecutionModel stage, std::span<const exec::Port> ports)
    : stage_(stage) {
    for (const workload::Binding& binding : plan.layout.bindings) {
        if (binding.set == 0) slot_.binding = std::max(slot_.binding, binding.binding + 1);
    }
    for (const Program* program : {&plan.a, &plan.b}) {
        const auto derived = spirv::read_host_duties(spirv::Binary(program->words)).block;
        if (derived && derived->set == 0) slot_.binding = std::max(slot_.binding, derived->binding + 1);
    }
    for (const exec::Port& port : ports) offsets_.emplace(std::pair(port.storage, port.key), record_size());
}

spirv::Words Harness::wrap(spirv::WordSpan module, const std::string& entry, bool clears_outputs) const {
    return Wrapper(*this, module, entry, clears_outputs).write();
}

std::string Harness::partner() const {
    return is_vertex() ? "#version 450\nvoid main() {}\n"
                       : "#version 450\nvoid main() { gl_Position = vec4(gl_VertexIndex == 1 ? 3 : -1, "
                         "gl_VertexIndex == 2 ? 3 : -1, 0, 1); }\n";
}

std::optional<std::uint32_t> Harness::offset(StorageClass storage, const std::string& key) const {
    const auto found = offsets_.find({storage, key});
    return found != offsets_.end() ? std::optional(found->second) : std::nullopt;
}

Bytes Harness::records(const Case& input, std::span<const exec::Ending> endings) const {
    Bytes bytes(kInvocationsPerRun * record_size());
    for (std::size_t lane = 0; lane < kInvocationsPerRun; ++lane) {
        std::uint8_t* const record = &bytes[lane * record_size()];
        record[0] = static_cast<std::uint8_t>(endings[lane] == exec::Ending::Faulted ? Progress::Skipped
                                                                                     : Progress::Started);
        for (const auto& [key, port] : input.ports) {
            // A boolean is in the lowest bit.
            const std::uint64_t bits = port_value(input, key, lane) & (port.scalar.size == 1 ? 1 : ~0ULL);
            if (const auto at = offset(StorageClass::Input, key))
                std::memcpy(record + *at, &bits, port.scalar.size);
        }
    }
    return bytes;
}

workload::RasterState Harness::state() const {
    workload::RasterState result = workload::RasterState::of_size(kInvocationsPerRun / 2, 2);
    result.topology = is_vertex() ? workload::Topology::LineList : workload::Topology::TriangleList;
    return result;
}

}  // namespace whittle::check

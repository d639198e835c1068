#include "check/harness.hpp"

#include "spirv/coverage.hpp"
#include "spirv/editor.hpp"
#include "spirv/host_program.hpp"

#include <algorithm>
#include <cstring>
#include <set>

namespace whittle::check {
namespace {

using spirv::BuiltIn;
using spirv::Decoration;
using spirv::Id;
using spirv::Instruction;
using spirv::Op;
using spirv::StorageClass;
using spirv::Subject;
using spirv::Words;

bool is_interface(std::uint32_t storage) {
    return StorageClass{storage} == StorageClass::Input || StorageClass{storage} == StorageClass::Output;
}

bool names_an_output(spirv::ExecutionMode mode) {
    const std::string name =
        spirv::enumerant_name(spirv::Kind::ExecutionMode, static_cast<std::uint32_t>(mode));
    return name.starts_with("Depth") || name.starts_with("Stencil") || name == "Xfb";
}

class Wrapper : spirv::Editor {
public:
    Wrapper(const Harness& harness, spirv::WordSpan module, const std::string& entry, bool clears_outputs)
        : Editor(module), harness_(harness) {
        const auto model =
            harness.is_vertex() ? spirv::ExecutionModel::Vertex : spirv::ExecutionModel::Fragment;
        for (const Instruction& one : declared().entry_points) {
            if (one.string(3) == entry && spirv::ExecutionModel{one.word(1)} == model) entry_ = one;
        }
        for (const Instruction& variable : declared().variables) {
            if (!is_interface(variable.word(3))) continue;
            if (binary().version() < spirv::version_word(1, 4)) unlist(variable.word(2));
            for (const Subject subject : declared().subjects(variable.word(2))) private_.insert(subject.id);
        }
        write_entry_function(clears_outputs);
        for (const Instruction inst : binary()) detach(inst);
        keep_invariance();
    }

    using Editor::write;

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

    Id word(std::uint32_t value) { return uint_constant(value); }
    Id apply(Op op, Id a, Id b) { return make(code(), op, uint_type(), a, b); }

    /// A pointer into the invocation's record.
    Id field(std::uint32_t offset) {
        const Id index = apply(Op::IAdd, record_, word(offset / 4));
        const Id pointer = type(Op::TypePointer, buffer_storage(), uint_type());
        return make(code(), Op::AccessChain, pointer, buffer_, word(0), index);
    }

    Id find_lane() {
        const Id vector = type(Op::TypeVector, float_type(), 4);
        if (harness_.is_vertex()) {
            const Id one = float_constant(1);
            const Id two = float_constant(2);
            const Id outside = make(globals(), Op::ConstantComposite, vector, two, two, two, one);
            emit(code(), Op::Store, built_in(BuiltIn::Position, StorageClass::Output, vector), outside);
            const Id index = built_in(BuiltIn::VertexIndex, StorageClass::Input, uint_type());
            return make(code(), Op::Load, uint_type(), index);
        }
        const Id place =
            make(code(), Op::Load, vector, built_in(BuiltIn::FragCoord, StorageClass::Input, vector));
        const Id x = make(code(), Op::ConvertFToU, uint_type(),
                          make(code(), Op::CompositeExtract, float_type(), place, 0));
        const Id y = make(code(), Op::ConvertFToU, uint_type(),
                          make(code(), Op::CompositeExtract, float_type(), place, 1));
        const Id row = apply(Op::IAdd, apply(Op::BitwiseAnd, x, word(~1U)), y);
        const Id first = apply(Op::IAdd, row, row);
        return apply(Op::IAdd, first, apply(Op::BitwiseAnd, x, word(1)));
    }

    void transfer(const Walk& walk, Id scalar, std::uint32_t offset) {
        const Instruction& inst = definition(scalar);
        const std::uint32_t width = inst.op == Op::TypeBool ? 1 : inst.word(2);
        if (width != 1 && width < 32)
            throw Unsupported("cannot pass 16-bit inputs and outputs through a buffer");
        Words chain{type(Op::TypePointer, StorageClass::Private, scalar), fresh(), walk.variable};
        for (const std::uint32_t index : walk.path) chain.push_back(word(index));
        emit(code(), Op::AccessChain, chain);
        const Id bits_type = width == 64 ? type(Op::TypeVector, uint_type(), 2) : uint_type();
        const auto cast = [&](Id to, Id value) {
            return scalar == bits_type ? value : make(code(), Op::Bitcast, to, value);
        };
        if (walk.storage == StorageClass::Input) {
            Id bits = make(code(), Op::Load, uint_type(), field(offset));
            if (width == 64)
                bits = make(code(), Op::CompositeConstruct, bits_type, bits,
                            make(code(), Op::Load, uint_type(), field(offset + 4)));
            return emit(code(), Op::Store, chain[1],
                        width == 1 ? make(code(), Op::INotEqual, scalar, bits, word(0)) : cast(scalar, bits));
        }
        const Id bits = cast(bits_type, make(code(), Op::Load, scalar, chain[1]));
        for (std::uint32_t i = 0; i < width / 32; ++i) {
            const Id part = width == 64 ? make(code(), Op::CompositeExtract, uint_type(), bits, i) : bits;
            emit(code(), Op::Store, field(offset + 4 * i), part);
        }
    }

    void enter(Walk& walk, Subject subject) const {
        if (const auto location = declared().literal(subject, Decoration::Location)) walk.location = location;
        walk.component = declared().literal(subject, Decoration::Component).value_or(0);
        if (declared().literal(subject, Decoration::Index).value_or(0) != 0) walk.prefix = "index 1, ";
        if (const auto which = declared().literal(subject, Decoration::BuiltIn)) {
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
                                            : declared().value(inst.word(3)).value_or(0);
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

    /// One of a subgroup, or the like.
    void pass_on(Id variable, BuiltIn which) {
        const Id real = built_in(which, StorageClass::Input, pointee(variable));
        if (declared().has({variable}, Decoration::Flat)) decorate(real, Decoration::Flat);
        emit(code(), Op::Store, variable, make(code(), Op::Load, pointee(variable), real));
    }

    void transfer_all(StorageClass storage) {
        for (const Id id : declared().listed(entry_, storage)) {
            Walk walk{id, storage};
            enter(walk, {id});
            const auto which = declared().literal({id}, Decoration::BuiltIn);
            if (!visit(walk, pointee(id)) && which && exec::is_system_value(BuiltIn{*which}))
                pass_on(id, BuiltIn{*which});
        }
    }

    void write_entry_function(bool clears_outputs) {
        const Id array = type(Op::TypeRuntimeArray, uint_type());
        decorate(array, Decoration::ArrayStride, 4);
        buffer_ = storage_buffer({harness_.slot().set, harness_.slot().binding}, array);
        begin_wrapper(entry_, "main");
        const Id lane = find_lane();
        record_ = apply(Op::IMul, lane, word(harness_.record_size() / 4));
        const Id progress = field(0);
        const Id state = make(code(), Op::Load, uint_type(), progress);
        const Id skipped = word(static_cast<Id>(Progress::Skipped));
        when(make(code(), Op::INotEqual, type(Op::TypeBool), state, skipped), [&] {
            for (const Id id : declared().listed(entry_, StorageClass::Output)) {
                if (clears_outputs && definition(id).words.size() == 4)
                    emit(code(), Op::Store, id, make(globals(), Op::ConstantNull, pointee(id)));
            }
            transfer_all(StorageClass::Input);
            call_wrapped();
            transfer_all(StorageClass::Output);
            emit(code(), Op::Store, progress, word(static_cast<Id>(Progress::Finished)));
        });
    }

    /// A private variable cannot be Invariant. Drivers compute such an output as they do a precise value.
    void keep_invariance() {
        const auto is_invariant = [&](Subject subject) { return declared().has(subject, Decoration::Invariant); };
        const auto has_invariant = [&](Id id) { return std::ranges::any_of(declared().subjects(id), is_invariant); };
        if (std::ranges::none_of(declared().listed(entry_, StorageClass::Output), has_invariant)) return;
        for (const Instruction inst : spirv::code_of(binary())) {
            const spirv::OpClass group = spirv::info(declared().operation(inst)).group;
            if ((group == spirv::OpClass::Arithmetic || group == spirv::OpClass::Glsl) &&
                !declared().has({inst.word(2)}, Decoration::NoContraction))
                decorate(inst.word(2), Decoration::NoContraction);
        }
    }

    /// Takes away what ties an instruction to the shader's own inputs and outputs, or to another entry point.
    void detach(const Instruction& inst) {
        if (declares_coverage(inst) || is_emulation_record(inst)) replace(inst);
        switch (declared().operation(inst)) {
        case Op::Capability:
            if (declares_coverage(inst)) replace_word(inst, 1, spirv::Capability::Shader);
            break;
        case Op::EntryPoint:
            if (inst.offset != entry_.offset) replace(inst);
            break;
        case Op::ExecutionMode:
        case Op::ExecutionModeId:
            if (inst.word(1) != entry_.word(2) || names_an_output(spirv::ExecutionMode{inst.word(2)}))
                replace(inst);
            break;
        case Op::Decorate:
        case Op::MemberDecorate:
            if (private_.contains(inst.word(1)) &&
                Decoration{inst.word(inst.op == Op::Decorate ? 2 : 3)} != Decoration::RelaxedPrecision)
                replace(inst);
            break;
        case Op::TypePointer:
        case Op::Variable:
            if (const std::size_t at = inst.op == Op::Variable ? 3 : 2; is_interface(inst.word(at)))
                replace_word(inst, at, StorageClass::Private);
            break;
        case Op::GlslInterpolateAtCentroid:
        case Op::GlslInterpolateAtSample:
            return emit(replace(inst), Op::Load, inst.word(1), inst.word(2), inst.word(5));
        default: break;
        }
    }

    const Harness& harness_;
    Instruction entry_;
    std::set<Id> private_;  ///< the variables, and the structs in them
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

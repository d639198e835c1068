// What a shader hands to the pipeline, and what it gets back. There is no scene and no other shader: each
// call is recorded with its operands, and is answered with numbers that depend only on its place in that
// record.
#include "exec/compiler.hpp"

namespace whittle::exec {

using spirv::ExecutionModel;
using spirv::StorageClass;

namespace {

/// By one invocation. It is more than any device lets a geometry shader emit, with the ends of its
/// primitives.
constexpr std::size_t kMostCalls = 4096;

/// Small numbers mostly, since shaders use them as indices, kinds and weights.
std::uint64_t draw_value(std::uint64_t hash, Cell cell) {
    const bool is_usual = hash % 4 != 0;
    hash >>= 8;
    if (cell.kind != TypeKind::Float) return hash % (is_usual ? 4 : 256);
    return encode_float(
        is_usual ? static_cast<double>(hash % 4096) / 4096 : static_cast<double>(hash % 33) / 4 - 4,
        cell.width);
}

void list_operands(const Cells& cells, const std::string& name, std::vector<Port>& ports) {
    for (Index i = 0; i < cells.size(); ++i) {
        Port& port = ports.emplace_back();
        port.name = port.key = cells.size() == 1 ? name : port_key(name, i);
        port.kind = cells[i].kind == TypeKind::Float ? Channel::Float : Channel::Uint;
        port.width = cells[i].width;
    }
}

}  // namespace

bool Compiler::is_result(StorageClass storage) const {
    const bool is_called = code_.stage == ExecutionModel::AnyHitKHR ||
                           code_.stage == ExecutionModel::MissKHR ||
                           code_.stage == ExecutionModel::ClosestHitKHR;
    return storage == StorageClass::Output || (storage == StorageClass::IncomingRayPayloadKHR && is_called) ||
           (storage == StorageClass::IncomingCallableDataKHR && code_.stage == ExecutionModel::CallableKHR) ||
           (storage == StorageClass::TaskPayloadWorkgroupEXT && code_.stage == ExecutionModel::TaskEXT);
}

void Compiler::hand_over(Op op, std::vector<Port> ports, const Cells& values) {
    code_.makes_calls = true;
    emit([op, values,
          shared = std::make_shared<const std::vector<Port>>(std::move(ports))](Machine& machine) {
        machine.for_active([&](Index lane) {
            if (machine.calls[lane].size() == kMostCalls) return machine.fault(FaultKind::StepLimit, lane);
            Call& call = machine.calls[lane].emplace_back(Call{op, shared, {}});
            for (const Cell cell : values) {
                call.values.push_back(machine.poison(cell, lane) == 0 ? std::optional(machine.get(cell, lane))
                                                                      : std::nullopt);
            }
        });
    });
}

void Compiler::hand_over_operands(Op op, ir::RefSpan operands, const Cells& data) {
    std::vector<Port> ports;
    Cells values;
    for (std::size_t i = 0; i < operands.size(); ++i) {
        const Cells operand = cells(operands[i]);
        list_operands(operand, "operand " + std::to_string(i + 1), ports);
        values.insert(values.end(), operand.begin(), operand.end());
    }
    emit([values](Machine& machine) {
        for (const Cell cell : values) machine.require_defined(cell);
    });
    list_operands(data, op == Op::ReportIntersectionKHR ? "hit attribute" : "payload", ports);
    values.insert(values.end(), data.begin(), data.end());
    hand_over(op, std::move(ports), values);
}

/// A word that stands for the latest call of each lane.
Cell Compiler::next_question() {
    const Cell out = fresh(TypeKind::Int, 32);
    emit([out](Machine& machine) {
        std::uint64_t group = machine.options.scene;
        for (const Index id : machine.group) group = ir::mix(group + 1, id);
        machine.for_active([&](Index lane) {
            machine.set(out, lane, ir::mix(ir::mix(group, lane), machine.calls[lane].size()));
        });
    });
    return out;
}

Cells Compiler::answer(Cell question, Index topic, Ref type) {
    Cells result = fresh(type);
    emit([=](Machine& machine) {
        machine.for_active([&](Index lane) {
            std::uint64_t hash = ir::mix(machine.get(question, lane), topic);
            for (const Cell cell : result) {
                hash = ir::mix(hash, 1);
                machine.set(cell, lane, draw_value(hash, cell), machine.poison(question, lane));
            }
        });
    });
    return result;
}

/// The outputs go with the vertex, and are undefined afterwards.
void Compiler::compile_emit(Op op) {
    std::vector<Port> ports;
    Cells values = args_.empty() ? Cells{} : arg(0);
    list_operands(values, "stream", ports);
    Cells outputs;
    for (std::size_t i = 0; i < code_.ports.size(); ++i) {
        if (code_.ports[i].storage != StorageClass::Output) continue;
        ports.push_back(code_.ports[i]);
        outputs.push_back(code_.port_cells[i]);
    }
    values.insert(values.end(), outputs.begin(), outputs.end());
    hand_over(op, std::move(ports), values);
    stored_.clear();
    emit([outputs](Machine& machine) {
        for (const Cell cell : outputs) machine.fill(cell, 0, 1);
    });
}

/// A query is one word, from which all its answers follow. Whatever may change them gives it another.
Cells Compiler::compile_ray_query(Op op, Ref type) {
    if (std::string_view(spirv::info(op).name).starts_with("RayQueryGet")) {
        const std::uint64_t which = args_.size() > 1 ? module_.scalar(args_[1]).value_or(0) : 0;
        return answer(load(args_[0])[0], 2U * spirv::info(op).opcode + static_cast<Index>(which), type);
    }
    hand_over_operands(op, args_.subspan(1));
    const Cell state = next_question();
    store(args_[0], {state});
    return type ? answer(state, 0, type) : Cells{};
}

std::optional<Cells> Compiler::compile_stage(Op op, Ref type) {
    switch (op) {
    case Op::EmitVertex:
    case Op::EmitStreamVertex: compile_emit(op); return Cells{};
    case Op::BeginInvocationInterlockEXT:
    case Op::EndInvocationInterlockEXT:
    case Op::EndPrimitive:
    case Op::EndStreamPrimitive:
    case Op::SetMeshOutputsEXT: hand_over_operands(op, args_); return Cells{};
    case Op::EmitMeshTasksEXT:
    case Op::IgnoreIntersectionKHR:
    case Op::TerminateRayKHR:
        hand_over_operands(op, args_.first(std::min<std::size_t>(args_.size(), 3)));
        emit([](Machine& machine) { std::fill_n(machine.mask(), machine.lanes, 0); });
        stretch_ = new_stretch();
        return Cells{};
    case Op::TraceRayKHR:
    case Op::ExecuteCallableKHR:
        hand_over_operands(op, args_.first(args_.size() - 1), load(args_.back()));
        store(args_.back(), answer(next_question(), 0, view_->type(args_.back()).element));
        return Cells{};
    case Op::ReportIntersectionKHR: {
        Cells attributes;
        for (Index i = 0; i < module_.global_count(); ++i) {
            const Ref ref = Ref::global(i);
            if (module_.op(ref) != Op::Variable || view_->type(ref).storage != StorageClass::HitAttributeKHR)
                continue;
            for (const Cell cell : load(ref)) attributes.push_back(cell);
        }
        hand_over_operands(op, args_, attributes);
        return answer(next_question(), 0, type);
    }
    case Op::ConvertUToAccelerationStructureKHR: return compile_bitcast(type);
    case Op::ReadClockKHR: {
        Cells result = fresh(type);
        emit([result](Machine& machine) {
            for (const Cell cell : result) machine.fill(cell, 0, machine.poison_here());
        });
        return result;
    }
    default: break;
    }
    if (std::string_view(spirv::info(op).name).starts_with("RayQuery")) return compile_ray_query(op, type);
    return std::nullopt;
}

}  // namespace whittle::exec

#include "spirv/operands.hpp"

#include "support/error.hpp"

#include <algorithm>

namespace whittle::spirv {
namespace {

/// Kinds whose values take no parameters and mean nothing to an optimizer, or which it treats with suspicion
/// anyway.
bool carries_unknown_values(Kind kind) {
    switch (kind) {
    case Kind::SourceLanguage:
    case Kind::Capability:
    case Kind::ExecutionModel:
    case Kind::ImageFormat:
    case Kind::Dim:
    case Kind::BuiltIn:
    case Kind::StorageClass:
    case Kind::FunctionControl:
    case Kind::SelectionControl: return true;
    default: return false;
    }
}

class Marker {
public:
    Marker(const Instruction& inst, std::vector<std::uint8_t>& is_id, std::size_t at)
        : inst_(inst), is_id_(is_id), at_(at) {}

    bool done() const { return at_ >= inst_.words.size(); }

    void list(std::span<const OperandInfo> operands) {
        for (const OperandInfo& operand : operands) {
            if (operand.quantifier == Quantifier::One || !done()) one(operand.kind);
            while (operand.quantifier == Quantifier::Many && !done()) one(operand.kind);
        }
    }

private:
    std::uint32_t literal() { return inst_.word(at_++); }

    void id() {
        literal();
        is_id_[at_ - 1] = 1;
    }

    [[noreturn]] void unknown(std::string_view what, std::uint32_t value) const {
        throw Unsupported(inst_.name() + " has the unknown " + std::string(what) + ' ' +
                          std::to_string(value));
    }

    void enumerant(Kind kind, std::uint32_t value) {
        if (const EnumerantInfo* found = find_enumerant(kind, value)) {
            list(found->parameters());
        } else if (!carries_unknown_values(kind)) {
            unknown(info(kind).name, value);
        }
    }

    void one(Kind kind) {
        switch (kind) {
        case Kind::IdRef: id(); return;
        case Kind::LiteralInteger: literal(); return;
        case Kind::LiteralString: at_ += string_words(inst_.string(at_)); return;
        case Kind::LiteralContextDependentNumber:
            literal();
            at_ = inst_.words.size();
            return;
        case Kind::LiteralSpecConstantOpInteger: {
            const std::uint32_t opcode = literal();
            const Op op = op_from_opcode(opcode);
            if (op == Op::Unknown || op == Op::SpecConstantOp) unknown("operation", opcode);
            list(info(op).operands());
            return;
        }
        case Kind::PairLiteralIntegerIdRef: at_ = inst_.words.size(); return;
        case Kind::PairIdRefLiteralInteger:
            id();
            literal();
            return;
        case Kind::PairIdRefIdRef:
            id();
            id();
            return;
        default: break;
        }
        switch (info(kind).category) {
        case Category::Id: id(); break;
        case Category::Literal: literal(); break;
        case Category::ValueEnum: enumerant(kind, literal()); break;
        case Category::BitEnum:
            for (std::uint32_t mask = literal(); mask != 0; mask &= mask - 1)
                enumerant(kind, mask & (~mask + 1));
            break;
        case Category::Composite: unknown("operand kind", static_cast<std::uint32_t>(kind));
        }
    }

    const Instruction& inst_;
    std::vector<std::uint8_t>& is_id_;
    std::size_t at_;
};

}  // namespace

void mark_id_operands(const Instruction& inst, std::vector<std::uint8_t>& is_id) {
    if (inst.op == Op::Unknown) {
        throw Unsupported("the instruction with " + inst.name() + " (word " + std::to_string(inst.offset) +
                          ") is unknown");
    }
    const OpInfo& op = info(inst.op);
    const std::size_t first = 1U + (op.has_type ? 1U : 0U) + (op.has_result ? 1U : 0U);
    inst.word(first - 1);
    is_id.assign(inst.words.size(), 0);
    const std::size_t tail = first + op.leading_ids;
    inst.word(tail - 1);
    std::fill(is_id.data() + first, is_id.data() + (op.tail == Tail::Ids ? is_id.size() : tail), 1);
    if (op.tail == Tail::Ids || op.tail == Tail::Literals ||
        (op.tail == Tail::Nothing && tail == is_id.size()))
        return;
    Marker marker(inst, is_id, tail);
    marker.list(op.operands().subspan(op.leading_ids));
    if (!marker.done()) {
        // A later revision may give an instruction another optional operand.
        throw Unsupported(inst.name() + " (word " + std::to_string(inst.offset) +
                          ") has unknown extra operands");
    }
}

Words possible_ids(const Instruction& inst) {
    std::vector<std::uint8_t> is_id;
    try {
        mark_id_operands(inst, is_id);
    } catch (const Unsupported&) {
        is_id.assign(inst.words.size(), 1);
    }
    Words ids;
    ids.reserve(inst.words.size());
    for (std::size_t i = 1; i < inst.words.size(); ++i) {
        if (is_id[i] != 0) ids.push_back(inst.words[i]);
    }
    return ids;
}

}  // namespace whittle::spirv

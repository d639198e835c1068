#include "mutate/mutation.hpp"
#include "spirv/debug_info.hpp"
#include "spirv/emit.hpp"
#include "spirv/operands.hpp"
#include "support/error.hpp"
#include "support/number.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <map>
#include <optional>
#include <set>

namespace whittle::mutate {

using namespace spirv;

namespace {

constexpr std::size_t kMostTableEntries = 256;

struct Swap {
    Op from;
    Op to;
    Kind kind;
    const char* change;
};

// clang-format off
constexpr Swap kSwaps[] = {
    {Op::IAdd, Op::ISub, Kind::Operator, "+ to -"}, {Op::ISub, Op::IAdd, Kind::Operator, "- to +"},
    {Op::FAdd, Op::FSub, Kind::Operator, "+ to -"}, {Op::FSub, Op::FAdd, Kind::Operator, "- to +"},
    {Op::IMul, Op::IAdd, Kind::Operator, "* to +"}, {Op::FMul, Op::FAdd, Kind::Operator, "* to +"},
    {Op::UDiv, Op::UMod, Kind::Operator, "/ to %"}, {Op::UMod, Op::UDiv, Kind::Operator, "% to /"},
    {Op::SDiv, Op::SMod, Kind::Operator, "/ to %"}, {Op::SMod, Op::SDiv, Kind::Operator, "% to /"},
    {Op::SRem, Op::SDiv, Kind::Operator, "% to /"}, {Op::FDiv, Op::FMul, Kind::Operator, "/ to *"},
    {Op::BitwiseAnd, Op::BitwiseOr, Kind::Operator, "& to |"}, {Op::BitwiseOr, Op::BitwiseAnd, Kind::Operator, "| to &"},
    {Op::BitwiseXor, Op::BitwiseOr, Kind::Operator, "^ to |"},
    {Op::LogicalAnd, Op::LogicalOr, Kind::Operator, "&& to ||"}, {Op::LogicalOr, Op::LogicalAnd, Kind::Operator, "|| to &&"},
    {Op::LogicalNot, Op::CopyObject, Kind::Operator, "! dropped"}, {Op::FNegate, Op::CopyObject, Kind::Operator, "- dropped"},
    {Op::Not, Op::SNegate, Kind::Operator, "~ to -"}, {Op::SNegate, Op::Not, Kind::Operator, "- to ~"},
    {Op::Any, Op::All, Kind::Operator, "any to all"}, {Op::All, Op::Any, Kind::Operator, "all to any"},
    {Op::IEqual, Op::INotEqual, Kind::Operator, "== to !="}, {Op::INotEqual, Op::IEqual, Kind::Operator, "!= to =="},
    {Op::FOrdEqual, Op::FUnordNotEqual, Kind::Operator, "== to !="}, {Op::FUnordNotEqual, Op::FOrdEqual, Kind::Operator, "!= to =="},
    {Op::GlslUMin, Op::GlslUMax, Kind::Operator, "min to max"}, {Op::GlslUMax, Op::GlslUMin, Kind::Operator, "max to min"},
    {Op::GlslSMin, Op::GlslSMax, Kind::Operator, "min to max"}, {Op::GlslSMax, Op::GlslSMin, Kind::Operator, "max to min"},
    {Op::GlslFMin, Op::GlslFMax, Kind::Operator, "min to max"}, {Op::GlslFMax, Op::GlslFMin, Kind::Operator, "max to min"},
    {Op::GlslFloor, Op::GlslCeil, Kind::Operator, "floor to ceil"}, {Op::GlslCeil, Op::GlslFloor, Kind::Operator, "ceil to floor"},
    {Op::AtomicIAdd, Op::AtomicISub, Kind::Operator, "atomicAdd to a subtraction"},
    {Op::AtomicOr, Op::AtomicAnd, Kind::Operator, "atomicOr to atomicAnd"}, {Op::AtomicAnd, Op::AtomicOr, Kind::Operator, "atomicAnd to atomicOr"},
    {Op::ShiftLeftLogical, Op::ShiftRightLogical, Kind::Shift, "<< to >>"}, {Op::ShiftRightLogical, Op::ShiftLeftLogical, Kind::Shift, ">> to <<"},
    {Op::ShiftRightArithmetic, Op::ShiftRightLogical, Kind::Shift, ">> to an unsigned one"},
    {Op::ULessThan, Op::ULessThanEqual, Kind::Bound, "< to <="}, {Op::ULessThanEqual, Op::ULessThan, Kind::Bound, "<= to <"},
    {Op::SLessThan, Op::SLessThanEqual, Kind::Bound, "< to <="}, {Op::SLessThanEqual, Op::SLessThan, Kind::Bound, "<= to <"},
    {Op::FOrdLessThan, Op::FOrdLessThanEqual, Kind::Bound, "< to <="}, {Op::FOrdLessThanEqual, Op::FOrdLessThan, Kind::Bound, "<= to <"},
    {Op::UGreaterThan, Op::UGreaterThanEqual, Kind::Bound, "> to >="}, {Op::UGreaterThanEqual, Op::UGreaterThan, Kind::Bound, ">= to >"},
    {Op::SGreaterThan, Op::SGreaterThanEqual, Kind::Bound, "> to >="}, {Op::SGreaterThanEqual, Op::SGreaterThan, Kind::Bound, ">= to >"},
    {Op::FOrdGreaterThan, Op::FOrdGreaterThanEqual, Kind::Bound, "> to >="}, {Op::FOrdGreaterThanEqual, Op::FOrdGreaterThan, Kind::Bound, ">= to >"},
};
// clang-format on

bool is_shift(Op op) {
    return op == Op::ShiftLeftLogical || op == Op::ShiftRightLogical || op == Op::ShiftRightArithmetic;
}

/// Whether any constant of the right type may stand in its operands.
bool takes_any_constant(Op op) {
    const OpClass group = info(op).group;
    return group == OpClass::Arithmetic || group == OpClass::Bit || group == OpClass::RelationalandLogical ||
           group == OpClass::Glsl || op == Op::CompositeConstruct || op == Op::CompositeInsert ||
           op == Op::Store || op == Op::ReturnValue || op == Op::FunctionCall || op == Op::Phi;
}

class Lister {
public:
    explicit Lister(WordSpan module) : binary_(module), bound_(binary_.bound()) {
        std::vector<Instruction> code;
        for (const Instruction inst : binary_) {
            const OpInfo& about = info(inst.op);
            if (about.has_result) definitions_.emplace(inst.word(about.has_type ? 2 : 1), inst);
            if (inst.op == Op::Function || !code.empty()) code.push_back(inst);
        }
        find_assumed(code);
        for (const Instruction& inst : code) {
            follow(inst);
            if (!assumed_.contains(inst.offset)) add_all(inst);
        }
    }

    std::vector<Mutation> mutations;

private:
    const Instruction& defined(std::uint32_t id) const { return definitions_.at(id); }
    bool is_from_set(const Instruction& inst, std::string_view name) const {
        return inst.op == Op::ExtInst && defined(inst.word(3)).string(2).starts_with(name);
    }
    std::vector<std::uint32_t> id_positions(const Instruction& inst) {
        std::vector<std::uint32_t> positions;
        try {
            mark_id_operands(inst, is_id_);
        } catch (const Unsupported&) {
            return positions;
        }
        for (std::uint32_t i = 1; i < inst.words.size(); ++i) {
            if (is_id_[i] != 0) positions.push_back(i);
        }
        return positions;
    }

    void find_assumed(const std::vector<Instruction>& code) {
        for (std::size_t i = code.size(); i-- > 0;) {
            if (code[i].op != Op::AssumeTrueKHR && (!assumed_.contains(code[i].offset) ||
                                                    code[i].op == Op::Load || code[i].op == Op::FunctionCall))
                continue;
            for (const std::uint32_t at : id_positions(code[i]))
                assumed_.insert(defined(code[i].word(at)).offset);
        }
    }

    /// Keeps track of the line and the block.
    void follow(const Instruction& inst) {
        if (inst.op == Op::Line) {
            here_.file = defined(inst.word(1)).string(2);
            here_.line = inst.word(2);
        } else if (is_from_set(inst, "NonSemantic.Shader.DebugInfo") && inst.word(4) == spirv::debug::kLine &&
                   defined(inst.word(5)).word(4) == spirv::debug::kSource) {
            here_.file = defined(defined(inst.word(5)).word(5)).string(2);
            here_.line = defined(inst.word(6)).word(3);
        }
        if (inst.op == Op::Label) here_.block = 0;
        if (here_.block == 0 && !opens_block(inst)) {
            here_.block = inst.offset;
            for (auto at = mutations.rbegin(); at != mutations.rend() && at->block == 0; ++at)
                at->block = inst.offset;
        }
        here_.offset = inst.offset;
    }

    Mutation& add(Kind kind, std::string change, WordSpan replacement) {
        Mutation& mutation = mutations.emplace_back(here_);
        mutation.kind = kind;
        mutation.change = std::move(change);
        mutation.replacement.assign(replacement.begin(), replacement.end());
        return mutation;
    }

    struct Number {
        std::uint64_t bits;
        unsigned width;
        bool is_float;
        bool is_signed;

        std::string show(std::uint64_t value, Kind kind) const {
            if (is_float) return fmt::format("{:g}", decode_float(value, width));
            if (kind == Kind::Mask || (value > 0xFFFF && !is_signed)) return fmt::format("0x{:X}", value);
            return is_signed ? std::to_string(sign_extend(value, width)) : std::to_string(value);
        }
    };

    std::optional<Number> number(std::uint32_t id) const {
        const Instruction& inst = defined(id);
        if (inst.op != Op::Constant) return std::nullopt;
        const Instruction& type = defined(inst.word(1));
        const unsigned width = type.word(2);
        if (type.op == Op::TypeFloat && (width < 16 || type.words.size() > 3)) return std::nullopt;
        return Number{
            (inst.word(3) | (width > 32 ? std::uint64_t{inst.word(4)} << 32 : 0)) & lane_mask(width), width,
            type.op == Op::TypeFloat, type.op == Op::TypeInt && type.word(3) != 0};
    }

    /// The scalars in a constant, each with the positions that lead to it.
    void list_parts(std::uint32_t id, std::vector<std::uint32_t>& path,
                    std::vector<std::vector<std::uint32_t>>& paths) const {
        const Instruction& inst = defined(id);
        if (number(id)) paths.push_back(path);
        for (std::uint32_t i = 3; inst.op == Op::ConstantComposite && i < inst.words.size() &&
                                  paths.size() < kMostTableEntries && path.size() < 3;
             ++i) {
            path.push_back(i);
            list_parts(inst.word(i), path, paths);
            path.pop_back();
        }
    }

    /// Declares a constant like `id`, with `bits` at the end of `path`, and returns its id.
    std::uint32_t declare(std::uint32_t id, WordSpan path, const Number& old, std::uint64_t bits,
                          Words& out) const {
        Words words(defined(id).words.begin(), defined(id).words.end());
        if (path.empty()) {
            const auto extended =
                old.is_signed ? static_cast<std::uint64_t>(sign_extend(bits, old.width)) : bits;
            words[3] = static_cast<std::uint32_t>(extended);
            if (old.width > 32) words[4] = static_cast<std::uint32_t>(bits >> 32);
        } else {
            words[path[0]] = declare(words[path[0]], path.subspan(1), old, bits, out);
        }
        words[2] = bound_ + static_cast<std::uint32_t>(path.size());
        out.insert(out.end(), words.begin(), words.end());
        return words[2];
    }

    static std::vector<std::pair<Kind, std::uint64_t>> other_values(Op op, bool is_first, const Number& old) {
        const std::uint64_t bits = old.bits;
        if (old.is_float) {
            const double value = decode_float(bits, old.width);
            return {{Kind::Constant, encode_float(value == 0 ? 0.5 : value * 1.25, old.width)}};
        }
        if ((is_shift(op) || op == Op::BitFieldUExtract || op == Op::BitFieldSExtract) && !is_first)
            return {{Kind::Shift, bits == 0 ? 1 : bits - 1}};
        if (op == Op::BitwiseAnd && bits > 1) {
            std::vector<std::pair<Kind, std::uint64_t>> masks{
                {Kind::Mask, bits ^ std::bit_floor(bits)}, {Kind::Mask, bits | (bits + (bits & (0 - bits)))}};
            if (!std::has_single_bit(bits)) masks.emplace_back(Kind::Mask, bits & (bits - 1));
            return masks;
        }
        const bool is_bound = std::string_view(info(op).name).find("Than") != std::string_view::npos;
        if (is_bound) return {};
        return {
            {op == Op::BitwiseAnd ? Kind::Mask : Kind::Constant, op == Op::BitwiseAnd ? bits | 2 : bits + 1}};
    }

    void add_constants(const Instruction& inst, Op op) {
        const std::vector<std::uint32_t> positions = id_positions(inst);
        for (const std::uint32_t at : positions) {
            std::vector<std::uint32_t> walked;
            std::vector<std::vector<std::uint32_t>> paths;
            list_parts(inst.word(at), walked, paths);
            for (std::size_t part = 0; part < paths.size(); ++part) {
                std::uint32_t id = inst.word(at);
                for (const std::uint32_t step : paths[part]) id = defined(id).word(step);
                const Number old = number(id).value_or(Number{});
                for (auto [kind, bits] : other_values(op, at == positions[0], old)) {
                    bits &= lane_mask(old.width);
                    if (bits == old.bits) continue;
                    Mutation& mutation =
                        add(kind,
                            fmt::format("{} to {}{}", old.show(old.bits, kind), old.show(bits, kind),
                                        paths.size() > 1 ? fmt::format(" in element {}", part) : ""),
                            inst.words);
                    mutation.replacement[at] =
                        declare(inst.word(at), paths[part], old, bits, mutation.declarations);
                }
            }
        }
    }

    /// `x & 1` and `x % 2` get the other parity.
    void add_parity(const Instruction& inst) {
        const bool is_remainder = inst.op == Op::UMod || inst.op == Op::SMod;
        if (inst.op != Op::BitwiseAnd && !is_remainder) return;
        const std::optional<Number> constant = number(inst.word(4));
        if (!constant || constant->bits != (is_remainder ? 2U : 1U)) return;
        Words words;
        emit(words, Op::Not, inst.word(1), bound_, inst.word(3));
        emit(words, inst.op, inst.word(1), inst.word(2), bound_, inst.word(4));
        add(Kind::Parity, "odd and even swapped", words);
    }

    /// Without a local variable's first store it is only unset, which says nothing of the test.
    bool is_worth_dropping(const Instruction& store) {
        const Instruction& pointer = defined(store.word(1));
        const bool is_local = pointer.op == Op::Variable &&
                              pointer.word(3) == static_cast<std::uint32_t>(StorageClass::Function);
        return !is_local || !stored_.insert(store.word(1)).second;
    }

    void add_all(const Instruction& inst) {
        const bool is_glsl = is_from_set(inst, "GLSL.std.450");
        const Op op = is_glsl ? op_from_glsl(inst.word(4)) : inst.op;
        for (const Swap& swap : kSwaps) {
            if (swap.from != op) continue;
            std::uint32_t& word = add(swap.kind, swap.change, inst.words).replacement[is_glsl ? 4 : 0];
            word = (word & 0xFFFF0000) | info(swap.to).opcode;
        }
        if (takes_any_constant(op)) add_constants(inst, op);
        add_parity(inst);
        if (op == Op::ImageWrite || op == Op::AtomicStore || (op == Op::Store && is_worth_dropping(inst)))
            add(Kind::Store, "store dropped", {});
        if (op == Op::ControlBarrier) add(Kind::Barrier, "barrier dropped", {});
    }

    Binary binary_;
    std::uint32_t bound_;
    std::map<std::uint32_t, Instruction> definitions_;
    std::set<std::uint32_t> assumed_;  // offsets
    std::set<std::uint32_t> stored_;
    std::vector<std::uint8_t> is_id_;
    Mutation here_;
};

}  // namespace

const char* kind_name(Kind kind) {
    static constexpr const char* kNames[] = {"shift",  "mask",     "constant", "bound",
                                             "parity", "operator", "store",    "barrier"};
    return kNames[static_cast<std::size_t>(kind)];
}

std::vector<Mutation> list_mutations(WordSpan module) { return std::move(Lister(module).mutations); }

}  // namespace whittle::mutate

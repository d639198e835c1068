#include "spirv/precise.hpp"

#include "spirv/operands.hpp"
#include "spirv/walk.hpp"

#include <unordered_map>
#include <unordered_set>

namespace whittle::spirv {
namespace {

class Flow {
public:
    Flow(const Binary& binary, const DeclaredPrecise& declared) : with_precise_member_(declared.structs) {
        for (const Id id : declared.ids) reach(id);
        for (const Instruction inst : binary) {
            annotate(inst);
            if (inst.op == Op::Function) function_ = inst.word(2);
            if (info(inst.op).group == OpClass::TypeDeclaration) declare_type(inst);
            if (info(inst.op).has_type || function_ != 0) connect(inst);
        }
        for (const Instruction& call : calls_) connect_call(call);
        while (!pending_.empty()) {
            const Id id = pending_.back();
            pending_.pop_back();
            for (const Id source : sources_[id]) reach(source);
        }
    }

    struct Operation {
        Id id;
        Op op;
    };
    /// The float operations that lack the mark.
    const std::vector<Operation>& unmarked() const { return unmarked_; }
    bool is_precise(Id id) const { return reached_.contains(id); }

private:
    void reach(Id id) {
        if (reached_.insert(id).second) pending_.push_back(id);
    }

    void annotate(const Instruction& inst) {
        if (inst.op == Op::ExtInstImport && inst.string(2) == "GLSL.std.450") glsl_ = inst.word(1);
        if (inst.op == Op::Decorate && Decoration{inst.word(2)} == Decoration::NoContraction) {
            marked_.insert(inst.word(1));
            reach(inst.word(1));
        }
    }

    void declare_type(const Instruction& inst) {
        const bool has_lanes = inst.op == Op::TypeVector || inst.op == Op::TypeMatrix;
        if (inst.op == Op::TypeFloat || (has_lanes && floats_.contains(inst.word(2))))
            floats_.insert(inst.word(1));
        if (inst.op == Op::TypePointer) pointers_.insert(inst.word(1));
        for (const Id part : possible_ids(inst)) {
            if (with_precise_member_.contains(part)) with_precise_member_.insert(inst.word(1));
        }
    }

    /// Whoever reads the variable that `pointer` points into needs `value`.
    void stores(Id pointer, Id value) {
        if (const auto root = roots_.find(pointer); root != roots_.end())
            sources_[root->second].push_back(value);
    }

    void connect(const Instruction& inst) {
        if (inst.op == Op::Store || inst.op == Op::CopyMemory) stores(inst.word(1), inst.word(2));
        if (inst.op == Op::ReturnValue) sources_[function_].push_back(inst.word(1));
        if (!info(inst.op).has_type) return;

        const Id id = inst.word(2);
        const Words used = possible_ids(inst);
        sources_[id].insert(sources_[id].end(), used.begin(), used.end());
        if (pointers_.contains(inst.word(1))) {
            const Id root =
                derives_pointer(inst) && roots_.contains(inst.word(3)) ? roots_[inst.word(3)] : id;
            roots_[id] = root;
            if (with_precise_member_.contains(inst.word(1))) reach(root);
        }
        if (inst.op == Op::FunctionParameter) parameters_[function_].push_back(id);
        if (inst.op == Op::FunctionCall) calls_.push_back(inst);

        const bool is_glsl = inst.op == Op::ExtInst && inst.word(3) == glsl_;
        const Op op = is_glsl ? op_from_glsl(inst.word(4)) : inst.op;
        if (op == Op::GlslModf || op == Op::GlslFrexp) stores(inst.word(6), id);
        if ((is_glsl || info(op).group == OpClass::Arithmetic) && floats_.contains(inst.word(1)) &&
            !marked_.contains(id))
            unmarked_.push_back({id, op});
    }

    void connect_call(const Instruction& call) {
        const Words& parameters = parameters_[call.word(3)];
        for (std::size_t i = 0; i < parameters.size(); ++i) {
            sources_[parameters[i]].push_back(call.word(4 + i));
            stores(call.word(4 + i), parameters[i]);
        }
    }

    Id glsl_ = 0;
    Id function_ = 0;
    std::unordered_set<Id> floats_, pointers_, with_precise_member_;  ///< types
    std::unordered_set<Id> marked_, reached_;
    std::unordered_map<Id, Id> roots_;  ///< of pointers
    /// What a value is computed from, what is stored in a variable, and what a function returns.
    std::unordered_map<Id, Words> sources_;
    std::unordered_map<Id, Words> parameters_;
    std::vector<Instruction> calls_;
    std::vector<Operation> unmarked_;
    Words pending_;
};

}  // namespace

Words find_precise(const Binary& binary, const DeclaredPrecise& declared) {
    const Flow flow(binary, declared);
    Words found;
    for (const auto& [id, op] : flow.unmarked()) {
        if (flow.is_precise(id)) found.push_back(id);
    }
    return found;
}

Words guess_precise_built_ins(const Binary& binary) {
    const Flow flow(binary, {});
    Words found;
    for (const auto& [id, op] : flow.unmarked()) {
        if (op == Op::GlslFma || (info(op).group == OpClass::Glsl && flow.is_precise(id)))
            found.push_back(id);
    }
    return found;
}

}  // namespace whittle::spirv

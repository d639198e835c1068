#include "ir/write_values.hpp"

#include "ir/verify.hpp"
#include "support/error.hpp"

#include <algorithm>
#include <set>

namespace whittle::ir {

ValueWriter::ValueWriter(WriteContext& context, const Function& function, spirv::Words& out)
    : context_(context),
      function_(function),
      view_(context.module, function),
      out_(out),
      ids_(function.size()),
      written_in_(function.size()),
      sightings_(all_sightings(function)) {
    if (!sightings_.empty()) choose_sightings();
}

/// A pass may have moved a value away from where it was seen. A variable that never has one is left out.
void ValueWriter::choose_sightings() {
    const Module& module = context_.module;
    std::vector<std::pair<Index, Index>> pairs;
    pairs.reserve(sightings_.size());
    for (const Sighting& seen : sightings_)
        pairs.emplace_back(seen.value.is_local() ? seen.value.index() : 0,
                           std::min(seen.position, function_.size() - 1));
    const std::vector<bool> dominates = find_dominance(context_.module, function_, pairs);
    std::set<std::uint32_t> visible;
    for (std::size_t i = 0; i < sightings_.size(); ++i) {
        Sighting& seen = sightings_[i];
        const Op op = view_.op(seen.value);
        const bool is_there = seen.value.is_local()
                                  ? seen.value && dominates[i]
                                  : module.is_constant(seen.value) || module.global(seen.value).is_kept;
        const bool fits = op_of_subject(module, seen.subject) == DebugOp::Declare
                              ? op == Op::Variable || op == Op::FunctionParameter
                              : view_.type(seen.value).is_plain;
        if (is_there && fits) {
            visible.insert(module.arg(seen.subject, 0).bits());
        } else {
            seen.value = {};
        }
    }
    std::erase_if(sightings_, [&](const Sighting& seen) {
        return !seen.value &&
               (op_of_subject(module, seen.subject) == DebugOp::Declare ||
                !view_.type(seen.subject).is_plain || !visible.contains(module.arg(seen.subject, 0).bits()));
    });
}

void ValueWriter::write_sightings(Index index) {
    Module& module = context_.module;
    for (auto seen = std::ranges::lower_bound(sightings_, index, {}, &Sighting::position);
         seen != sightings_.end() && seen->position == index; ++seen) {
        move_to(seen->location);
        const Refs operands = operands_of_subject(module, seen->subject);
        Refs args{operands[0], seen->value ? seen->value : module.undef(view_.type_of(seen->subject))};
        args.append(RefSpan(operands).subspan(1));
        write_debug(op_of_subject(module, seen->subject), args);
    }
}

void ValueWriter::begin_block(std::uint32_t label) {
    InstructionWriter(out_, Op::Label) << label;
    block_ = label;
    location_ = {};
}

void ValueWriter::write_parameters() {
    for (const Index index : function_.parameters()) {
        InstructionWriter(out_, Op::FunctionParameter) << context_.id(function_[index].type) << id(index);
        decorate(index);
    }
}

void ValueWriter::write_variables() {
    // A constant that is stored before anything else touches a variable, outside all constructs, is its
    // initializer.
    std::vector<std::pair<Index, Ref>> variables;
    std::vector<Index> untouched(function_.size());  // 1 + the position in `variables`
    Index depth = 0;
    for (const Index index : function_.all()) {
        const Inst& inst = function_[index];
        const RefSpan args = function_.args(index);
        if (opens_construct(inst.op)) ++depth;
        if (inst.op == Op::End) --depth;
        has_image_phis_ |= inst.op == Op::Phi && context_.module.type(inst.type).kind == TypeKind::Handle;
        if (inst.op == Op::Variable) {
            variables.emplace_back(index, Ref());
            untouched[index] = static_cast<Index>(variables.size());
        } else if (inst.op == Op::Store && depth == 0 && args.size() == 2 && args[0].is_local() &&
                   untouched[args[0].index()] != 0 && inst.location == 0 &&
                   context_.module.is_constant(args[1])) {
            variables[untouched[args[0].index()] - 1].second = args[1];
            written_in_[index] = 1;
        }
        if (variables.empty()) continue;
        for (const Ref arg : args) {
            if (arg.is_local()) untouched[arg.index()] = 0;
        }
    }
    for (const auto& [index, initializer] : variables) {
        InstructionWriter inst(out_, Op::Variable);
        inst << context_.id(function_[index].type) << id(index)
             << static_cast<std::uint32_t>(StorageClass::Function);
        if (initializer) inst << context_.id(initializer);
        decorate(index);
    }
    // It must stand in the first block, whatever a pass has put before it.
    for (const Index index : function_.has(Op::ExtInst) ? function_.all() : Range{}) {
        if (!defines_function(index)) continue;
        locate(index);
        write_here(index, 0);
    }
}

bool ValueWriter::defines_function(Index index) const {
    const RefSpan args = function_.args(index);
    return function_[index].op == Op::ExtInst && args[0] == context_.module.debug_set &&
           args[1] == Ref::literal(static_cast<Index>(DebugOp::FunctionDefinition));
}

/// SPIR-V wants an image or sampler loaded, and the two combined, in the block that uses them.
bool ValueWriter::is_written_at_use(Index index) const {
    const Inst& inst = function_[index];
    if (inst.op != Op::Load && inst.op != Op::SampledImage && inst.op != Op::Image &&
        inst.op != Op::CopyObject)
        return false;
    return inst.effect <= Effect::Partial && !has_image_phis_ &&
           context_.module.type(inst.type).kind == TypeKind::Handle;
}

void ValueWriter::write(Index index) {
    const Op op = function_[index].op;
    if (op == Op::Variable || (op == Op::Store && written_in_[index] != 0) || is_written_at_use(index) ||
        defines_function(index))
        return;
    locate(index);
    write_here(index, 0);
}

/// The validator checks some operands only if they are constant. Folding can make one so in code that never
/// runs.
bool ValueWriter::must_hide(Op op, Index position, Ref operand) const {
    const Module& module = context_.module;
    const bool is_chain = op == Op::AccessChain || op == Op::InBoundsAccessChain || op == Op::PtrAccessChain;
    const std::optional<std::uint64_t> value =
        is_chain || op == Op::SetMeshOutputsEXT ? module.scalar(operand) : std::nullopt;
    if (!value) return false;
    const Type type = view_.type(operand);
    if (is_chain)
        return type.width != 0 && (type.is_signed || type.width == 64) && sign_extend(*value, type.width) < 0;
    const auto limit =
        position == 0 ? spirv::ExecutionMode::OutputVertices : spirv::ExecutionMode::OutputPrimitivesEXT;
    return std::any_of(module.annotations.begin(), module.annotations.end(), [&](const Annotation& mode) {
        return mode.op == Op::ExecutionMode &&
               static_cast<spirv::ExecutionMode>(module.words[mode.words.first]) == limit &&
               module.words[mode.words.last - 1] < *value;
    });
}

/// NVIDIA's compiler (535 to 551) crashes on a select between a relaxed value and one that is not.
bool ValueWriter::has_odd_precision(Index select, Index position) const {
    const RefSpan args = function_.args(select);
    if (function_[select].op != Op::Select || args.size() != 3 || position == 0 || !args[1].is_local() ||
        !args[2].is_local())
        return false;
    const auto is_relaxed = [&](Ref value) { return view_.attrs(value).has(Attrs::kRelaxed); };
    return is_relaxed(args[1]) != is_relaxed(args[2]) &&
           is_relaxed(args[position]) != is_relaxed(Ref::local(select));
}

void ValueWriter::write_here(Index index, Index depth) {
    if (depth > 64) throw Unsupported("an image is derived in too many steps");
    for (const Ref arg : function_.args(index)) {
        if (!arg.is_local() || written_in_[arg.index()] == block_ || !is_written_at_use(arg.index()))
            continue;
        written_in_[arg.index()] = block_;
        ids_[arg.index()] = 0;
        write_here(arg.index(), depth + 1);
    }
    const Inst& source = function_[index];
    const spirv::OpInfo& info = spirv::info(source.op);
    SmallVector<std::uint32_t, 8> words;
    for (const Ref arg : function_.args(index)) {
        std::uint32_t operand = word(arg);
        const auto position = static_cast<Index>(words.size());
        const bool is_odd = has_odd_precision(index, position);
        if (is_odd || must_hide(source.op, position, arg)) {
            const std::uint32_t copy = context_.fresh_id();
            InstructionWriter(out_, Op::CopyObject) << context_.id(view_.type_of(arg)) << copy << operand;
            if (is_odd && source.attrs.has(Attrs::kRelaxed)) {
                InstructionWriter(context_.decorations, Op::Decorate)
                    << copy << static_cast<std::uint32_t>(spirv::Decoration::RelaxedPrecision);
            }
            operand = copy;
        }
        words.push_back(operand);
    }
    const bool is_glsl = info.group == spirv::OpClass::Glsl;
    InstructionWriter inst(out_, is_glsl ? Op::ExtInst : source.op);
    if (info.has_result) inst << context_.id(source.type) << id(index);
    if (is_glsl) inst << context_.glsl_set() << info.opcode;
    for (const std::uint32_t operand : words) inst << operand;
    decorate(index);
}

void ValueWriter::decorate(Index index) {
    const Module& module = context_.module;
    const Inst& inst = function_[index];
    if (inst.link != 0 && (inst.op == Op::Variable || inst.op == Op::FunctionParameter)) {
        context_.write_annotation(context_.names, module.annotations[inst.link - 1], id(index));
    }
    if (inst.attrs.empty()) return;
    const auto decorate_if = [&](std::uint8_t flag, spirv::Decoration decoration) {
        if (!inst.attrs.has(flag)) return;
        InstructionWriter(context_.decorations, Op::Decorate)
            << id(index) << static_cast<std::uint32_t>(decoration);
    };
    decorate_if(Attrs::kRelaxed, spirv::Decoration::RelaxedPrecision);
    decorate_if(Attrs::kNoContraction, spirv::Decoration::NoContraction);
    decorate_if(Attrs::kNonUniform, spirv::Decoration::NonUniform);
    for (const Index annotation : module.decoration_sets[inst.attrs.extra]) {
        context_.write_annotation(context_.decorations, module.annotations[annotation], id(index));
    }
}

void ValueWriter::write_debug(DebugOp op, RefSpan args) {
    Module& module = context_.module;
    InstructionWriter inst(out_, Op::ExtInst);
    inst << context_.id(module.void_type()) << context_.fresh_id() << context_.id(module.debug_set)
         << static_cast<std::uint32_t>(op);
    for (const Ref arg : args) {
        if (arg) inst << word(arg);
    }
}

void ValueWriter::move_to(Index location) {
    if (context_.module.locations.size() == 1) return;
    const Location here = context_.module.locations[location];
    if (here.scope != location_.scope || here.inlined_at != location_.inlined_at) {
        write_debug(here.scope ? DebugOp::Scope : DebugOp::NoScope, Refs{here.scope, here.inlined_at});
    }
    if (here.debug_line != location_.debug_line) {
        write_debug(here.debug_line[0] ? DebugOp::Line : DebugOp::NoLine, here.debug_line);
    }
    if (!here.file) {
        if (location_.file) spirv::append_instruction(out_, Op::NoLine, {});
    } else if (here.file != location_.file || here.line != location_.line ||
               here.column != location_.column) {
        InstructionWriter(out_, Op::Line) << context_.id(here.file) << here.line << here.column;
    }
    location_ = here;
}

}  // namespace whittle::ir

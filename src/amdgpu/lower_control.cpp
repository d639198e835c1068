// Structured control flow as basic blocks, and the whole shader.
#include "amdgpu/lowering.hpp"
#include "ir/read.hpp"
#include "ir/sweep.hpp"
#include "passes/passes.hpp"
#include "support/error.hpp"

namespace whittle::amdgpu {
namespace {

constexpr const char* kHeader =
    "target datalayout = \"e-p:64:64-p1:64:64-p2:32:32-p3:32:32-p4:64:64-p5:32:32-p6:32:32-p7:160:256:256:32-"
    "p8:128:128-p9:192:256:256:32-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-"
    "v1024:"
    "1024-v2048:2048-n32:64-S32-A5-G1-ni:7:8:9\"\n"
    // With no system, arguments begin at s0. Mesa's triple takes s[0:1], and PAL's gives s0 a meaning.
    "target triple = \"amdgcn-unknown-unknown\"\n\n";

std::string name_of(const ir::Module& module, const ir::EntryPoint& entry) {
    return reinterpret_cast<const char*>(&module.words[entry.name.first]);
}

ir::EntryPoint choose_entry(const ir::Module& module, const std::string& wanted) {
    std::vector<ir::EntryPoint> found;
    bool has_name = wanted.empty();
    for (const ir::EntryPoint& entry : module.entry_points) {
        const auto model = static_cast<spirv::ExecutionModel>(entry.model);
        if (!wanted.empty() && name_of(module, entry) != wanted) continue;
        has_name = true;
        if (model == spirv::ExecutionModel::Fragment || model == spirv::ExecutionModel::GLCompute)
            found.push_back(entry);
    }
    if (!has_name) throw Error("no entry point is called " + wanted);
    if (found.empty()) throw Unsupported("only fragment and compute shaders can be lowered");
    if (found.size() > 1) throw Unsupported("there are several entry points: choose one with --entry");
    return found[0];
}

}  // namespace

Lowering::Lowering(ir::Module& module, const Options& options)
    : module_(module),
      options_(options),
      generation_(generation_of(options.gpu).value_or(Generation::Gfx10_3)),
      shapes_(module) {}

std::string Lowering::label(Index marker) {
    std::string& label = frame_->labels[marker];
    return label.empty() ? label = code_.new_label() : label;
}

void Lowering::pass_phis(Index marker, Index edge) {
    for (const Index phi : frame_->function.phis(marker)) {
        const Scalars from = scalars(frame_->function.args(phi)[edge]);
        Scalars& places = frame_->phis[phi];
        for (std::size_t i = 0; i < from.size(); ++i) {
            // GlobalISel cannot select some phis of booleans.
            const Scalar stored = from[i].type == "i1" ? code_.resize(from[i], 32) : from[i];
            if (i == places.size())
                places.push_back({stored.type, code_.allocate(stored.type).text, {}, Fit::Exact});
            places[i].fit = std::min(places[i].fit, stored.fit);
            code_.store(stored, {"ptr addrspace(5)", places[i].text});
        }
    }
}

void Lowering::enter(Index marker) {
    code_.begin(label(marker));
    for (const Index phi : frame_->function.phis(marker)) {
        const ir::Inst& inst = frame_->function[phi];
        // No edge comes here if none has passed anything.
        Scalars& own = frame_->values[phi].scalars =
            frame_->phis.contains(phi) ? Scalars{} : scalars(module_.undef(inst.type));
        for (const Scalar& place : frame_->phis[phi]) {
            const Scalar stored = code_.load(place.type, {"ptr addrspace(5)", place.text});
            const bool is_bool = shapes_.cells(inst.type)[own.size()].kind == TypeKind::Bool;
            own.push_back(is_bool ? apply(Op::INotEqual, {stored, word(0)}) : stored);
            const bool has_seen_all = frame_->function[marker].op != Op::Loop && place.type == "float";
            own.back().fit = std::max(has_seen_all ? place.fit : Fit::No,
                                      inst.attrs.has(ir::Attrs::kRelaxed) ? Fit::Relaxed : Fit::No);
        }
    }
}

void Lowering::lower_construct(Index opener) {
    const ir::Function& function = frame_->function;
    const Index end = function.end_of(opener);
    Index marker = opener;
    if (function[opener].op == Op::If) {
        const Index other = function[opener].link;
        const bool is_negated = function.is_negated(opener);
        code_.branch(arg(0)[0], label(is_negated ? other : opener), label(is_negated ? opener : other));
    } else if (function[opener].op == Op::Loop) {
        pass_phis(opener, 0);
        code_.jump(label(opener));
    } else {
        const Scalar selector = arg(0)[0];
        std::string otherwise = label(end);
        std::string cases;
        for (Index one = ++marker; one != end; one = function[one].link) {
            pass_phis(one, 0);
            if (function.args(one)[0] == Ref::literal(1)) otherwise = label(one);
            for (const Ref selected : function.args(one).subspan(1))
                cases += ' ' + constant(selector.type, module_.global(selected).bits).typed() + ", label %" +
                         label(one);
        }
        code_.line("switch " + selector.typed() + ", label %" + otherwise + " [" + cases + " ]");
    }
    for (; marker != end; marker = function[marker].link) {
        if (function[marker].op == Op::Continue && function.edges(marker) == 0) continue;
        enter(marker);
        lower_range(function.region(marker));
    }
    enter(end);
    if (function.edges(end) == 0) code_.line("unreachable");
}

/// Returns whether it is an instruction that ends a block.
bool Lowering::lower_exit(Index index) {
    const ir::Function& function = frame_->function;
    const ir::Inst& inst = function[index];
    switch (inst.op) {
    case Op::Jump:
        pass_phis(inst.link, function.edge(index));
        code_.jump(label(inst.link));
        return true;
    case Op::Repeat: {
        const Index loop = function[inst.link].link;
        pass_phis(loop, 1);
        if (!frame_->view.can_exit(index)) {
            code_.jump(label(loop));
            return true;
        }
        pass_phis(inst.link, function.edge(index));
        const bool is_negated = function.is_negated(index);
        code_.branch(arg(0)[0], label(is_negated ? inst.link : loop), label(is_negated ? loop : inst.link));
        return true;
    }
    case Op::ReturnValue: store(frame_->result, frame_->view.type_of(args_[0]), arg(0)); [[fallthrough]];
    case Op::Return: code_.jump(frame_->exit); return true;
    case Op::Kill:
    case Op::TerminateInvocation:
        result_.discards = true;
        code_.call("void", "amdgcn.kill", {truth(false)});
        code_.jump(finish_);
        return true;
    case Op::Unreachable: code_.line("unreachable"); return true;
    default: return false;
    }
}

void Lowering::lower_instruction(Index index) {
    const ir::Inst& inst = frame_->function[index];
    Value& result = frame_->values[index];
    switch (inst.op) {
    case Op::AssumeTrueKHR: return;
    case Op::Variable: result = new_variable(module_.type(inst.type).element); return;
    case Op::CopyObject: result = Value(value(args_[0])); return;
    case Op::AccessChain:
    case Op::InBoundsAccessChain: result = lower_chain(); return;
    case Op::ImageTexelPointer: result = lower_texel_pointer(); return;
    case Op::FunctionCall: {
        std::vector<Value> arguments;
        for (const Ref argument : args_.subspan(1)) arguments.push_back(value(argument));
        result.scalars = call(module_.function(args_[0]), std::move(arguments));
        return;
    }
    case Op::ExtInst:
        // One with no result is not semantic.
        if (module_.type(inst.type).kind != TypeKind::Void)
            unsupported("the instructions of " + shapes_.decorations.name(args_[0]));
        return;
    default: break;
    }
    for (const auto family : {&Lowering::lower_composite, &Lowering::lower_memory, &Lowering::lower_image,
                              &Lowering::lower_fragment, &Lowering::lower_formula}) {
        std::optional<Scalars> made = (this->*family)(inst.op, inst.type);
        if (!made) continue;
        result.scalars = std::move(*made);
        for (Scalar& each : result.scalars)
            each.fit = std::max(each.fit, inst.attrs.has(ir::Attrs::kRelaxed) ? Fit::Relaxed : Fit::No);
        return;
    }
    unsupported(inst.op);
}

void Lowering::lower_range(ir::Range range) {
    const ir::Function& function = frame_->function;
    for (Index index = range.first; index < range.last; index = function.next(index)) {
        index_ = index;
        args_ = function.args(index);
        arithmetic_.is_precise =
            function[index].attrs.has(ir::Attrs::kNoContraction) || module_.wants_exact_floats;
        try {
            if (ir::opens_construct(function[index].op)) {
                lower_construct(index);
            } else if (!lower_exit(index)) {
                lower_instruction(index);
            }
        } catch (const Unsupported& error) {
            Diagnostic diagnostic = error.diagnostic();
            if (diagnostic.line == 0)
                std::tie(diagnostic.file, diagnostic.line) =
                    shapes_.decorations.place(function[index].location);
            throw Unsupported(diagnostic);
        }
    }
}

Scalars Lowering::call(const ir::Function& function, std::vector<Value> arguments) {
    if (function.is_import) unsupported("a call to a function that has no body");
    const Ref type = module_.global(function.self).inst.type;
    const bool has_result = module_.type(type).kind != TypeKind::Void;
    const ir::View view(module_, function);
    arguments.insert(arguments.begin(), Value{});
    arguments.resize(function.size());
    Frame frame{function,
                view,
                std::move(arguments),
                find_ranges(module_, function),
                analysis::needed_lanes(view),
                code_.new_label(),
                has_result ? new_variable(type) : Value{}};
    Frame* const caller = std::exchange(frame_, &frame);
    lower_range({function.parameters().last, function.size()});
    code_.begin(frame.exit);
    Scalars result = has_result ? load(frame.result, type) : Scalars{};
    frame_ = caller;
    return result;
}

Lowered Lowering::lower(const ir::EntryPoint& entry) {
    result_.gpu = options_.gpu;
    result_.entry = name_of(module_, entry);
    result_.is_compute = static_cast<spirv::ExecutionModel>(entry.model) == spirv::ExecutionModel::GLCompute;
    finish_ = code_.new_label();
    read_modes(entry);
    declare_variables(entry);
    call(module_.function(entry.function), {});
    code_.jump(finish_);
    code_.begin(finish_);
    if (!result_.is_compute) export_outputs();
    code_.line("ret void");
    result_.ir =
        kHeader + globals_text_ + signature() + " {\n" + code_.body() + "}\n\n" + code_.declarations();
    return std::move(result_);
}

Lowered lower(std::span<const std::uint32_t> words, const Options& options) {
    ir::Module module = ir::read(spirv::Binary(words), {nullptr, false, true});
    const ir::EntryPoint entry = choose_entry(module, options.entry);
    passes::Runner runner;
    // The ASSUMEs stay, for the ranges that they give.
    if (options.optimizes) passes::run_pipeline(runner, module, Level::Speed, {.keeps_assumptions = true});
    for (ir::Function& function : module.functions) {
        if (!options.optimizes) ir::sweep(module, function);
    }
    return Lowering(module, options).lower(entry);
}

}  // namespace whittle::amdgpu

// Writes all that stands outside functions.
#include "ir/write.hpp"

#include "ir/write_context.hpp"
#include "support/error.hpp"
#include "support/number.hpp"

namespace whittle::ir {

void InstructionWriter::number(const Module& module, Ref type, std::uint64_t bits) {
    const std::uint32_t width = module.word(module.arg(type, 0));
    if (module.type(type).is_signed) bits = static_cast<std::uint64_t>(sign_extend(bits, width));
    *this << static_cast<std::uint32_t>(bits);
    if (width > 32) *this << static_cast<std::uint32_t>(bits >> 32);
}

std::uint32_t WriteContext::glsl_set() {
    if (!module.glsl_set) {
        const auto first = static_cast<Index>(module.words.size());
        spirv::append_string(module.words, "GLSL.std.450");
        module.glsl_set = module.add(Op::ExtInstImport, {}, {}, module.annotations.size());
        module.annotations.push_back(
            {Op::ExtInstImport, module.glsl_set, {first, static_cast<Index>(module.words.size())}, {}});
    }
    return id(module.glsl_set);
}

void WriteContext::write_annotation(spirv::Words& out, const Annotation& annotation, std::uint32_t target) {
    InstructionWriter inst(out, annotation.op);
    if (target != 0) inst << target;
    for (const Index at : annotation.words) {
        inst << (annotation.ids.contains(at) ? id(Ref::from_bits(module.words[at])) : module.words[at]);
    }
}

namespace {

/// In the order of a module's layout. Entry points go before the modes.
enum class Section : std::uint8_t {
    Capabilities,
    Extensions,
    Imports,
    Models,
    Modes,
    Strings,
    Sources,
    Names,
    Processes,
    Decorations
};
constexpr std::size_t kSectionCount = 10;

Section section_of(Op op) {
    switch (op) {
    case Op::Capability: return Section::Capabilities;
    case Op::Extension: return Section::Extensions;
    case Op::ExtInstImport: return Section::Imports;
    case Op::MemoryModel:
    case Op::SamplerImageAddressingModeNV: return Section::Models;
    case Op::ExecutionMode:
    case Op::ExecutionModeId: return Section::Modes;
    case Op::String: return Section::Strings;
    case Op::Source:
    case Op::SourceContinued:
    case Op::SourceExtension: return Section::Sources;
    case Op::Name:
    case Op::MemberName: return Section::Names;
    case Op::ModuleProcessed: return Section::Processes;
    default: return Section::Decorations;
    }
}

bool has_target(Section section) {
    return section == Section::Imports || section == Section::Modes || section == Section::Strings ||
           section == Section::Names || section == Section::Decorations;
}

class ModuleWriter {
public:
    ModuleWriter(Module& module, EmptyArms empty_arms)
        : context_(module, empty_arms), module_(module), bodies_(module.functions.size()) {}

    spirv::Words write() {
        for (const EntryPoint& entry : module_.entry_points) context_.id(entry.function);
        for (Index i = 0; i < module_.global_count(); ++i) {
            if (module_.global(Ref::global(i)).is_kept) context_.id(Ref::global(i));
        }
        while (!context_.pending.empty()) {
            follow_uses();
            for (const Annotation& annotation : module_.annotations) {
                if (annotation.ids.empty() || !is_written(annotation)) continue;
                for (const Index at : annotation.ids) context_.id(Ref::from_bits(module_.words[at]));
            }
        }

        std::size_t size =
            module_.words.size() + 2 * module_.annotations.size() + 5 * std::size_t{module_.global_count()};
        for (const spirv::Words& body : bodies_) size += body.size();
        out_.reserve(size + 64);
        out_ = {spirv::kMagic, module_.version, module_.generator, 0, 0};
        write_annotations();
        write_globals(false);
        for (const bool imports : {true, false}) {
            for (std::size_t i = 0; i < bodies_.size(); ++i) {
                if (module_.functions[i].is_import == imports) append(bodies_[i]);
            }
        }
        write_globals(true);
        if (context_.bound > spirv::kMaxIdBound)
            throw Unsupported("the result would need more ids than SPIR-V allows");
        out_[3] = context_.bound;
        return std::move(out_);
    }

private:
    void append(const spirv::Words& words) { out_.insert(out_.end(), words.begin(), words.end()); }

    bool is_written(const Annotation& annotation) const {
        return !has_target(section_of(annotation.op)) || context_.is_used(annotation.target);
    }

    void follow_uses() {
        while (!context_.pending.empty()) {
            const Ref ref = context_.pending.back();
            context_.pending.pop_back();
            const Global global = module_.global(ref);
            if (global.inst.type) context_.id(global.inst.type);
            for (Index i = 0; i < global.inst.count; ++i) {
                if (!module_.arg(ref, i).is_literal()) context_.id(module_.arg(ref, i));
            }
            if (global.inst.op == Op::Function)
                bodies_[global.bits] = write_function(context_, module_.function(ref));
        }
    }

    void write_annotations() {
        std::array<std::vector<const Annotation*>, kSectionCount> sections;
        for (const Annotation& annotation : module_.annotations) {
            if (is_written(annotation))
                sections[static_cast<std::size_t>(section_of(annotation.op))].push_back(&annotation);
        }
        for (std::size_t i = 0; i < kSectionCount; ++i) {
            const auto section = static_cast<Section>(i);
            if (section == Section::Modes) write_entry_points();
            for (const Annotation* annotation : sections[i]) {
                context_.write_annotation(out_, *annotation,
                                          has_target(section) ? context_.id(annotation->target) : 0);
            }
            if (section == Section::Names) append(context_.names);
        }
        append(context_.decorations);
    }

    void write_entry_points() {
        // From SPIR-V 1.4 on, an entry point lists every global variable that it uses, and may list more.
        std::vector<Ref> added;
        for (Index i = 0; i < module_.global_count() && module_.version >= spirv::version_word(1, 4); ++i) {
            if (module_.global(Ref::global(i)).is_new && context_.is_used(Ref::global(i)))
                added.push_back(Ref::global(i));
        }
        for (const EntryPoint& entry : module_.entry_points) {
            if (3 + entry.name.size() + entry.interface.size() + added.size() > 0xFFFF) {
                throw Unsupported("an entry point would list too many variables");
            }
            InstructionWriter inst(out_, Op::EntryPoint);
            inst << entry.model << context_.id(entry.function);
            for (const Index at : entry.name) inst << module_.words[at];
            for (const Ref variable : entry.interface) {
                if (context_.is_used(variable)) inst << context_.id(variable);
            }
            for (const Ref variable : added) inst << context_.id(variable);
        }
    }

    void write_globals(bool late) {
        for (Index i = 0; i < module_.global_count(); ++i) {
            const Ref ref = Ref::global(i);
            const Global& global = module_.global(ref);
            const Op op = global.inst.op;
            const bool is_used = context_.is_used(op == Op::TypeForwardPointer ? module_.arg(ref, 0) : ref);
            if (is_used && global.is_late == late && op != Op::Function && op != Op::String &&
                op != Op::ExtInstImport) {
                write_global(ref, global);
            }
        }
    }

    void write_global(Ref ref, const Global& global) {
        const Inst& source = global.inst;
        const bool is_boolean = source.op == Op::Constant && module_.type(source.type).kind == TypeKind::Bool;
        InstructionWriter inst(out_, !is_boolean        ? source.op
                                     : global.bits != 0 ? Op::ConstantTrue
                                                        : Op::ConstantFalse);
        if (source.type) inst << context_.id(source.type);
        if (spirv::info(source.op).has_result) inst << context_.id(ref);
        if (source.op == Op::Constant && !is_boolean) inst.number(module_, source.type, global.bits);
        for (Index i = 0; i < source.count; ++i) {
            const Ref arg = module_.arg(ref, i);
            inst << (arg.is_literal() ? module_.word(arg) : context_.id(arg));
        }
    }

    WriteContext context_;
    Module& module_;
    std::vector<spirv::Words> bodies_;
    spirv::Words out_;
};

}  // namespace

spirv::Words write(Module& module, EmptyArms empty_arms) { return ModuleWriter(module, empty_arms).write(); }

}  // namespace whittle::ir

#include "ir/print.hpp"

#include "spirv/grammar.hpp"
#include "support/number.hpp"

#include <charconv>

namespace whittle::ir {
namespace {

class Printer {
public:
    explicit Printer(const Module& module) : module_(module) {}

    std::string function(const Function& function) {
        numbers_.assign(function.size(), 0);
        Index count = 0;
        for (const Index index : function.all()) {
            if (has_value(function[index])) numbers_[index] = ++count;
        }
        std::string text = "function " + operand(function.self) + '\n';
        std::size_t depth = 1;
        for (const Index index : function.all()) {
            const Op op = function[index].op;
            const bool divides = op == Op::Else || op == Op::Continue || op == Op::Case;
            if (op == Op::End) --depth;
            text += std::string(2 * (divides ? depth - 1 : depth), ' ') + instruction(function, index) + '\n';
            if (opens_construct(op)) ++depth;
        }
        return text;
    }

private:
    bool has_value(const Inst& inst) const {
        return inst.type && module_.type(inst.type).kind != TypeKind::Void;
    }

    std::string type(Ref ref) const {
        const Type info = module_.type(ref);
        const std::string width = std::to_string(info.width);
        switch (info.kind) {
        case TypeKind::Bool: return "bool";
        case TypeKind::Int: return (info.is_signed ? 'i' : 'u') + width;
        case TypeKind::Float: return 'f' + width;
        case TypeKind::Vector:
        case TypeKind::Matrix: return type(info.element) + 'x' + std::to_string(info.count);
        case TypeKind::Array:
            return type(info.element) + '[' + (info.count != 0 ? std::to_string(info.count) : "") + ']';
        case TypeKind::Pointer: return "ptr";
        default: return std::string(spirv::info(module_.op(ref)).name).substr(4);
        }
    }

    std::string scalar(const Global& constant) const {
        const Type info = module_.type(constant.inst.type);
        if (info.kind == TypeKind::Bool) return constant.bits != 0 ? "true" : "false";
        if (info.kind != TypeKind::Float) {
            return info.is_signed && info.width != 0 ? std::to_string(sign_extend(constant.bits, info.width))
                                                     : std::to_string(constant.bits) + 'u';
        }
        std::array<char, 32> buffer{};
        const double value = decode_float(constant.bits, info.width);
        char* last = buffer.data() + buffer.size();
        last = info.width == 64 ? std::to_chars(buffer.data(), last, value).ptr
                                : std::to_chars(buffer.data(), last, static_cast<float>(value)).ptr;
        const std::string text(buffer.data(), last);
        return text.find_first_of(".en") == std::string::npos ? text + ".0" : text;
    }

    std::string name(Ref global) const {
        for (const Annotation& annotation : module_.annotations) {
            if (annotation.op != Op::Name || annotation.target != global) continue;
            const std::string text = reinterpret_cast<const char*>(&module_.words[annotation.words.first]);
            if (!text.empty()) return text.substr(0, text.find('('));
        }
        if (module_.op(global) != Op::Variable) return spirv::info(module_.op(global)).name;
        // A block with no instance name goes by its type's.
        const std::string block = name(module_.type(module_.global(global).inst.type).element);
        return block.starts_with("Type") ? "var" + std::to_string(global.index()) : block;
    }

    std::string operand(Ref ref) const {
        if (ref.is_literal()) return std::to_string(module_.word(ref));
        if (ref.is_local()) return '%' + std::to_string(numbers_[ref.index()]);
        const Global& global = module_.global(ref);
        switch (global.inst.op) {
        case Op::Constant: return scalar(global);
        case Op::ConstantNull: return "null";
        case Op::Undef: return "undef";
        case Op::ConstantComposite: {
            std::string text = "(";
            for (Index i = 0; i < global.inst.count; ++i)
                text += (i != 0 ? " " : "") + operand(module_.arg(ref, i));
            return text + ')';
        }
        default: return '@' + name(ref);
        }
    }

    static std::string jump(const Function& function, Index index) {
        const Inst& target = function[function[index].link];
        if (target.op != Op::End) return target.op == Op::Case ? "Fall" : "Next";
        return function[target.link].op == Op::If
                   ? "Join"
                   : std::string("Break ") + spirv::info(function[target.link].op).name;
    }

    std::string instruction(const Function& function, Index index) const {
        const Inst& inst = function[index];
        RefSpan args = function.args(index);
        std::string text = spirv::info(inst.op).name;
        switch (inst.op) {
        case Op::Jump: return jump(function, index);
        case Op::Loop:
        case Op::Continue:
        case Op::End: return text;
        case Op::If:
        case Op::Repeat: return text + (function.is_negated(index) ? " not " : " ") + operand(args[0]);
        case Op::Switch: args = args.first(1); break;
        case Op::Case:
            if (args[0] == Ref::literal(1)) text += " default";
            args = args.subspan(1);
            break;
        default: break;
        }
        if (has_value(inst)) text = operand(Ref::local(index)) + " = " + text + ' ' + type(inst.type);
        for (const Ref arg : args) text += ' ' + operand(arg);
        if (inst.attrs.has(Attrs::kRelaxed)) text += " relaxed";
        if (inst.attrs.has(Attrs::kNoContraction)) text += " precise";
        if (inst.attrs.has(Attrs::kNonUniform)) text += " nonuniform";
        return inst.attrs.extra != 0 ? text + " decorated" : text;
    }

    const Module& module_;
    std::vector<Index> numbers_;
};

}  // namespace

std::string print(const Module& module, const Function& function) {
    return Printer(module).function(function);
}

}  // namespace whittle::ir

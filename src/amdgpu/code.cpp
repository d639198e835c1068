#include "amdgpu/code.hpp"

#include "support/error.hpp"
#include "support/number.hpp"

#include <algorithm>

namespace whittle::amdgpu {
namespace {

constexpr std::size_t kMostValues = 2'000'000;

std::string element_type(const std::string& vector) {
    const std::size_t first = vector.find(" x ") + 3;
    return vector.substr(first, vector.size() - first - 1);
}

}  // namespace

unsigned Scalar::width() const {
    if (is_float()) return type == "half" ? 16 : type == "float" ? 32 : 64;
    return type.starts_with('i') ? static_cast<unsigned>(std::stoi(type.substr(1))) : 0;
}

std::string int_type(unsigned width) { return 'i' + std::to_string(width); }

std::string float_type(unsigned width) { return width == 16 ? "half" : width == 32 ? "float" : "double"; }

std::string vector_type(std::size_t count, const std::string& element) {
    return count == 1 ? element : '<' + std::to_string(count) + " x " + element + '>';
}

std::string mangled(const std::string& type) {
    if (type.starts_with('<'))
        return ".v" + type.substr(1, type.find(' ') - 1) + mangled(element_type(type)).substr(1);
    const Scalar scalar{type};
    return scalar.is_float() ? ".f" + std::to_string(scalar.width()) : '.' + type;
}

Scalar constant(const std::string& type, std::uint64_t bits) {
    Scalar result{type};
    const unsigned width = result.width();
    bits &= lane_mask(width);
    result.bits = bits;
    result.text = std::to_string(bits);
    if (result.is_float())
        result.text = "bitcast (" + int_type(width) + ' ' + result.text + " to " + type + ')';
    const double value = result.is_float() ? decode_float(bits, width) : 0;
    if (result.is_float() ? decode_float(encode_float(value, 16), 16) == value : bits <= 0xFFFF)
        result.fit = Fit::Exact;
    if (type == "i32") result.highest = static_cast<std::uint32_t>(bits);
    return result;
}

Scalar number(const std::string& type, double value) {
    return constant(type, encode_float(value, Scalar{type}.width()));
}

Scalar Code::value(const std::string& type, const std::string& text) {
    if (++count_ > kMostValues)
        throw Unsupported("it has more than two million instructions once its calls are inlined");
    Scalar result{type, "%v" + std::to_string(count_)};
    line(result.text + " = " + text);
    return result;
}

Scalar Code::binary(const std::string& op, const Scalar& a, const Scalar& b) {
    return value(a.type, op + ' ' + a.typed() + ", " + b.text);
}

Scalar Code::compare(const std::string& op, const Scalar& a, const Scalar& b) {
    return value("i1", op + ' ' + a.typed() + ", " + b.text);
}

Scalar Code::select(const Scalar& condition, const Scalar& yes, const Scalar& no) {
    return value(yes.type, "select " + condition.typed() + ", " + yes.typed() + ", " + no.typed());
}

Scalar Code::cast(const std::string& op, const Scalar& from, const std::string& type) {
    if (from.type == type) return from;
    const bool keeps_bits = op == "bitcast" && Scalar{type}.width() != 0;
    if (keeps_bits && from.bits) return constant(type, *from.bits);
    Scalar result = value(type, op + ' ' + from.typed() + " to " + type);
    if (keeps_bits && from.width() == 16) {
        result.word = from.word;
        result.is_high_half = from.is_high_half;
    }
    return result;
}

Scalar Code::resize(const Scalar& from, unsigned width, bool is_signed) {
    const unsigned old = from.width();
    const std::string type = from.is_float() ? float_type(width) : int_type(width);
    if (old == width) return from;
    if (from.bits) {
        return from.is_float()
                   ? number(type, decode_float(*from.bits, old))
                   : constant(type, is_signed ? static_cast<std::uint64_t>(sign_extend(*from.bits, old))
                                              : *from.bits);
    }
    Scalar result{type, from.narrow};
    if (width != 16 || from.narrow.empty()) {
        const char* grow = from.is_float() ? "fpext" : is_signed ? "sext" : "zext";
        result = cast(width > old ? grow : from.is_float() ? "fptrunc" : "trunc", from, type);
    }
    if (old <= 16 && width == 32) {
        result.fit = Fit::Exact;
        if (!from.is_float() && !is_signed) result.highest = static_cast<std::uint32_t>(lane_mask(old));
        if (old == 16) result.narrow = from.text;
    }
    if (std::min(old, width) != 16 || std::max(old, width) != 32) return result;
    const bool is_cut = width == 16 && !from.is_float() && from.word.empty();
    result.word = is_cut ? from.text : from.word;
    result.is_high_half = from.is_high_half;
    return result;
}

Scalar Code::element(const Scalar& vector, std::size_t index) {
    if (!vector.type.starts_with('<')) return vector;
    return value(element_type(vector.type),
                 "extractelement " + vector.typed() + ", i32 " + std::to_string(index));
}

Scalar Code::vector(const Scalars& elements) {
    if (elements.size() == 1) return elements[0];
    Scalar result{vector_type(elements.size(), elements[0].type), "poison"};
    for (std::size_t i = 0; i < elements.size(); ++i)
        result = value(result.type, "insertelement " + result.typed() + ", " + elements[i].typed() +
                                        ", i32 " + std::to_string(i));
    return result;
}

Scalar Code::call(const std::string& type, const std::string& name, const Scalars& args) {
    std::string types;
    std::string operands;
    for (const Scalar& arg : args) {
        types += (types.empty() ? "" : ", ") + arg.type;
        operands += (operands.empty() ? "" : ", ") + arg.typed();
    }
    const std::string callee = type + " @llvm." + name;
    declarations_.insert("declare " + callee + '(' + types + ")\n");
    if (type != "void") return value(type, "call " + callee + '(' + operands + ')');
    line("call " + callee + '(' + operands + ')');
    return {};
}

Scalar Code::allocate(const std::string& type) {
    Scalar pointer{"ptr addrspace(5)", "%v" + std::to_string(++count_)};
    start_ += "  " + pointer.text + " = alloca " + type + ", align 16, addrspace(5)\n";
    return pointer;
}

Scalar Code::load(const std::string& type, const Scalar& pointer) {
    return value(type, "load " + type + ", " + pointer.typed() + ", align 4");
}

void Code::store(const Scalar& value, const Scalar& pointer) {
    line("store " + value.typed() + ", " + pointer.typed() + ", align 4");
}

std::string Code::declarations() const {
    std::string text;
    for (const std::string& declaration : declarations_) text += declaration;
    return text;
}

}  // namespace whittle::amdgpu

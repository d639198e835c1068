// Writes the body of one function as the text of LLVM IR.
#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <vector>

namespace whittle::amdgpu {

/// Whether a 32-bit value can stand in 16 bits.
enum class Fit : std::uint8_t { No, Relaxed, Exact };

/// One value of LLVM's. Vectors and matrices are lists of them.
struct Scalar {
    std::string type{};
    std::string text{};
    std::optional<std::uint64_t> bits{};  ///< of a constant
    Fit fit = Fit::No;
    std::uint32_t highest = 0xFFFFFFFF;  ///< of an i32
    /// The 16-bit value that it was widened from, if any.
    std::string narrow{};
    /// If its 16 bits are a half of some i32: that, and which half.
    std::string word{};
    bool is_high_half = false;

    explicit operator bool() const { return !type.empty(); }
    bool is_float() const { return type == "half" || type == "float" || type == "double"; }
    /// 0 for what is no number.
    unsigned width() const;
    std::string typed() const { return type + ' ' + text; }
};

using Scalars = std::vector<Scalar>;

inline constexpr const char* kImageType = "<8 x i32>";
inline constexpr const char* kSamplerType = "<4 x i32>";
inline constexpr const char* kBufferType = "<4 x i32>";

std::string int_type(unsigned width);
std::string float_type(unsigned width);
/// `element` itself for 1.
std::string vector_type(std::size_t count, const std::string& element);
/// A type as the name of an overloaded intrinsic has it: ".v4f32".
std::string mangled(const std::string& type);

Scalar constant(const std::string& type, std::uint64_t bits);
Scalar number(const std::string& type, double value);
inline Scalar word(std::uint32_t value) { return constant("i32", value); }
inline Scalar truth(bool value) { return constant("i1", value ? 1 : 0); }

class Code {
public:
    void line(const std::string& text) { body_ += "  " + text + '\n'; }
    /// An instruction with a result.
    Scalar value(const std::string& type, const std::string& text);
    Scalar binary(const std::string& op, const Scalar& a, const Scalar& b);
    /// `op` is "icmp ult" or the like.
    Scalar compare(const std::string& op, const Scalar& a, const Scalar& b);
    Scalar select(const Scalar& condition, const Scalar& yes, const Scalar& no);
    Scalar cast(const std::string& op, const Scalar& value, const std::string& type);
    Scalar bitcast(const Scalar& value, const std::string& type) { return cast("bitcast", value, type); }
    /// To another width of the same kind.
    Scalar resize(const Scalar& value, unsigned width, bool is_signed = false);
    Scalar element(const Scalar& vector, std::size_t index);
    Scalar vector(const Scalars& elements);
    /// Calls and declares `llvm.NAME`. `type` may be "void".
    Scalar call(const std::string& type, const std::string& name, const Scalars& args);
    /// An intrinsic that is overloaded on the type of its first operand, which its result has.
    Scalar call_like(const std::string& name, const Scalars& args) {
        return call(args[0].type, name + mangled(args[0].type), args);
    }

    /// Private memory, reserved at the function's start.
    Scalar allocate(const std::string& type);
    Scalar load(const std::string& type, const Scalar& pointer);
    void store(const Scalar& value, const Scalar& pointer);

    std::string new_label() { return 'b' + std::to_string(++count_); }
    void begin(const std::string& label) { body_ += label + ":\n"; }
    void jump(const std::string& label) { line("br label %" + label); }
    void branch(const Scalar& condition, const std::string& yes, const std::string& no) {
        line("br " + condition.typed() + ", label %" + yes + ", label %" + no);
    }

    std::string body() const { return start_ + body_; }
    std::string declarations() const;

private:
    std::string start_;
    std::string body_;
    std::set<std::string> declarations_;
    std::size_t count_ = 0;
};

}  // namespace whittle::amdgpu

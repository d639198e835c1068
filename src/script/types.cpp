#include "script/types.hpp"

#include "support/decimal.hpp"
#include "support/error.hpp"
#include "support/number.hpp"
#include "support/text.hpp"

#include <fmt/core.h>

#include <cmath>
#include <cstring>

namespace whittle::script {
namespace {

constexpr std::uint32_t kLargestStruct = 1U << 20;

std::uint32_t round_up(std::uint32_t size, std::uint32_t unit) { return (size + unit - 1) / unit * unit; }

std::optional<Scalar> find_scalar(std::string_view name) {
    for (const Channel kind : {Channel::Float, Channel::Sint, Channel::Uint}) {
        for (const std::uint32_t size : {1U, 2U, 4U, 8U}) {
            const Scalar scalar{0, size, kind};
            if ((kind != Channel::Float || size > 1) && scalar.name() == name) return scalar;
        }
    }
    return std::nullopt;
}

DataType vector_of(Scalar scalar, std::uint32_t count) {
    DataType type;
    std::string format;
    for (std::uint32_t i = 0; i < count; ++i) {
        type.scalars.push_back({i * scalar.size, scalar.size, scalar.kind});
        format += "RGBA"[i] + std::to_string(8 * scalar.size);
    }
    type.stride = type.alignment = (count == 3 ? 4 : count) * scalar.size;
    format += scalar.kind == Channel::Float ? "_SFLOAT" : scalar.kind == Channel::Sint ? "_SINT" : "_UINT";
    type.format = workload::find_format(format);
    return type;
}

/// As an array's element, or a matrix's column.
void pad(DataType& type, bool std140, std::uint32_t stride) {
    if (std140) type.alignment = round_up(type.alignment, 16);
    const Scalar& last = type.scalars.back();
    if (stride != 0 && stride < last.offset + last.size)
        throw Error(fmt::format("a stride of {} is less than the {} bytes that it steps over", stride,
                                last.offset + last.size));
    if (stride > kLargestStruct) throw Error("a stride is at most 1 MiB");
    type.stride = stride != 0 ? stride : round_up(type.stride, type.alignment);
}

void append(DataType& whole, const DataType& part, std::uint32_t offset) {
    for (Scalar scalar : part.scalars) {
        scalar.offset += offset;
        whole.scalars.push_back(scalar);
    }
    whole.alignment = std::max(whole.alignment, part.alignment);
    whole.stride = offset + part.stride;
}

}  // namespace

std::uint64_t Scalar::load(const std::uint8_t* element) const {
    std::uint64_t bits = 0;
    std::memcpy(&bits, element + offset, size);
    return bits;
}

void Scalar::store(std::uint8_t* element, std::uint64_t bits) const {
    std::memcpy(element + offset, &bits, size);
}

double Scalar::value(std::uint64_t bits) const {
    return kind == Channel::Float  ? decode_float(bits, 8 * size)
           : kind == Channel::Sint ? static_cast<double>(sign_extend(bits, 8 * size))
                                   : static_cast<double>(bits);
}

std::string Scalar::show(std::uint64_t bits) const {
    if (kind == Channel::Sint) return std::to_string(sign_extend(bits, 8 * size));
    if (kind != Channel::Float) return std::to_string(bits);
    return size == 8 ? fmt::format("{}", value(bits)) : fmt::format("{}", static_cast<float>(value(bits)));
}

std::optional<std::uint64_t> Scalar::parse(std::string_view text) const {
    const unsigned width = 8 * size;
    take_prefix(text, "+");
    std::string_view digits = text;
    const bool is_negative = take_prefix(digits, "-");
    const int base = take_prefix(digits, "0x") || take_prefix(digits, "0X") ? 16 : 10;
    std::uint64_t magnitude = 0;
    const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), magnitude, base);
    const bool is_integer = error == std::errc() && end == digits.data() + digits.size();
    const std::optional<double> real =
        is_integer ? std::copysign(static_cast<double>(magnitude), is_negative ? -1 : 1)
                   : parse_decimal<double>(text);
    if (!real) return std::nullopt;
    if (kind == Channel::Float) {
        const std::uint64_t bits = encode_float(*real, width);
        return std::isinf(value(bits)) && !std::isinf(*real) ? std::nullopt : std::optional(bits);
    }
    if (!is_integer) {
        if (!(std::fabs(*real) < 0x1p53) || *real != std::floor(*real)) return std::nullopt;
        magnitude = static_cast<std::uint64_t>(std::fabs(*real));
    }
    if (magnitude > (is_negative ? 1ULL << (width - 1) : lane_mask(width))) return std::nullopt;
    return (is_negative ? 0 - magnitude : magnitude) & lane_mask(width);
}

std::string Scalar::name() const {
    if (kind == Channel::Float) return size == 8 ? "double" : size == 4 ? "float" : "float16";
    return (kind == Channel::Sint ? "int" : "uint") + std::to_string(8 * size);
}

DataType type_of(const workload::Format& format) {
    const bool is_packed = format.channels == 1 && format.fields[0].width != 0;
    const bool is_signed =
        !is_packed && (format.channel == Channel::Sint || format.channel == Channel::Snorm);
    const Channel kind = format.channel == Channel::Float ? Channel::Float
                         : is_signed                      ? Channel::Sint
                                                          : Channel::Uint;
    DataType type = vector_of({0, format.channel_size, kind}, format.channels);
    type.stride = format.texel_size();
    type.format = &format;
    return type;
}

std::optional<DataType> find_type(std::string_view name, bool std140, const Structs& structs,
                                  std::uint32_t array_stride, std::uint32_t matrix_stride) {
    if (const workload::Format* format = workload::find_format(name)) return type_of(*format);
    const bool is_array = name.ends_with("[]");
    if (is_array) name.remove_suffix(2);
    const auto take_count = [&]() -> std::uint32_t {
        return take_prefix(name, "2") ? 2 : take_prefix(name, "3") ? 3 : take_prefix(name, "4") ? 4 : 0;
    };
    DataType type;
    if (const auto found = structs.find(name); found != structs.end()) {
        type = found->second[std140 ? 1 : 0];
    } else if (const std::optional<Scalar> scalar = find_scalar(name)) {
        type = vector_of(*scalar, 1);
    } else {
        const bool is_matrix = take_prefix(name, "mat");
        const std::uint32_t columns = is_matrix ? take_count() : 1;
        const std::uint32_t rows = take_prefix(name, is_matrix ? "x" : "vec") ? take_count() : 0;
        if (columns == 0 || rows == 0 || !take_prefix(name, "<") || !name.ends_with('>')) return std::nullopt;
        const std::optional<Scalar> component = find_scalar(name.substr(0, name.size() - 1));
        if (!component) return std::nullopt;
        DataType column = vector_of(*component, rows);
        if (is_matrix) pad(column, std140, matrix_stride);
        for (std::uint32_t i = 0; i < columns; ++i) append(type, column, i * column.stride);
        if (!is_matrix) type.format = column.format;
    }
    if (is_array) pad(type, std140, array_stride);
    return type;
}

DataType lay_out(const Struct& declared, bool std140, const Structs& structs) {
    if (declared.members.empty()) throw Error("a struct needs a member");
    DataType whole;
    for (const Struct::Member& member : declared.members) {
        std::optional<DataType> part =
            find_type(member.type, std140, structs, member.array_stride, member.matrix_stride);
        if (!part) throw Error("'" + member.type + "' is not a type");
        // What follows a vec3 may use its fourth place.
        if (part->format != nullptr && !member.type.ends_with("[]"))
            part->stride = part->format->texel_size();
        const std::uint32_t offset = member.offset.value_or(round_up(whole.stride, part->alignment));
        if (!whole.scalars.empty() && offset < whole.scalars.back().offset + whole.scalars.back().size)
            throw Error(fmt::format("the member at OFFSET {} overlaps the one before it", offset));
        if (offset > kLargestStruct - std::min(part->stride, kLargestStruct))
            throw Error("a struct is at most 1 MiB");
        append(whole, *part, offset);
    }
    pad(whole, std140, declared.stride);
    return whole;
}

}  // namespace whittle::script

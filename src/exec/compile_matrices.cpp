// Cooperative matrices. Each invocation holds its share as an array, so arithmetic on elements needs nothing
// here. Older grammars lack these instructions, which is why they go by their names.
#include "exec/compiler.hpp"

namespace whittle::exec {
namespace {

/// The most elements that one reduction combines; each takes a call.
constexpr Index kLongestReduction = 4096;

struct Elements {
    SharedMatrix shape;
    Cells cells;
    bool is_signed = false;
};

/// A whole matrix, row by row. An integer is sign- or zero-extended.
template <class Number>
struct Gathered {
    std::vector<Number> values;
    std::vector<Poison> poisons;

    Gathered(Machine& machine, const Elements& matrix, Index first_lane) {
        for (Index i = 0; i < matrix.shape.elements(); ++i) {
            const Cell cell = matrix.cells[i / matrix.shape.scope];
            const Index lane = first_lane + i % matrix.shape.scope;
            const bool is_there = machine.is_active(lane);
            poisons.push_back(is_there ? machine.poison(cell, lane) : machine.poison_here());
            if constexpr (std::is_floating_point_v<Number>) {
                values.push_back(is_there ? machine.real(cell, lane) : 0);
            } else {
                values.push_back(!is_there          ? 0
                                 : matrix.is_signed ? static_cast<Number>(machine.integer(cell, lane))
                                                    : machine.get(cell, lane));
            }
        }
    }
};

/// Floats are summed in double precision and rounded once.
template <class Number>
void multiply_add(Machine& machine, const std::array<Elements, 3>& operands, const Cells& out,
                  Index first_lane) {
    const Gathered<Number> a(machine, operands[0], first_lane);
    const Gathered<Number> b(machine, operands[1], first_lane);
    const Gathered<Number> c(machine, operands[2], first_lane);
    const SharedMatrix& shape = operands[2].shape;
    const Index depth = operands[0].shape.columns;
    for (Index i = 0; i < shape.length() * shape.scope; ++i) {
        const Index lane = first_lane + i % shape.scope;
        if (!machine.is_active(lane)) continue;
        const bool is_there = i < shape.elements();
        Number sum = is_there ? c.values[i] : 0;
        Poison why = is_there ? c.poisons[i] : 0;
        for (Index k = 0; k < depth && is_there; ++k) {
            const Index left = i / shape.columns * depth + k;
            const Index right = k * shape.columns + i % shape.columns;
            sum += a.values[left] * b.values[right];
            why = std::max({why, a.poisons[left], b.poisons[right]});
        }
        const Cell cell = out[i / shape.scope];
        if constexpr (std::is_floating_point_v<Number>) {
            machine.set(cell, lane, encode_float(sum, cell.width), why);
        } else {
            machine.set(cell, lane, sum, why);
        }
    }
}

}  // namespace

SharedMatrix Compiler::shared_matrix(Ref type) {
    const SharedMatrix matrix = shapes_.shared_matrix(type).value_or(SharedMatrix{});
    code_.has_subgroup_matrices |= matrix.is_of_subgroup;
    return matrix;
}

/// For each of an invocation's elements, its place in the whole matrix.
Cells Compiler::element_numbers(const SharedMatrix& matrix) {
    Cells numbers;
    for (Index i = 0; i < matrix.length(); ++i) numbers.push_back(fresh(TypeKind::Int, 32));
    emit([numbers, scope = matrix.scope](Machine& machine) {
        for (Index i = 0; i < numbers.size(); ++i)
            machine.for_active(
                [&](Index lane) { machine.reg(numbers[i].slot)[lane] = i * scope + lane % scope; });
    });
    return numbers;
}

Cell Compiler::element_at(const SharedMatrix& matrix, const Cells& elements, Cell number) {
    const Cell out = fresh(elements[0].kind, elements[0].width);
    emit([=](Machine& machine) {
        machine.for_active([&](Index lane) {
            const Index wanted = machine.reg(number.slot)[lane] % matrix.elements();
            const Index holder = lane - lane % matrix.scope + wanted % matrix.scope;
            const Cell cell = elements[wanted / matrix.scope];
            const bool is_there = machine.is_active(holder);
            machine.set(out, lane, is_there ? machine.get(cell, holder) : 0,
                        is_there ? machine.poison(cell, holder) : machine.poison_here());
        });
    });
    return out;
}

void Compiler::access_element(bool stores, Cell address, Cell condition, Cell element) {
    const spirv::StorageClass storage = view_->type(args_[0]).storage;
    const Index bytes = element.width / 8U;
    const Place place{value(args_[0]).space,
                      address,
                      0,
                      element,
                      Sharing::Plain,
                      is_robust(storage),
                      bytes,
                      storage == spirv::StorageClass::PhysicalStorageBuffer ? bytes : 0};
    if (stores && place.space == Space::Buffer) count_store();
    when(condition, [&] {
        emit([=](Machine& machine) {
            stores ? store_lanes(machine, place, element) : load_lanes(machine, place, element);
        });
    });
}

/// The stride counts elements of the array that is pointed into, whatever the matrix holds.
Cells Compiler::compile_matrix_access(bool stores, Ref type) {
    const Index first = stores ? 2 : 1;
    const SharedMatrix matrix = shared_matrix(stores ? view_->type_of(args_[1]) : type);
    const Cells elements = stores ? arg(1) : fresh(type);
    const Value pointer = value(args_[0]);
    const Cells pointee = shapes_.cells(view_->type(args_[0]).element);
    const std::uint64_t layout = module_.scalar(args_[first]).value_or(2);
    // A word of shared memory holds one scalar, however narrow.
    const bool is_shared = pointer.space == Space::Shared;
    const Index unit = is_shared ? std::min<Index>(pointee[0].width, 32) : 8;
    const bool is_part = is_shared && elements[0].width < unit;
    if (layout > 1 || args_.size() <= first + 1 || (stores && is_part) ||
        (is_shared && !is_part && elements[0].width != pointee[0].width))
        unsupported(code_.sites[site_].op);
    const Cell stride = arg(first + 1)[0];
    const std::uint64_t stride_bits = pointee.size() * pointee[0].width;
    const Cells numbers = element_numbers(matrix);
    for (std::size_t i = 0; i < elements.size(); ++i) {
        const Cell address = fresh(TypeKind::Int, 64);
        const Cell shift = fresh(TypeKind::Int, 32);
        emit([=, number = numbers[i], base = pointer.cells[0], width = elements[0].width,
              end =
                  is_shared ? std::min(pointer.shared_end, code_.shared_words) : kBeyond](Machine& machine) {
            machine.for_active([&](Index lane) {
                std::uint64_t major = machine.get(number, lane) / matrix.columns;
                std::uint64_t minor = machine.get(number, lane) % matrix.columns;
                if (layout == 1) std::swap(major, minor);
                const std::uint64_t bit = major * machine.get(stride, lane) * stride_bits + minor * width;
                const std::uint64_t from = machine.reg(base.slot)[lane];
                const std::uint64_t offset = from + bit / unit;
                const std::uint64_t outside = is_shared || from == kNowhere ? kNowhere : kBeyond;
                machine.set(address, lane, machine.get(base, lane) - from + (offset < end ? offset : outside),
                            machine.poison(std::array{base, stride}, lane));
                machine.set(shift, lane, bit % unit);
            });
        });
        const Cell whole = is_part ? fresh(TypeKind::Int, unit) : elements[i];
        access_element(stores, address, apply(Op::ULessThan, {numbers[i], word(matrix.elements())}), whole);
        if (is_part)
            copy({elements[i]}, {convert(Op::UConvert, apply(Op::ShiftRightLogical, {whole, shift}),
                                         TypeKind::Int, elements[i].width)});
    }
    return stores ? Cells{} : elements;
}

Cells Compiler::compile_multiply_add(Ref type) {
    // One bit for each operand that is signed, and for the result; the next asks for saturation.
    const Index flags = args_.size() > 3 ? literal(3) : 0;
    if (flags >= 16) unsupported(code_.sites[site_].op);
    std::array<Elements, 3> operands;
    for (Index i = 0; i < 3; ++i)
        operands[i] = {shared_matrix(view_->type_of(args_[i])), arg(i), (flags >> i & 1) != 0};
    Cells result = fresh(type);
    emit([=](Machine& machine) {
        for (Index first = 0; first < machine.invocations; first += operands[2].shape.scope) {
            result[0].kind == TypeKind::Float ? multiply_add<double>(machine, operands, result, first)
                                              : multiply_add<std::uint64_t>(machine, operands, result, first);
        }
        machine.steps += result.size() * operands[0].shape.columns;
    });
    return result;
}

/// Elements are combined from the first to the last.
Cells Compiler::compile_matrix_reduction(Ref type) {
    constexpr Index kRow = 1;
    constexpr Index kColumn = 2;
    constexpr Index kSquare = 4;
    const SharedMatrix from = shared_matrix(view_->type_of(args_[0]));
    const SharedMatrix to = shared_matrix(type);
    const Index mode = literal(1);
    const Index across = mode == kSquare ? 2 : (mode & kRow) != 0 ? from.columns : 1;
    const Index down = mode == kSquare ? 2 : (mode & kColumn) != 0 ? from.rows : 1;
    if (across * down * std::uint64_t{to.length()} > kLongestReduction) unsupported(code_.sites[site_].op);
    const auto start = [&](Cell place, Index along) {
        return apply(Op::IMul, {place, word(mode == kSquare ? 2 : (mode & along) != 0 ? 0 : 1)});
    };
    const Cells elements = arg(0);
    Cells result;
    for (const Cell number : element_numbers(to)) {
        const Cell row = start(apply(Op::UDiv, {number, word(to.columns)}), kColumn);
        const Cell column = start(apply(Op::UMod, {number, word(to.columns)}), kRow);
        const Cell corner = apply(Op::IAdd, {apply(Op::IMul, {row, word(from.columns)}), column});
        Cell total = element_at(from, elements, corner);
        for (Index i = 1; i < across * down; ++i) {
            const Cell place = apply(Op::IAdd, {corner, word(i / across * from.columns + i % across)});
            total = call(args_[2], {{total}, {element_at(from, elements, place)}})[0];
        }
        result.push_back(total);
    }
    return result;
}

Cells Compiler::compile_per_element(Ref type) {
    const SharedMatrix matrix = shared_matrix(type);
    const Cells numbers = element_numbers(matrix);
    Cells result = fresh(type);
    for (std::size_t i = 0; i < result.size(); ++i) {
        std::vector<Cells> arguments{{apply(Op::UDiv, {numbers[i], word(matrix.columns)})},
                                     {apply(Op::UMod, {numbers[i], word(matrix.columns)})},
                                     {arg(0)[i]}};
        for (const Ref more : args_.subspan(2))
            arguments.push_back(shapes_.shared_matrix(view_->type_of(more)) ? Cells{cells(more)[i]}
                                                                            : cells(more));
        when(apply(Op::ULessThan, {numbers[i], word(matrix.elements())}),
             [&] { copy({result[i]}, call(args_[1], arguments)); });
    }
    return result;
}

std::optional<Cells> Compiler::compile_matrix(Op op, Ref type) {
    const std::string_view name = spirv::info(op).name;
    if (name == "CooperativeMatrixLoadKHR") return compile_matrix_access(false, type);
    if (name == "CooperativeMatrixStoreKHR") return compile_matrix_access(true, type);
    if (name == "CooperativeMatrixMulAddKHR") return compile_multiply_add(type);
    if (name == "CooperativeMatrixLengthKHR") return Cells{word(shared_matrix(args_[0]).length())};
    if (name == "CooperativeMatrixConvertNV") return arg(0);
    if (name == "CooperativeMatrixReduceNV") return compile_matrix_reduction(type);
    if (name == "CooperativeMatrixPerElementOpNV") return compile_per_element(type);
    if (name == "CooperativeMatrixLoadTensorNV") return compile_tensor_access(false, type);
    if (name == "CooperativeMatrixStoreTensorNV") return compile_tensor_access(true, type);
    if (name.find("TensorLayout") != std::string_view::npos) return compile_tensor_layout(name, type);
    if (name.find("TensorView") != std::string_view::npos) return compile_tensor_view(name, type);
    if (name != "CooperativeMatrixTransposeNV") return std::nullopt;
    const SharedMatrix to = shared_matrix(type);
    Cells result;
    for (const Cell number : element_numbers(to)) {
        const Cell row = apply(Op::IMul, {apply(Op::UMod, {number, word(to.columns)}), word(to.rows)});
        const Cell place = apply(Op::IAdd, {row, apply(Op::UDiv, {number, word(to.columns)})});
        result.push_back(element_at(shared_matrix(view_->type_of(args_[0])), arg(0), place));
    }
    return result;
}

}  // namespace whittle::exec

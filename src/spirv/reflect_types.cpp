#include "spirv/reflect_types.hpp"

#include "support/error.hpp"

#include <algorithm>

namespace whittle::spirv::reflection {
namespace {

/// SPIR-V allows structs 255 deep, and each may be in an array.
constexpr std::size_t kMaxDepth = 600;
/// Types share their parts and the trees do not, so a few words can describe more than memory holds.
constexpr std::size_t kMaxTreeBytes = std::size_t{1} << 28;

/// What GLSL puts before "vec" and "mat" for this component.
std::string vector_prefix(const Type& scalar) {
    if (scalar.kind == TypeKind::Bool) return "b";
    if (scalar.kind == TypeKind::Float && scalar.bits == 32) return "";
    if (scalar.kind == TypeKind::Float && scalar.bits == 64) return "d";
    if (scalar.kind == TypeKind::Other) return scalar.name + '_';
    return scalar.name.substr(0, 1) + (scalar.bits == 32 ? "" : std::to_string(scalar.bits));
}

std::uint64_t span_of(std::uint32_t count, std::uint32_t stride, std::uint64_t each) {
    return count == 0 ? 0 : (count - 1) * (stride != 0 ? stride : each) + each;
}

/// "XfbBuffer 0"
std::string spell(const Decorated& decorated) {
    const Instruction& inst = decorated.inst;
    std::string text = enumerant_name(Kind::Decoration, inst.word(decorated.first));
    if (inst.op == Op::DecorateString || inst.op == Op::MemberDecorateString) {
        return text + ' ' + std::string(inst.string(decorated.first + 1));
    }
    for (const std::uint32_t word : inst.words.subspan(decorated.first + 1))
        text += ' ' + std::to_string(word);
    return text;
}

void append_signature(std::string& out, const Type& type) {
    out += type.name;
    for (const std::uint32_t number :
         {type.stride, std::uint32_t{type.row_major}, type.count_spec_id.value_or(~0U),
          static_cast<std::uint32_t>(type.image.format)}) {
        out += ',' + std::to_string(number);
    }
    if (type.element) append_signature(out, *type.element);
    for (const Field& member : type.members) out += '{' + signature(member) + '}';
}

}  // namespace

std::string signature(const Field& field) {
    std::string text = field.builtin + ' ' + field.name + ' ';
    append_signature(text, field.type);
    for (const auto& number : {field.offset, field.location, field.component}) {
        text += number ? ',' + std::to_string(*number) : ",";
    }
    for (const std::string& decoration : field.decorations) text += ',' + decoration;
    return text;
}

void TypeReader::spend(std::size_t bytes) {
    spent_ += bytes;
    if (spent_ > kMaxTreeBytes) throw Unsupported("the interface's types are too large to list");
}

Field TypeReader::field(Subject subject, std::uint32_t type_id, const Instruction& user) {
    Field field;
    field.name = module_.name(subject);
    field.type = type(type_id, user, subject);
    spend(field.name.size());
    for (const Decorated& decorated : module_.decorations(subject)) {
        spend(decorated.inst.words.size_bytes());
        const auto operand = [&] { return decorated.inst.word(decorated.first + 1); };
        switch (decorated.kind()) {
        case Decoration::Offset: field.offset = operand(); break;
        case Decoration::Location: field.location = operand(); break;
        case Decoration::Component: field.component = operand(); break;
        case Decoration::BuiltIn: field.builtin = enumerant_name(Kind::BuiltIn, operand()); break;
        case Decoration::RowMajor:
        case Decoration::ColMajor:
        case Decoration::MatrixStride:
        case Decoration::DescriptorSet: break;
        default: field.decorations.push_back(spell(decorated));
        }
    }
    std::sort(field.decorations.begin(), field.decorations.end());
    field.decorations.erase(std::unique(field.decorations.begin(), field.decorations.end()),
                            field.decorations.end());
    return field;
}

Type TypeReader::type(std::uint32_t id, const Instruction& user, Subject owner) {
    const Instruction& inst = module_.definition(id, user);
    if (info(inst.op).has_type) user.fail("uses %" + std::to_string(id) + " as a type, which it is not");
    if (++depth_ > kMaxDepth) inst.fail("contains itself, or is nested too deeply");
    Type type;
    switch (inst.op) {
    case Op::TypeBool:
    case Op::TypeInt:
    case Op::TypeFloat: read_number(inst, type); break;
    case Op::TypeVector:
    case Op::TypeMatrix: read_vector_or_matrix(inst, owner, type); break;
    case Op::TypeArray:
    case Op::TypeRuntimeArray: read_array(inst, owner, type); break;
    case Op::TypeStruct: read_struct(inst, type); break;
    case Op::TypePointer: read_pointer(inst, type); break;
    case Op::TypeImage: read_image(inst, type); break;
    case Op::TypeSampledImage:
        type = this->type(inst.word(2), inst);
        if (type.kind != TypeKind::Image) inst.fail("is not of an image");
        type.kind = TypeKind::SampledImage;
        type.name = "sampled_image";
        break;
    case Op::TypeSampler:
        type.kind = TypeKind::Sampler;
        type.name = "sampler";
        break;
    case Op::TypeAccelerationStructureKHR:
        type.kind = TypeKind::AccelerationStructure;
        type.name = "acceleration_structure";
        break;
    default: type.name = inst.name();
    }
    --depth_;
    spend(sizeof(Field) + type.name.size());
    return type;
}

void TypeReader::read_number(const Instruction& inst, Type& type) const {
    if (inst.op == Op::TypeBool) {
        type.kind = TypeKind::Bool;
        type.name = "bool";
        type.size = 4;  // a VkBool32, as a specialization constant
        return;
    }
    type.bits = inst.word(2);
    type.size = type.bits / 8;
    type.kind = inst.op == Op::TypeFloat ? TypeKind::Float
                : inst.word(3) != 0      ? TypeKind::Int
                                         : TypeKind::Uint;
    type.name = type.kind == TypeKind::Float ? "float" : type.kind == TypeKind::Int ? "int" : "uint";
    if (type.bits != 32) type.name += std::to_string(type.bits) + "_t";
    if (type.name == "float64_t") type.name = "double";
    if (inst.op == Op::TypeFloat && inst.words.size() > 3) {
        type.kind = TypeKind::Other;  // not IEEE 754's encoding
        type.name = "float" + std::to_string(type.bits) + "_encoding" + std::to_string(inst.word(3));
    }
}

void TypeReader::read_vector_or_matrix(const Instruction& inst, Subject owner, Type& type) {
    type.element = std::make_shared<Type>(this->type(inst.word(2), inst));
    const Type& element = *type.element;
    type.count = inst.word(3);
    if (inst.op == Op::TypeVector) {
        type.kind = TypeKind::Vector;
        type.name = vector_prefix(element) + "vec" + std::to_string(type.count);
        type.size = type.count * element.size;
        return;
    }
    if (element.kind != TypeKind::Vector) inst.fail("has columns that are not vectors");
    type.kind = TypeKind::Matrix;
    type.name = vector_prefix(*element.element) + "mat" + std::to_string(type.count);
    if (element.count != type.count) type.name += 'x' + std::to_string(element.count);
    type.stride = module_.literal(owner, Decoration::MatrixStride).value_or(0);
    type.row_major = module_.has(owner, Decoration::RowMajor);
    type.size = type.row_major ? span_of(element.count, type.stride, type.count * element.element->size)
                               : span_of(type.count, type.stride, element.size);
}

void TypeReader::read_array(const Instruction& inst, Subject owner, Type& type) {
    type.element = std::make_shared<Type>(this->type(inst.word(2), inst, owner));
    type.kind = inst.op == Op::TypeArray ? TypeKind::Array : TypeKind::RuntimeArray;
    type.stride = module_.literal({inst.word(1)}, Decoration::ArrayStride).value_or(0);
    if (type.kind == TypeKind::Array) {
        type.count = static_cast<std::uint32_t>(module_.value(inst.word(3)).value_or(0));
        type.count_spec_id = module_.literal({inst.word(3)}, Decoration::SpecId);
    }
    type.size = span_of(type.count, type.stride, type.element->size);
    // As in GLSL, the outermost length comes first.
    type.name = type.element->name;
    type.name.insert(std::min(type.name.find('['), type.name.size()),
                     type.kind == TypeKind::Array ? '[' + std::to_string(type.count) + ']' : "[]");
}

void TypeReader::read_struct(const Instruction& inst, Type& type) {
    const std::uint32_t id = inst.word(1);
    type.kind = TypeKind::Struct;
    type.name = module_.name({id});
    for (std::uint32_t i = 0; i + 2 < inst.words.size(); ++i) {
        const Field& member = type.members.emplace_back(field({id, i}, inst.word(i + 2), inst));
        if (member.offset) type.size = std::max(type.size, *member.offset + member.type.size);
    }
}

void TypeReader::read_image(const Instruction& inst, Type& type) {
    type.kind = TypeKind::Image;
    type.name = "image";
    type.element = std::make_shared<Type>(this->type(inst.word(2), inst));
    type.image = {static_cast<Dim>(inst.word(3)),
                  inst.word(4) == 1,
                  inst.word(5) != 0,
                  inst.word(6) != 0,
                  inst.word(7) == 2,
                  static_cast<ImageFormat>(inst.word(8))};
}

void TypeReader::read_pointer(const Instruction& inst, Type& type) {
    type.kind = TypeKind::Pointer;
    type.name = std::string(module_.name({inst.word(3)})) + '*';
    type.size = 8;
    if (!numbering_) return;
    const auto [found, is_new] =
        pointee_numbers_.emplace(inst.word(3), static_cast<std::uint32_t>(pointers_.size()));
    if (is_new) pointers_.push_back(inst);
    type.pointee = found->second;
}

std::vector<Type> TypeReader::pointees() {
    std::vector<Type> types;
    // Reading one may meet more.
    while (types.size() < pointers_.size()) {
        const Instruction pointer = pointers_[types.size()];
        types.push_back(type(pointer.word(3), pointer));
    }
    return types;
}

}  // namespace whittle::spirv::reflection

// Image instructions: their operands as cells, around sampling.hpp.
#include "exec/compiler.hpp"
#include "exec/sampling.hpp"

#include <algorithm>
#include <cmath>

namespace whittle::exec {

using spirv::Dim;
using spirv::ImageOperands;

namespace {

struct ImageType {
    Dim dim;
    bool is_arrayed;
    std::size_t coordinates;  // before the layer
};

ImageType image_type(const ir::Module& module, Ref type) {
    if (module.op(type) == Op::TypePointer) type = module.type(type).element;
    if (module.op(type) == Op::TypeSampledImage) type = module.arg(type, 0);
    const auto dim = static_cast<Dim>(module.word(module.arg(type, 1)));
    return {dim, module.word(module.arg(type, 3)) != 0, dimensions(dim)};
}

/// All the operands of an image instruction. Those that it lacks are empty.
struct Operands {
    Cells handles, coordinates, extra, bias, level, along_x, along_y, offset, offsets, sample, least_level;

    /// Without the gradients, which matter only for some images.
    Poison poison(const Machine& machine, Index lane) const {
        for (const Cells* cells :
             {&handles, &coordinates, &extra, &bias, &level, &offset, &offsets, &sample, &least_level}) {
            if (const Poison why = machine.poison(*cells, lane)) return why;
        }
        return 0;
    }
};

/// `args` begins with the mask, if there is one.
void read_optional(const ir::Module& module, ir::RefSpan args, const std::function<Cells(Ref)>& cells,
                   Operands& operands) {
    std::size_t next = 1;
    for (std::uint32_t mask = args.empty() ? 0 : module.word(args[0]); mask != 0; mask &= mask - 1) {
        switch (static_cast<ImageOperands>(mask & (~mask + 1))) {
        case ImageOperands::Bias: operands.bias = cells(args[next++]); break;
        case ImageOperands::Lod: operands.level = cells(args[next++]); break;
        case ImageOperands::Grad:
            operands.along_x = cells(args[next++]);
            operands.along_y = cells(args[next++]);
            break;
        case ImageOperands::ConstOffset:
        case ImageOperands::Offset: operands.offset = cells(args[next++]); break;
        case ImageOperands::Offsets: next = args.size() - 1; [[fallthrough]];
        case ImageOperands::ConstOffsets: operands.offsets = cells(args[next++]); break;
        case ImageOperands::Sample: operands.sample = cells(args[next++]); break;
        case ImageOperands::MinLod: operands.least_level = cells(args[next++]); break;
        default: break;  // visibility and signedness
        }
    }
}

double first_real(Machine& machine, const Cells& cells, Index lane, double otherwise) {
    return cells.empty() ? otherwise : machine.real(cells[0], lane);
}

Point point_of(Machine& machine, const Cells& cells, std::size_t count, Index lane) {
    Point point{};
    for (std::size_t i = 0; i < std::min(count, cells.size()); ++i) point[i] = machine.real(cells[i], lane);
    return point;
}

void set_texel(Machine& machine, const Cells& out, Index lane, const Texel& texel, Poison why) {
    for (std::size_t i = 0; i < out.size(); ++i) {
        const bool is_float = out[i].kind == TypeKind::Float;
        const double value = is_float || std::fabs(texel[i]) < 0x1p62 ? texel[i] : 0;
        machine.set(out[i], lane,
                    is_float ? encode_float(value, out[i].width)
                             : static_cast<std::uint64_t>(static_cast<std::int64_t>(value)),
                    why);
    }
}

const Descriptor& descriptor_of(Machine& machine, Cell handle, Index lane) {
    const std::uint64_t number = machine.reg(handle.slot)[lane];
    return machine.descriptors[number < machine.descriptors.size() ? number : 0];
}

Texel sample_lane(Machine& machine, Op op, const ImageType& type, const Operands& operands, Index lane,
                  std::vector<std::size_t>* texels, Poison& why) {
    const Descriptor& image = descriptor_of(machine, operands.handles[0], lane);
    const Sampler& sampler = descriptor_of(machine, operands.handles[1], lane).sampler;
    Lookup lookup{type.dim, point_of(machine, operands.coordinates, type.coordinates, lane), 0, {}, {},
                  texels};
    if (type.is_arrayed && op != Op::ImageQueryLod)
        lookup.layer = machine.real(operands.coordinates[type.coordinates], lane);
    if (!operands.extra.empty() && op != Op::ImageGather)
        lookup.reference = machine.real(operands.extra[0], lane);
    for (std::size_t i = 0; i < operands.offset.size(); ++i)
        lookup.offset[i] = machine.integer(operands.offset[i], lane);

    if (op == Op::ImageGather || op == Op::ImageDrefGather) {
        const std::size_t channel = op == Op::ImageGather ? machine.get(operands.extra[0], lane) & 3 : 0;
        Texel result = gather(image, sampler, lookup, channel);
        for (std::size_t i = 0; 2 * i < operands.offsets.size(); ++i) {
            lookup.offset = {machine.integer(operands.offsets[2 * i], lane),
                             machine.integer(operands.offsets[2 * i + 1], lane), 0};
            result[i] = gather(image, sampler, lookup, channel)[3];
        }
        return result;
    }
    double level = first_real(machine, operands.level, lane, 0);
    const bool level_matters =
        image.image.levels > 1 || sampler.magnifies_linearly != sampler.minifies_linearly;
    if (!operands.along_x.empty() && (level_matters || op == Op::ImageQueryLod)) {
        why = std::max(machine.poison(operands.along_x, lane), machine.poison(operands.along_y, lane));
        level = level_of_detail(image.image, lookup, point_of(machine, operands.along_x, 3, lane),
                                point_of(machine, operands.along_y, 3, lane));
    }
    level = std::max(level + first_real(machine, operands.bias, lane, 0),
                     first_real(machine, operands.least_level, lane, -1000));
    if (op != Op::ImageQueryLod) return sample(image, sampler, lookup, level);
    const double used = std::clamp<double>(level, 0, image.image.levels - 1);
    return {sampler.blends_levels ? used : std::ceil(used + 0.5) - 1, level, 0, 0};
}

TexelAddress address_of(Machine& machine, const ImageType& type, const Operands& operands, Index lane) {
    TexelAddress address;
    const std::size_t count = type.dim == Dim::Cube ? 2 : type.coordinates;
    for (std::size_t i = 0; i < count; ++i) {
        address.at[i] = machine.integer(operands.coordinates[i], lane) +
                        (i < operands.offset.size() ? machine.integer(operands.offset[i], lane) : 0);
    }
    if (type.is_arrayed || type.dim == Dim::Cube)
        address.layer = machine.integer(operands.coordinates[count], lane);
    if (!operands.level.empty()) address.level = machine.integer(operands.level[0], lane);
    if (!operands.sample.empty()) address.sample = machine.integer(operands.sample[0], lane);
    return address;
}

void write_lane(Machine& machine, const Descriptor& image, std::size_t offset, const Cells& from,
                Index lane) {
    if (machine.endings[lane] == Ending::Discarded) return;
    Texel texel{};
    std::size_t count = 0;
    while (count < std::min<std::size_t>(from.size(), 4) && field_of(image.image, count).width != 0) ++count;
    for (std::size_t i = 0; i < count; ++i) {
        texel[i] = from[i].kind == TypeKind::Float ? machine.real(from[i], lane)
                                                   : static_cast<double>(machine.integer(from[i], lane));
    }
    machine.note_write(&image.memory.bytes[offset],
                       std::size_t{image.image.channels} * image.image.channel_size, lane);
    write_texel(image, offset, texel);
    machine.store_count().is_texel = true;
    machine.mark_written(image.memory, offset, image.image.texel_size(), lane, Sharing::Plain,
                         machine.poison(std::span(from).first(count), lane));
}

void drop_write(Machine& machine, const TexelAddress& address) {
    StoreCount& count = machine.store_count();
    ++count.dropped;
    count.is_texel = true;
    const std::array<std::int64_t, 3> at{address.at[0], address.at[1], address.at[2] + address.layer};
    for (std::size_t i = 0; i < 3; ++i) {
        const auto needed = static_cast<std::uint32_t>(std::clamp<std::int64_t>(at[i] + 1, 0, kBeyond));
        count.needed[i] = std::max(count.needed[i], needed);
    }
}

/// The same instruction without a residency code; Nop for one that has none.
Op without_residency(Op op) {
    switch (op) {
    case Op::ImageSparseSampleImplicitLod: return Op::ImageSampleImplicitLod;
    case Op::ImageSparseSampleExplicitLod: return Op::ImageSampleExplicitLod;
    case Op::ImageSparseSampleDrefImplicitLod: return Op::ImageSampleDrefImplicitLod;
    case Op::ImageSparseSampleDrefExplicitLod: return Op::ImageSampleDrefExplicitLod;
    case Op::ImageSparseGather: return Op::ImageGather;
    case Op::ImageSparseDrefGather: return Op::ImageDrefGather;
    case Op::ImageSparseFetch: return Op::ImageFetch;
    case Op::ImageSparseRead: return Op::ImageRead;
    default: return Op::Nop;
    }
}

}  // namespace

Cells Compiler::compile_sample(Op op, Ref type) {
    const std::string_view name = spirv::info(op).name;
    const ImageType image = image_type(module_, view_->type_of(args_[0]));
    const bool has_extra = name.find("Dref") != std::string_view::npos || op == Op::ImageGather;
    Operands operands;
    operands.handles = arg(0);
    operands.coordinates = arg(1);
    if (has_extra) operands.extra = arg(2);
    read_optional(
        module_, args_.subspan(has_extra ? 3 : 2), [this](Ref ref) { return cells(ref); }, operands);
    if (name.find("Proj") != std::string_view::npos) {
        const Cells divisor{operands.coordinates[image.coordinates]};
        operands.coordinates.resize(image.coordinates);
        operands.coordinates = each(Op::FDiv, operands.coordinates, divisor);
        operands.extra = each(Op::FDiv, operands.extra, divisor);
    }
    operands.coordinates.resize(
        std::min(operands.coordinates.size(), image.coordinates + (image.is_arrayed ? 1 : 0)));
    for (std::size_t i = 0;
         i < image.coordinates && (name.ends_with("ImplicitLod") || op == Op::ImageQueryLod); ++i) {
        operands.along_x.push_back(derivative(operands.coordinates[i], false, false));
        operands.along_y.push_back(derivative(operands.coordinates[i], true, false));
    }
    Cells result = fresh(type);
    emit([=](Machine& machine) {
        std::vector<std::size_t> texels;
        machine.for_active([&](Index lane) {
            const Descriptor& sampled = descriptor_of(machine, operands.handles[0], lane);
            const bool is_watched = !sampled.memory.undefined.empty() || machine.is_observed();
            Poison why = operands.poison(machine, lane);
            texels.clear();
            const Texel texel = why == 0 ? sample_lane(machine, op, image, operands, lane,
                                                       is_watched ? &texels : nullptr, why)
                                         : Texel{};
            for (const std::size_t at : texels) {
                for (std::size_t i = 0; i < sampled.image.channels && at == texels[0]; ++i)
                    machine.note_read(&sampled.memory.bytes[at + i * sampled.image.channel_size], lane);
                why = std::max(why, machine.doubt_read(sampled.memory, at, sampled.image.texel_size(), lane,
                                                       Sharing::Plain));
            }
            set_texel(machine, result, lane, texel, why);
        });
    });
    return result;
}

Cells Compiler::compile_texel_access(Op op, Ref type) {
    const ImageType image = image_type(module_, view_->type_of(args_[0]));
    Operands operands;
    operands.handles = op == Op::ImageTexelPointer ? load(args_[0]) : arg(0);
    operands.coordinates = arg(1);
    const Cells written = op == Op::ImageWrite ? arg(2) : Cells{};
    if (op == Op::ImageTexelPointer) {
        operands.sample = arg(2);
    } else {
        read_optional(
            module_, args_.subspan(op == Op::ImageWrite ? 3 : 2), [this](Ref ref) { return cells(ref); },
            operands);
    }
    if (op == Op::ImageWrite) count_store();
    Cells result = type ? fresh(type) : Cells{};
    emit([=](Machine& machine) {
        machine.for_active([&](Index lane) {
            const Poison why = operands.poison(machine, lane);
            if (why != 0 && op == Op::ImageWrite) return machine.fault(FaultKind::UndefinedChoice, lane, why);
            const Descriptor& descriptor = descriptor_of(machine, operands.handles[0], lane);
            TexelAddress address = address_of(machine, image, operands, lane);
            // An attachment is read at the fragment's own place.
            if (image.dim == Dim::SubpassData) address.at = {lane % descriptor.image.extent[0], 0, 0};
            const std::optional<std::size_t> offset =
                why == 0 ? texel_offset(descriptor.image, address) : std::nullopt;
            if (op == Op::ImageTexelPointer) {
                return machine.set(result[0], lane,
                                   machine.get(operands.handles[0], lane) << 32 | offset.value_or(kBeyond),
                                   why);
            }
            if (!offset) {
                // An undefined address may be outside too.
                const bool is_fault = machine.options.assumes_in_bounds;
                if (is_fault) machine.fault(FaultKind::OutOfBounds, lane);
                if (op == Op::ImageWrite) return drop_write(machine, address);
                ++machine.outcome.missed_reads;
                const Texel zeros{0, 0, 0, field_of(descriptor.image, 3).width == 0 ? 1.0 : 0.0};
                return set_texel(machine, result, lane, zeros,
                                 why == 0 && is_fault ? machine.poison_here() : why);
            }
            if (op == Op::ImageWrite) return write_lane(machine, descriptor, *offset, written, lane);
            for (std::size_t i = 0; i < descriptor.image.channels && machine.is_observed(); ++i)
                machine.note_read(&descriptor.memory.bytes[*offset + i * descriptor.image.channel_size],
                                  lane);
            set_texel(machine, result, lane, read_texel(descriptor, *offset),
                      machine.doubt_read(descriptor.memory, *offset, descriptor.image.texel_size(), lane,
                                         Sharing::Plain));
        });
    });
    return result;
}

Cells Compiler::compile_image_query(Op op, Ref type) {
    const ImageType image_info = image_type(module_, view_->type_of(args_[0]));
    const Cell handle = arg(0)[0];
    const Cell level = op == Op::ImageQuerySizeLod ? arg(1)[0] : word(0);
    Cells result = fresh(type);
    emit([=](Machine& machine) {
        machine.for_active([&](Index lane) {
            const Image& image = descriptor_of(machine, handle, lane).image;
            Poison why = machine.poison(std::array{handle, level}, lane);
            if (why == 0 && machine.get(level, lane) >= image.levels) why = machine.poison_here();
            Extent answer = image.extent_of(static_cast<std::uint32_t>(machine.get(level, lane)));
            if (op == Op::ImageQueryLevels || op == Op::ImageQuerySamples) {
                answer[0] = op == Op::ImageQueryLevels ? image.levels : image.samples;
            } else if (image_info.is_arrayed) {
                answer[result.size() - 1] = image.layers / (image_info.dim == Dim::Cube ? 6 : 1);
            }
            for (std::size_t i = 0; i < result.size(); ++i) machine.set(result[i], lane, answer[i], why);
        });
    });
    return result;
}

std::optional<Cells> Compiler::compile_image(Op op, Ref type) {
    // Every texel is resident, and its code is 0.
    if (const Op plain = without_residency(op); plain != Op::Nop) {
        Cells result = compile_image(plain, module_.element_type(type, 1)).value_or(Cells{});
        result.insert(result.begin(), word(0));
        return result;
    }
    switch (op) {
    case Op::ImageSparseTexelsResident: return Cells{apply(Op::IEqual, {arg(0)[0], word(0)})};
    case Op::SampledImage: return Cells{arg(0)[0], arg(1)[0]};
    case Op::Image: return Cells{arg(0)[0]};
    case Op::ImageSampleImplicitLod:
    case Op::ImageSampleExplicitLod:
    case Op::ImageSampleDrefImplicitLod:
    case Op::ImageSampleDrefExplicitLod:
    case Op::ImageSampleProjImplicitLod:
    case Op::ImageSampleProjExplicitLod:
    case Op::ImageSampleProjDrefImplicitLod:
    case Op::ImageSampleProjDrefExplicitLod:
    case Op::ImageGather:
    case Op::ImageDrefGather:
    case Op::ImageQueryLod: return compile_sample(op, type);
    case Op::ImageFetch:
    case Op::ImageRead:
    case Op::ImageWrite:
    case Op::ImageTexelPointer: return compile_texel_access(op, type);
    case Op::ImageQuerySize:
    case Op::ImageQuerySizeLod:
    case Op::ImageQueryLevels:
    case Op::ImageQuerySamples: return compile_image_query(op, type);
    default: return std::nullopt;
    }
}

}  // namespace whittle::exec

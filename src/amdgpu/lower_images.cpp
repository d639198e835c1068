// Image instructions: from SPIR-V's operands to the hardware's.
#include "amdgpu/lowering.hpp"

#include <bit>

namespace whittle::amdgpu {

struct Lowering::ImageType {
    spirv::Dim source;
    bool is_arrayed;
    bool is_multisampled;
    /// gfx9 keeps a 1D image as a 2D one of one row.
    bool gains_row;

    /// Before the layer.
    std::size_t coordinates() const {
        return source == spirv::Dim::Dim1D || source == spirv::Dim::Buffer ? 1
               : source == spirv::Dim::Dim3D || source == spirv::Dim::Cube ? 3
                                                                           : 2;
    }
    /// Without a sampler, a cube is an array of faces.
    Dim dim(bool samples) const {
        if (source == spirv::Dim::Cube) return samples ? Dim::Cube : Dim::D2Array;
        if (is_multisampled) return is_arrayed ? Dim::D2ArrayMsaa : Dim::D2Msaa;
        if (source == spirv::Dim::Dim1D && !gains_row) return is_arrayed ? Dim::D1Array : Dim::D1;
        return source == spirv::Dim::Dim3D ? Dim::D3 : is_arrayed ? Dim::D2Array : Dim::D2;
    }
};

/// Those that an instruction lacks are empty.
struct Lowering::ImageOperands {
    Scalars bias, level, along_x, along_y, offset, offsets, sample, clamp;
    bool is_ordered = false;  ///< under the Vulkan memory model
};

namespace {

void append(Scalars& to, const Scalars& more) { to.insert(to.end(), more.begin(), more.end()); }

bool is_zero(const Scalars& operand) { return !operand.empty() && operand[0].bits == 0U; }

}  // namespace

Lowering::ImageType Lowering::image_type(Ref image) {
    Ref type = frame_->view.type_of(image);
    if (module_.op(type) == Op::TypePointer) type = module_.type(type).element;
    if (module_.op(type) == Op::TypeSampledImage) type = module_.arg(type, 0);
    if (module_.type(module_.arg(type, 0)).width > 32) unsupported("images of 64-bit texels");
    const auto operand = [&](Index i) { return module_.word(module_.arg(type, i)); };
    const auto dim = static_cast<spirv::Dim>(operand(1));
    return {dim, operand(3) != 0, operand(4) != 0,
            dim == spirv::Dim::Dim1D && generation_ == Generation::Gfx9};
}

/// `first` is the place of the mask.
Lowering::ImageOperands Lowering::image_operands(Index first) {
    using Bit = spirv::ImageOperands;
    ImageOperands operands;
    const std::uint32_t mask = first < args_.size() ? literal(first++) : 0;
    // In the order of their bits.
    for (const auto& [bit, operand] : {std::pair{Bit::Bias, &operands.bias},
                                       {Bit::Lod, &operands.level},
                                       {Bit::Grad, &operands.along_x},
                                       {Bit::Grad, &operands.along_y},
                                       {Bit::ConstOffset, &operands.offset},
                                       {Bit::Offset, &operands.offset},
                                       {Bit::ConstOffsets, &operands.offsets},
                                       {Bit::Sample, &operands.sample},
                                       {Bit::MinLod, &operands.clamp}}) {
        if ((mask & static_cast<std::uint32_t>(bit)) != 0) *operand = arg(first++);
    }
    if ((mask & static_cast<std::uint32_t>(Bit::Offsets)) != 0) operands.offsets = scalars(args_.back());
    for (const Bit bit :
         {Bit::MakeTexelAvailable, Bit::MakeTexelVisible, Bit::NonPrivateTexel, Bit::VolatileTexel})
        operands.is_ordered |= (mask & static_cast<std::uint32_t>(bit)) != 0;
    return operands;
}

/// The hardware wants s and t from 1 to 2, and 8 faces to a layer.
Scalars Lowering::cube_coordinates(const Scalars& direction) {
    Scalars wide;
    for (std::size_t i = 0; i < 3; ++i) wide.push_back(code_.resize(direction[i], 32));
    const auto part = [&](const char* name) {
        return code_.call("float", std::string("amdgcn.cube") + name, wide);
    };
    const Scalar scale = apply(Op::FDiv, {number("float", 1), apply(Op::GlslFAbs, {part("ma")})});
    Scalars result;
    for (const char* name : {"sc", "tc"})
        result.push_back(apply(Op::GlslFma, {part(name), scale, number("float", 1.5)}));
    result.push_back(part("id"));
    if (direction.size() > 3) {
        const Scalar layer = apply(Op::GlslFMax, {code_.resize(direction[3], 32), number("float", 0)});
        result[2] = apply(Op::GlslFma, {layer, number("float", 8), result[2]});
    }
    const bool is_relaxed =
        std::ranges::all_of(direction, [](const Scalar& each) { return each.fit == Fit::Relaxed; });
    for (Scalar& each : result) each.fit = is_relaxed && direction.size() == 3 ? Fit::Relaxed : Fit::No;
    return result;
}

Scalars Lowering::sample_coordinates(const ImageType& image, Scalars coordinates) {
    coordinates.resize(std::min(coordinates.size(), image.coordinates() + (image.is_arrayed ? 1 : 0)));
    if (coordinates.size() > image.coordinates())
        coordinates.back() = apply(Op::GlslRoundEven, {coordinates.back()});
    if (image.gains_row) coordinates.insert(coordinates.begin() + 1, number("float", 0.5));
    return image.source == spirv::Dim::Cube ? cube_coordinates(coordinates) : coordinates;
}

Scalars Lowering::texel_coordinates(const ImageType& image, Scalars coordinates,
                                    const ImageOperands& operands) {
    const bool has_layer = image.is_arrayed && image.source != spirv::Dim::Cube;
    coordinates.resize(image.coordinates() + (has_layer ? 1 : 0), word(0));
    for (std::size_t i = 0; i < operands.offset.size(); ++i) {
        const Scalar start = code_.resize(coordinates[i], 32, true);
        const Scalar offset = code_.resize(operands.offset[i], 32, true);
        coordinates[i] = apply(Op::IAdd, {start, offset});
        // What falls below 0 is out of bounds in either width.
        const std::int64_t step = offset.bits ? sign_extend(*offset.bits, 32) : 0x10000;
        if (start.highest + std::abs(step) <= 0x7FFF) coordinates[i].fit = Fit::Exact;
    }
    for (std::size_t i = 0; i < 2 && image.source == spirv::Dim::SubpassData; ++i) {
        coordinates[i] =
            arithmetic_.apply(Op::ConvertFToU, {system_value(i == 0 ? "pos_x" : "pos_y")}, "i32");
        coordinates[i].fit = Fit::Exact;
    }
    if (image.gains_row) coordinates.insert(coordinates.begin() + 1, word(0));
    if (image.is_multisampled) append(coordinates, operands.sample);
    return coordinates;
}

/// `type` is that of the result, if there is one.
Scalars Lowering::emit_image(ImageCall call, Ref type, bool may_drop_channels) {
    const auto [file, line] = shapes_.decorations.place(frame_->function[index_].location);
    ImageUse& use = result_.images.emplace_back(ImageUse{file, line, {}, {}});
    if (options_.narrows)
        use.wide = narrow(call.form, call.address, generation_,
                          options_.narrows_relaxed ? Fit::Relaxed : Fit::Exact);
    use.form = call.form;
    if (!type) return {call_image(code_, call, !options_.is_naive)};

    const std::string lane = lane_type(type);
    const Index lanes = module_.type(type).lanes();
    const unsigned needed = frame_->needed[index_] & static_cast<unsigned>(lane_mask(lanes));
    const unsigned fetched = may_drop_channels ? std::max(needed, 1U) : 15;
    if (may_drop_channels) call.channels = fetched;
    call.result_type =
        vector_type(static_cast<std::size_t>(std::popcount(fetched)), lane == "half" ? "half" : "float");
    const Scalar texel = call_image(code_, call, !options_.is_naive);
    Scalars result(lanes, constant(lane, 0));
    for (Index i = 0, next = 0; i < lanes; ++i) {
        if ((fetched >> i & 1) == 0) continue;
        const Scalar channel = code_.element(texel, next++);
        result[i] =
            result[i].is_float() ? channel : code_.resize(code_.bitcast(channel, "i32"), result[i].width());
    }
    return result;
}

Scalars Lowering::lower_sample(Op op, Ref type) {
    const std::string_view name = spirv::info(op).name;
    const ImageType image = image_type(args_[0]);
    const bool gathers = op == Op::ImageGather || op == Op::ImageDrefGather;
    const bool compares = name.find("Dref") != std::string_view::npos;
    ImageOperands operands = image_operands(gathers || compares ? 3 : 2);
    Scalars coordinates = arg(1);
    Scalars reference = compares ? arg(2) : Scalars{};
    if (name.find("Proj") != std::string_view::npos) {
        const Scalar divisor = coordinates[image.coordinates()];
        coordinates.resize(image.coordinates());
        for (Scalars* list : {&coordinates, &reference}) {
            for (Scalar& each : *list)
                each = apply(Op::FDiv, {code_.resize(each, 32), code_.resize(divisor, 32)});
        }
    }
    if (!operands.along_x.empty() && image.source == spirv::Dim::Cube) unsupported("the gradients of a cube");
    for (Scalars* list : {&operands.along_x, &operands.along_y}) {
        if (image.gains_row && !list->empty()) list->push_back(number("float", 0));
    }
    if (is_zero(operands.bias) && !gathers) operands.bias.clear();
    const bool is_base_level =
        is_zero(operands.level) || (gathers && operands.bias.empty() && operands.level.empty());
    if (is_base_level) operands.level.clear();
    const Lod lod = is_base_level               ? Lod::Zero
                    : !operands.level.empty()   ? Lod::Explicit
                    : !operands.bias.empty()    ? Lod::Bias
                    : !operands.along_x.empty() ? Lod::Gradients
                                                : Lod::Implicit;
    if (lod <= Lod::Bias && result_.is_compute) unsupported("derivatives in a compute shader");

    ImageCall call{{gathers ? Access::Gather : Access::Sample, image.dim(true), lod,
                    !operands.offset.empty() || !operands.offsets.empty(), compares, !operands.clamp.empty()},
                   {},
                   arg(0)[0],
                   arg(0)[1]};
    call.is_unnormalized = image.source == spirv::Dim::Rect;
    if (gathers) call.channels = compares ? 1 : 1U << (arg(2)[0].bits.value_or(0) & 3);
    if (!exists(call.form, generation_) || (op == Op::ImageGather && !arg(2)[0].bits))
        unsupported("these operands of Op" + std::string(name) + " for " + options_.gpu);
    for (const Scalars& more : {operands.bias, reference, operands.along_x, operands.along_y,
                                sample_coordinates(image, coordinates), operands.level, operands.clamp})
        append(call.address, more);

    // An offset has six bits for each coordinate, a byte apart.
    const auto with_offset = [&](std::span<const Scalar> offset) {
        ImageCall moved = call;
        Scalar fields = word(0);
        for (std::uint32_t i = 0; i < offset.size(); ++i)
            fields =
                apply(Op::BitFieldInsert, {fields, code_.resize(offset[i], 32, true), word(8 * i), word(6)});
        if (!offset.empty()) moved.address.insert(moved.address.begin(), fields);
        return emit_image(moved, type, !gathers);
    };
    if (operands.offsets.empty()) return with_offset(operands.offset);
    Scalars corners;
    for (std::size_t i = 0; i < 4; ++i)
        corners.push_back(with_offset(std::span(operands.offsets).subspan(2 * i, 2))[3]);
    return corners;
}

Scalars Lowering::lower_texel_access(Op op, Ref type) {
    const bool stores = op == Op::ImageWrite;
    const ImageType image = image_type(args_[0]);
    const ImageOperands operands = image_operands(stores ? 3 : 2);
    const bool has_level = !operands.level.empty() && !is_zero(operands.level) && !image.is_multisampled;
    ImageCall call{
        {stores ? Access::Store : Access::Load, image.dim(false), has_level ? Lod::Explicit : Lod::Implicit},
        texel_coordinates(image, arg(1), operands),
        arg(0)[0]};
    if (has_level) append(call.address, operands.level);
    call.cache_policy =
        begin_access(op != Op::ImageFetch && (operands.is_ordered || module_.has_ordered_memory), !stores);
    if (stores) {
        Scalars channels = arg(2);
        const bool is_signed = frame_->view.type(args_[2]).is_signed;
        for (Scalar& channel : channels)
            channel = code_.bitcast(code_.resize(channel, 32, is_signed), "float");
        channels.resize(4, number("float", 0));
        call.data = code_.vector(channels);
    }
    if (image.source != spirv::Dim::Buffer) return emit_image(call, type, true);

    Scalars args{call.image, code_.resize(call.address[0], 32, true), word(0), word(0),
                 word(call.cache_policy)};
    if (stores) args.insert(args.begin(), call.data);
    const Scalar texel = code_.call(
        stores ? "void" : "<4 x float>",
        stores ? "amdgcn.struct.buffer.store.format.v4f32" : "amdgcn.struct.buffer.load.format.v4f32", args);
    Scalars result;
    for (const exec::Cell cell : stores ? exec::Cells{} : shapes_.cells(type)) {
        const Scalar channel = code_.element(texel, result.size());
        result.push_back(
            code_.resize(cell.kind == TypeKind::Float ? channel : code_.bitcast(channel, "i32"), cell.width));
    }
    return result;
}

Value Lowering::lower_texel_pointer() {
    const ImageType image = image_type(args_[0]);
    ImageOperands operands;
    operands.sample = arg(2);
    Scalars coordinates = texel_coordinates(image, arg(1), operands);
    for (Scalar& each : coordinates) each = code_.resize(each, 32, true);
    return {coordinates,
            Space::Texel,
            load(value(args_[0]), frame_->view.type(args_[0]).element)[0],
            {},
            static_cast<std::uint32_t>(image.dim(false))};
}

Scalars Lowering::lower_image_query(Op op, Ref type) {
    const ImageType image = image_type(args_[0]);
    const Scalar handle = arg(0)[0];
    const std::string dim = name_of(image.dim(true));
    if (op == Op::ImageQueryLod) {
        ImageType flat = image;
        flat.is_arrayed = false;
        Scalars args{word(3)};
        for (const Scalar& each : sample_coordinates(flat, arg(1))) args.push_back(code_.resize(each, 32));
        args.insert(args.end(), {handle, arg(0)[1], truth(false), word(0), word(0)});
        const Scalar both =
            code_.call("<2 x float>",
                       std::string("amdgcn.image.getlod.") + name_of(flat.dim(true)) + ".v2f32.f32", args);
        return {code_.element(both, 0), code_.element(both, 1)};
    }
    // A descriptor's third word counts a buffer's texels, and its fourth has the logarithm of the samples.
    if (image.source == spirv::Dim::Buffer) return {code_.element(handle, 2)};
    if (op == Op::ImageQuerySamples)
        return {apply(Op::ShiftLeftLogical,
                      {word(1), apply(Op::BitFieldUExtract, {code_.element(handle, 3), word(16), word(4)})})};
    const Scalar level = op == Op::ImageQuerySizeLod ? code_.resize(arg(1)[0], 32) : word(0);
    const Scalar all = code_.call("<4 x float>", "amdgcn.image.getresinfo." + dim + ".v4f32.i32",
                                  {word(15), level, handle, word(0), word(0)});
    const auto part = [&](std::size_t i) { return code_.bitcast(code_.element(all, i), "i32"); };
    if (op == Op::ImageQueryLevels) return {part(3)};
    Scalars size;
    for (Index i = 0; i < module_.type(type).lanes(); ++i)
        size.push_back(part(image.gains_row && i == 1 ? 2 : i));
    if (image.is_arrayed && image.source == spirv::Dim::Cube) size[2] = apply(Op::UDiv, {size[2], word(6)});
    return size;
}

std::optional<Scalars> Lowering::lower_image(Op op, Ref type) {
    const std::string_view name = spirv::info(op).name;
    if (op == Op::SampledImage) return Scalars{arg(0)[0], arg(1)[0]};
    if (op == Op::Image) return Scalars{arg(0)[0]};
    if ((name.starts_with("ImageSample") && name.ends_with("Lod")) || op == Op::ImageGather ||
        op == Op::ImageDrefGather)
        return lower_sample(op, type);
    if (op == Op::ImageFetch || op == Op::ImageRead || op == Op::ImageWrite)
        return lower_texel_access(op, type);
    if (op >= Op::ImageQuerySizeLod && op <= Op::ImageQuerySamples) return lower_image_query(op, type);
    return std::nullopt;
}

}  // namespace whittle::amdgpu

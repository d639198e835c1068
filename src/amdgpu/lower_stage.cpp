// What the hardware gives a shader and takes from it: system values, attributes, quads and exports.
#include "amdgpu/lowering.hpp"

#include "ir/modes.hpp"

namespace whittle::amdgpu {

using exec::Interpolation;
using exec::Position;
using spirv::BuiltIn;
using spirv::Decoration;

namespace {

// clang-format off
/// A fragment shader's vector registers, by their bits in SPI_PS_INPUT_ADDR.
constexpr std::pair<std::string_view, const char*> kFragmentInputs[] = {
    {"persp_sample", "<2 x float>"}, {"persp_center", "<2 x float>"}, {"persp_centroid", "<2 x float>"}, {"persp_pull_model", "<3 x float>"},
    {"linear_sample", "<2 x float>"}, {"linear_center", "<2 x float>"}, {"linear_centroid", "<2 x float>"}, {"line_stipple", "float"},
    {"pos_x", "float"}, {"pos_y", "float"}, {"pos_z", "float"}, {"pos_w", "float"},
    {"front_face", "float"}, {"ancillary", "i32"}, {"sample_coverage", "i32"}};
// clang-format on
constexpr std::uint32_t kPerspectiveInputs = 0x0F;
constexpr std::uint32_t kPerspectiveCenter = 0x02;
constexpr std::size_t kMostAttributes = 32;
constexpr std::uint32_t kMostGroupSize = 1024;
constexpr std::uint32_t kColourTargets = 8;
constexpr std::uint32_t kDepthTarget = 8;
constexpr std::uint32_t kNullTarget = 9;
constexpr auto kFragmentCoverageMask = static_cast<BuiltIn>(4096);

std::string name_of(BuiltIn built_in) {
    return spirv::enumerant_name(spirv::Kind::BuiltIn, static_cast<std::uint32_t>(built_in));
}

/// Each lane of a quad reads the one that its two bits of `lanes` name.
Scalar from_quad(Code& code, const Scalar& value, std::uint32_t lanes) {
    const Scalars args{code.bitcast(value, "i32"), word(lanes), word(15), word(15), truth(true)};
    return code.bitcast(code.call_like("amdgcn.mov.dpp", args), "float");
}

}  // namespace

void Lowering::read_modes(const ir::EntryPoint& entry) {
    using spirv::ExecutionMode;
    const ir::EntryModes modes = ir::modes_of(module_, shapes_.decorations, entry);
    result_.group_size = modes.group_size;
    // The hardware has one setting for 32 bits, and one for both 16 and 64.
    const auto asks = [&](ExecutionMode mode, bool at_32_bits) {
        for (std::size_t i = 0; i < modes.all.size(); ++i) {
            if (modes.all[i] == mode && (modes.first_operands[i] == 32) == at_32_bits) return true;
        }
        return false;
    };
    const bool flushes_others = asks(ExecutionMode::DenormFlushToZero, false);
    if (flushes_others && asks(ExecutionMode::DenormPreserve, false))
        unsupported("different handling of denormals at 16 and 64 bits");
    const auto setting = [](bool flushes) {
        return flushes ? R"(="preserve-sign,preserve-sign")" : R"(="ieee,ieee")";
    };
    attributes_ = R"( "target-cpu"=")" + result_.gpu + R"(" "denormal-fp-math")" + setting(flushes_others) +
                  R"( "denormal-fp-math-f32")" + setting(!asks(ExecutionMode::DenormPreserve, true));
    if (std::ranges::count(modes.all, ExecutionMode::RoundingModeRTZ) != 0)
        unsupported("the mode RoundingModeRTZ");
    if (std::ranges::count(modes.all, ExecutionMode::PixelCenterInteger) != 0)
        unsupported("the mode PixelCenterInteger");
    const auto& [x, y, z] = modes.group_size;
    if (std::max({x, y, z}) > kMostGroupSize || x * y * z - 1 >= kMostGroupSize)
        unsupported("a workgroup that is empty or larger than 1,024");
    for (const Ref variable : entry.interface) {
        const std::optional<BuiltIn> built_in = shapes_.decorations.built_in(variable);
        shades_samples_ |= built_in == BuiltIn::SampleId || built_in == BuiltIn::SamplePosition ||
                           shapes_.decorations.find(variable, Decoration::Sample);
    }
}

void Lowering::list_ports(Ref type_ref, Port port, std::uint32_t& location, std::vector<Port>& ports) {
    const ir::Type type = module_.type(type_ref);
    if (type.lanes() == 0) {
        for (Index i = 0; i < type.count; ++i) {
            Port inner = port;
            if (type.kind == TypeKind::Struct) qualify(inner, location, type_ref, i);
            list_ports(module_.element_type(type_ref, i), inner, location, ports);
        }
        return;
    }
    for (const exec::Cell cell : shapes_.cells(type_ref)) {
        Port& own = ports.emplace_back(port);
        own.cell = cell;
        own.location = port.built_in ? 0 : location;
        own.component = port.component + cell.slot;
        const bool follows = ports.size() > 1 && port.built_in && ports.end()[-2].built_in == port.built_in;
        if (follows) own.component = ports.end()[-2].component + 1;
    }
    location += (shapes_.slots(type_ref) + 3) / 4;
}

void Lowering::qualify(Port& port, std::uint32_t& location, Ref target, Index member) const {
    const auto find = [&](Decoration decoration) {
        return shapes_.decorations.find(target, decoration, member);
    };
    if (const auto built_in = find(Decoration::BuiltIn)) port.built_in = static_cast<BuiltIn>(*built_in);
    if (find(Decoration::PerVertexKHR) || find(Decoration::ExplicitInterpAMD))
        unsupported("inputs for each vertex");
    if (find(Decoration::Index).value_or(0) != 0 && generation_ == Generation::Gfx11)
        unsupported("a second source for blending on gfx11");
    // The second source of blending goes to the next target.
    location = find(Decoration::Location).value_or(location) + find(Decoration::Index).value_or(0);
    port.component = find(Decoration::Component).value_or(0);
    port.interpolation = find(Decoration::Flat)            ? Interpolation::Flat
                         : find(Decoration::NoPerspective) ? Interpolation::Linear
                                                           : port.interpolation;
    port.position = find(Decoration::Sample)     ? Position::Sample
                    : find(Decoration::Centroid) ? Position::Centroid
                                                 : port.position;
}

std::vector<Lowering::Port> Lowering::ports_of(Ref variable) {
    Port port{};
    std::uint32_t location = 0;
    qualify(port, location, variable, ir::Decorations::kWhole);
    std::vector<Port> ports;
    list_ports(module_.type(module_.global(variable).inst.type).element, port, location, ports);
    return ports;
}

Scalar Lowering::system_value(std::string_view name) {
    const auto* found = std::ranges::find(kFragmentInputs, name, [](const auto& each) { return each.first; });
    if (found != std::end(kFragmentInputs)) fragment_inputs_ |= 1U << (found - kFragmentInputs);
    return {found != std::end(kFragmentInputs) ? found->second : "i32", '%' + std::string(name)};
}

/// None for a flat input.
Scalars Lowering::barycentrics(const Port& port) {
    if (port.interpolation == Interpolation::Flat || port.cell.kind != TypeKind::Float ||
        port.cell.width > 32)
        return {};
    constexpr const char* kPositions[] = {"center", "centroid", "sample"};
    const Scalar both = system_value((port.interpolation == Interpolation::Linear ? "linear_" : "persp_") +
                                     std::string(kPositions[static_cast<int>(port.position)]));
    return {code_.element(both, 0), code_.element(both, 1)};
}

/// One word of an attribute, as a float.
Scalar Lowering::attribute(const Port& port, const Scalars& weights) {
    const Attribute wanted{port.built_in ? name_of(*port.built_in) : "", port.location + port.component / 4,
                           weights.empty()};
    std::vector<Attribute>& all = result_.attributes;
    const auto number = static_cast<std::uint32_t>(std::ranges::find(all, wanted) - all.begin());
    if (number == all.size()) all.push_back(wanted);
    if (all.size() > kMostAttributes) unsupported("more than 32 vectors of inputs");

    const Scalars place{word(port.component % 4), word(number), system_value("primitive_mask")};
    const auto call = [&](const char* name, Scalars args, bool at_place = true) {
        if (at_place) args.insert(args.end(), place.begin(), place.end());
        return code_.call("float", std::string("amdgcn.") + name, args);
    };
    if (generation_ < Generation::Gfx11) {
        constexpr std::uint32_t kFirstVertex = 2;
        return weights.empty() ? call("interp.mov", {word(kFirstVertex)})
                               : call("interp.p2", {call("interp.p1", {weights[0]}), weights[1]});
    }
    // Each lane of a quad gets one vertex's part.
    const Scalar parts = call("lds.param.load", {});
    if (weights.empty()) return code_.call_like("amdgcn.wqm", {from_quad(code_, parts, 0)});
    return call("interp.inreg.p2",
                {parts, weights[1], call("interp.inreg.p10", {parts, weights[0], parts}, false)}, false);
}

Scalar Lowering::compute_built_in(const Port& port) {
    const auto along = [&](const char* name, std::uint32_t axis) {
        return system_value(name + std::string(1, "xyz"[axis % 3]));
    };
    const auto local = [&](std::uint32_t axis) {
        if (result_.group_size[axis] == 1) return word(0);
        if (generation_ != Generation::Gfx11) return along("local_id_", axis);
        return apply(Op::BitFieldUExtract, {system_value("local_ids"), word(10 * axis), word(10)});
    };
    const auto scale_and_add = [&](const Scalar& outer, std::uint32_t axis) {
        const Scalar inner = local(axis);
        return apply(Op::IAdd, {apply(Op::IMul, {outer, word(result_.group_size[axis])}), inner});
    };
    switch (port.built_in.value_or(BuiltIn::Position)) {
    case BuiltIn::NumWorkgroups: return along("group_count_", port.component);
    case BuiltIn::WorkgroupId: return along("group_id_", port.component);
    case BuiltIn::LocalInvocationId: return local(port.component);
    case BuiltIn::GlobalInvocationId:
        return scale_and_add(along("group_id_", port.component), port.component);
    case BuiltIn::LocalInvocationIndex: return scale_and_add(scale_and_add(local(2), 1), 0);
    default: return {};
    }
}

/// None for one that comes as an attribute.
Scalar Lowering::fragment_built_in(const Port& port) {
    const auto position = [&] { return system_value(std::string("pos_") + "xyzw"[port.component % 4]); };
    const auto ancillary = [&](std::uint32_t first, std::uint32_t bits) {
        return apply(Op::BitFieldUExtract, {system_value("ancillary"), word(first), word(bits)});
    };
    if (port.built_in == kFragmentCoverageMask) return system_value("sample_coverage");
    switch (port.built_in.value_or(BuiltIn::PointCoord)) {
    case BuiltIn::FragCoord:
        return port.component == 3 ? apply(Op::FDiv, {number("float", 1), position()}) : position();
    case BuiltIn::SamplePosition: return apply(Op::GlslFract, {position()});
    case BuiltIn::FrontFacing:
        return apply(Op::FOrdGreaterThan, {system_value("front_face"), number("float", 0)});
    case BuiltIn::HelperInvocation: return truth(false);  // never read: each load asks anew
    case BuiltIn::SampleId: return ancillary(8, 4);
    case BuiltIn::SampleMask:
        if (!shades_samples_) return system_value("sample_coverage");
        return apply(Op::BitwiseAnd, {system_value("sample_coverage"),
                                      apply(Op::ShiftLeftLogical, {word(1), ancillary(8, 4)})});
    case BuiltIn::PointCoord:
    case BuiltIn::PrimitiveId:
    case BuiltIn::Layer:
    case BuiltIn::ViewportIndex:
    case BuiltIn::ViewIndex:
    case BuiltIn::ClipDistance:
    case BuiltIn::CullDistance: return {};
    default: unsupported("the built-in " + name_of(port.built_in.value_or(BuiltIn::PointCoord)));
    }
}

Scalar Lowering::input(const Port& port) {
    Scalar built_in = result_.is_compute ? compute_built_in(port) : fragment_built_in(port);
    if (built_in) return built_in;
    if (result_.is_compute) unsupported("the built-in " + name_of(port.built_in.value_or(BuiltIn::Position)));
    const Scalar first = attribute(port, barycentrics(port));
    if (port.cell.width <= 32)
        return code_.resize(port.cell.kind == TypeKind::Float ? first : code_.bitcast(first, "i32"),
                            port.cell.width);
    Port upper = port;
    ++upper.component;
    return reinterpret({first, attribute(upper, {})}, type_of(port.cell))[0];
}

Scalar Lowering::derivative(const Scalar& value, bool along_y, bool is_fine) {
    if (result_.is_compute || value.width() > 32)
        unsupported("derivatives of doubles, or in a compute shader");
    const std::uint32_t first = !is_fine ? 0 : along_y ? 0b01'00'01'00 : 0b10'10'00'00;
    const Scalar wide = code_.resize(value, 32);
    const Scalar low = from_quad(code_, wide, first);
    const Scalar high = from_quad(code_, wide, first + (along_y ? 0b10'10'10'10 : 0b01'01'01'01));
    return code_.resize(code_.call_like("amdgcn.wqm", {apply(Op::FSub, {high, low})}), value.width());
}

Scalars Lowering::lower_interpolation(Op op, Ref type) {
    const Value& pointer = value(args_[0]);
    if (pointer.offset || op == Op::GlslInterpolateAtSample)
        unsupported("interpolateAtSample, or interpolation by an index that is not constant");
    const std::vector<Port> ports = ports_of(pointer.variable);
    const exec::Cells& cells =
        shapes_.cells(module_.type(module_.global(pointer.variable).inst.type).element);
    const auto first = static_cast<std::size_t>(
        std::ranges::find(cells, pointer.fixed / 4, &exec::Cell::slot) - cells.begin());
    Scalars result;
    for (Index i = 0; i < module_.type(type).lanes(); ++i) {
        Port port = ports.at(first + i);
        port.position = op == Op::GlslInterpolateAtCentroid ? Position::Centroid : Position::Center;
        Scalars weights = barycentrics(port);
        for (Scalar& weight : weights) {
            const Scalar center = weight;
            for (std::size_t axis = 0; op == Op::GlslInterpolateAtOffset && axis < 2; ++axis)
                weight = apply(Op::GlslFma,
                               {derivative(center, axis == 1, true), code_.resize(arg(1)[axis], 32), weight});
        }
        result.push_back(weights.empty() ? input(port)
                                         : code_.resize(attribute(port, weights), port.cell.width));
    }
    return result;
}

std::optional<Scalars> Lowering::lower_fragment(Op op, Ref type) {
    if (op == Op::GlslInterpolateAtCentroid || op == Op::GlslInterpolateAtSample ||
        op == Op::GlslInterpolateAtOffset)
        return lower_interpolation(op, type);
    if (op == Op::IsHelperInvocationEXT)
        return Scalars{apply(Op::LogicalNot, {code_.call("i1", "amdgcn.live.mask", {})})};
    if (op == Op::DemoteToHelperInvocation) {
        result_.discards = true;
        return Scalars{code_.call("void", "amdgcn.wqm.demote", {truth(false)})};
    }
    if (spirv::info(op).group != spirv::OpClass::Derivative) return std::nullopt;
    const std::string_view name = spirv::info(op).name;
    Scalars result;
    for (const Scalar& lane : arg(0)) {
        const auto slope = [&](bool along_y) { return derivative(lane, along_y, name.ends_with("Fine")); };
        result.push_back(name.starts_with("DPd") ? slope(name[3] == 'y')
                                                 : apply(Op::FAdd, {apply(Op::GlslFAbs, {slope(false)}),
                                                                    apply(Op::GlslFAbs, {slope(true)})}));
    }
    return result;
}

/// Every channel goes out as 32 bits.
void Lowering::export_outputs() {
    std::map<std::uint32_t, std::array<Scalar, 4>> targets;
    for (const Ref variable : outputs_) {
        const Ref type = module_.type(module_.global(variable).inst.type).element;
        const Scalars values = load(value(variable), type);
        const std::vector<Port> ports = ports_of(variable);
        for (std::size_t i = 0; i < ports.size(); ++i) {
            const Port& port = ports[i];
            if (values[i].width() > 32 || (!port.built_in && port.location >= kColourTargets))
                unsupported("a 64-bit output, or one beyond location 7");
            if (port.built_in && port.component != 0) continue;
            const std::uint32_t channel = !port.built_in                         ? port.component % 4
                                          : port.built_in == BuiltIn::FragDepth  ? 0
                                          : port.built_in == BuiltIn::SampleMask ? 2
                                                                                 : 1;
            const bool is_signed = module_.type(ir::innermost_type(module_, type)).is_signed;
            targets[port.built_in ? kDepthTarget : port.location][channel] =
                code_.bitcast(code_.resize(values[i], 32, is_signed), "float");
        }
    }
    // A wave must end with an export. gfx11 has no null target, and takes an empty colour.
    if (targets.empty()) targets[generation_ == Generation::Gfx11 ? 0 : kNullTarget];
    for (const auto& [target, channels] : targets) {
        Scalars args{word(target), {}};
        std::uint32_t enabled = 0;
        for (std::uint32_t i = 0; i < 4; ++i) {
            enabled |= channels[i] ? 1U << i : 0;
            args.push_back(channels[i] ? channels[i] : Scalar{"float", "undef"});
        }
        args[1] = word(enabled);
        if (enabled != 0)
            result_.exports.emplace_back(target == kDepthTarget ? "mrtz" : "mrt" + std::to_string(target),
                                         enabled);
        args.insert(args.end(), 2, truth(target == targets.rbegin()->first));
        code_.call("void", "amdgcn.exp.f32", args);
    }
}

/// Adds the system values to the arguments, and gives the function's first line.
std::string Lowering::signature() {
    std::vector<Argument>& arguments = result_.arguments;
    std::ranges::stable_sort(arguments, {},
                             [](const Argument& each) { return each.first_register.value_or(~0U); });
    std::string list;
    const auto declare = [&](const Scalar& parameter, bool is_vector) {
        list += (list.empty() ? "" : ", ") + parameter.type + (is_vector ? " " : " inreg ") + parameter.text;
    };
    for (const Argument& each : arguments) {
        if (each.first_register) declare(each.parameter(), false);
    }
    std::array<unsigned, 2> next{user_registers_, 0};
    const auto add = [&](const std::string& name, bool is_vector, const char* type = "i32") {
        declare({type, '%' + name}, is_vector);
        Argument& argument = arguments.emplace_back(Argument{name, type});
        argument.is_vector_register = is_vector;
        argument.first_register =
            std::exchange(next[is_vector ? 1 : 0], next[is_vector ? 1 : 0] + argument.size());
    };
    const auto add_three = [&](const std::string& name, bool is_vector) {
        for (const char axis : {'x', 'y', 'z'}) add(name + axis, is_vector);
    };
    result_.user_registers = user_registers_ + (counts_groups_ ? 3 : 0);
    if (result_.is_compute) {
        if (counts_groups_) add_three("group_count_", false);
        add_three("group_id_", false);
        generation_ == Generation::Gfx11 ? add("local_ids", true) : add_three("local_id_", true);
        const std::string size =
            std::to_string(result_.group_size[0] * result_.group_size[1] * result_.group_size[2]);
        return "define amdgpu_cs void @main(" + list + ')' + attributes_ +
               R"( "amdgpu-flat-work-group-size"=")" + size + ',' + size + '"';
    }
    add("primitive_mask", false);
    // The hardware needs one of these. An input that is off takes no register.
    if ((fragment_inputs_ & kPerspectiveInputs) == 0) fragment_inputs_ |= kPerspectiveCenter;
    for (std::size_t i = 0; i < std::size(kFragmentInputs); ++i) {
        const std::string name(kFragmentInputs[i].first);
        (fragment_inputs_ >> i & 1) != 0 ? add(name, true, kFragmentInputs[i].second)
                                         : declare({kFragmentInputs[i].second, '%' + name}, true);
    }
    return "define amdgpu_ps void @main(" + list + ')' + attributes_ + R"( "InitialPSInputAddr"=")" +
           std::to_string(fragment_inputs_) + '"';
}

}  // namespace whittle::amdgpu

#include "raster/vertices.hpp"

#include "exec/sampling.hpp"
#include "support/error.hpp"
#include "support/number.hpp"

#include <algorithm>
#include <cstring>
#include <unordered_map>

namespace whittle::raster {
namespace {

using spirv::BuiltIn;
using workload::Channel;

Value fetch(const Attribute& attribute, std::uint32_t index, const exec::Port& port) {
    const workload::Image& format = attribute.data.image;
    const std::size_t offset = std::size_t{index} * attribute.stride;
    if (offset + format.texel_size() > attribute.data.memory.bytes.size()) return 0;
    const bool is_integer = format.channel == Channel::Uint || format.channel == Channel::Sint;
    if (is_integer == (port.kind == Channel::Float)) return std::nullopt;
    const std::uint32_t channel = port.component / (port.width > 32 ? 2 : 1);
    if (format.channel_size >= 4 && format.channel_size * 8 == port.width && format.fields[0].width == 0 &&
        channel < format.channels) {
        std::uint64_t bits = 0;
        std::memcpy(&bits, &attribute.data.memory.bytes[offset + channel * format.channel_size],
                    format.channel_size);
        return bits;
    }
    const double value = exec::read_texel(attribute.data, offset)[channel];
    if (!is_integer) return encode_float(value, port.width);
    if (format.channel_size > 4) return std::nullopt;
    return static_cast<std::uint64_t>(static_cast<std::int64_t>(value)) & lane_mask(port.width);
}

Value input(const Draw& draw, const exec::Port& port, std::uint32_t vertex, std::uint32_t instance) {
    if (!port.built_in) {
        if (!port.location) unsupported_input(port);
        const auto attribute = std::ranges::find(draw.attributes, *port.location, &Attribute::location);
        if (attribute == draw.attributes.end()) return std::nullopt;
        return fetch(*attribute, attribute->per_instance ? instance : vertex, port);
    }
    switch (*port.built_in) {
    case BuiltIn::VertexIndex: return vertex;
    case BuiltIn::InstanceIndex: return instance;
    case BuiltIn::BaseVertex: return draw.index_size != 0 ? 0 : draw.range.first;
    case BuiltIn::BaseInstance: return draw.range.first_instance;
    case BuiltIn::DrawIndex:
    case BuiltIn::DeviceIndex:
    case BuiltIn::ViewIndex: return 0;
    default: unsupported_input(port);
    }
}

}  // namespace

void unsupported_input(const exec::Port& port) {
    throw Unsupported("the rasterizer has no value for " + port.key);
}

std::vector<std::size_t> find_outputs(const exec::Program& program, BuiltIn built_in) {
    std::vector<std::size_t> found;
    for (std::size_t i = 0; i < program.ports().size(); ++i) {
        const exec::Port& port = program.ports()[i];
        if (port.built_in == built_in && port.storage == spirv::StorageClass::Output) found.push_back(i);
    }
    return found;
}

bool Vertices::shade(const Draw& draw, std::uint32_t instance, const Stage& stage,
                     const exec::Resources& resources) {
    std::vector<std::uint32_t> indices;
    std::unordered_map<std::uint32_t, std::uint32_t> seen;
    slots_.resize(draw.range.count);
    for (std::uint32_t i = 0; i < draw.range.count; ++i) {
        std::uint32_t index = draw.range.first + i;
        slots_[i] = static_cast<std::uint32_t>(indices.size());
        if (draw.index_size != 0) {
            const std::uint8_t* const stored = &draw.indices[std::size_t{index} * draw.index_size];
            index = 0;
            std::memcpy(&index, stored, draw.index_size);
            slots_[i] = seen.emplace(index, slots_[i]).first->second;
        }
        if (slots_[i] == indices.size()) indices.push_back(index);
    }

    const std::vector<exec::Port>& ports = stage.program.ports();
    ports_ = ports.size();
    values_.assign(indices.size() * ports_, std::nullopt);
    for (std::size_t first = 0; first < indices.size(); first += kBatch) {
        exec::Invocations batch;
        batch.count = static_cast<std::uint32_t>(std::min<std::size_t>(kBatch, indices.size() - first));
        batch.values.resize(ports_);
        for (std::size_t i = 0; i < ports_; ++i) {
            if (ports[i].storage == spirv::StorageClass::Output) continue;
            for (std::uint32_t lane = 0; lane < batch.count; ++lane)
                batch.values[i].push_back(input(draw, ports[i], indices[first + lane], instance));
        }
        if (!stage.observer(stage.program.shade(resources, batch, stage.options))) return false;
        for (std::uint32_t lane = 0; lane < batch.count; ++lane) {
            if (batch.endings[lane] != exec::Ending::Finished) continue;
            for (std::size_t i = 0; i < ports_; ++i)
                values_[(first + lane) * ports_ + i] = batch.values[i][lane];
        }
    }
    return true;
}

}  // namespace whittle::raster

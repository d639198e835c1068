// Draws a ball under each lighting model of lighting.frag with one pipeline, and writes MODEL.ppm for each
// into the current folder. Only the selectors' uniform buffer changes between the draws.
#include <whittle/subroutines.h>

#include "lighting.frag.h"
#include "lighting.vert.h"
#include "vulkan/canvas.hpp"

#include <fstream>
#include <iostream>

namespace {

namespace vulkan = whittle::vulkan;
namespace workload = whittle::workload;

constexpr std::uint32_t kSize = 256;

void save(const std::string& path, const workload::Bytes& pixels) {
    std::ofstream file(path, std::ios::binary);
    file << "P6 " << kSize << ' ' << kSize << " 255\n";
    for (std::size_t i = 0; i < pixels.size(); ++i) {
        if (i % 4 != 3) file.put(static_cast<char>(pixels[i]));
    }
    if (!file.flush()) throw std::runtime_error("cannot write " + path);
}

void draw_all(const whittle_subroutines* fragment) {
    const whittle_subroutine_stage stage = whittle_subroutines_stage(fragment);
    workload::Layout layout;
    layout.resources.push_back({workload::Descriptor::UniformBuffer, stage.size, 0, stage.size});
    layout.bindings.push_back({stage.set, stage.binding, {0}});
    workload::Data data;
    data.resources.emplace_back(stage.size);

    const vulkan::Device device;
    vulkan::Canvas canvas(device, layout, kSize, kSize);
    const vulkan::Canvas::Pipeline pipeline = canvas.load(lighting_vert, lighting_frag);

    for (const std::string model : {"lambert", "phong", "toon"}) {
        const std::uint32_t index = whittle_subroutines_index(fragment, model.c_str());
        if (whittle_subroutines_set(fragment, 1, &index, data.resources[0].data()) != WHITTLE_SUBROUTINE_OK)
            throw std::runtime_error("cannot choose " + model);
        canvas.clear({0, 0, 0, 1});
        canvas.draw(pipeline, data, 4);
        save(model + ".ppm", canvas.pixels());
        std::cout << model << ".ppm, drawn on " << device.name() << '\n';
    }
}

}  // namespace

int main() {
    whittle_subroutines* fragment = nullptr;
    if (whittle_subroutines_create(lighting_frag, std::size(lighting_frag), &fragment) !=
        WHITTLE_SUBROUTINE_OK)
        return 1;
    int status = 0;
    try {
        draw_all(fragment);
    } catch (const std::exception& error) {
        std::cerr << "error: " << error.what() << '\n';
        status = dynamic_cast<const whittle::Unsupported*>(&error) != nullptr ? 3 : 1;
    }
    whittle_subroutines_destroy(fragment);
    return status;
}

// The jobs that the VIC benchmarks time.
#pragma once

#include "runners.hpp"

namespace whittle::bench {

struct Scene {
    std::string name;
    vic::Config config;

    /// The bytes of the output and of one source that fills it.
    std::uint64_t size() const {
        const auto bytes = [](const vic::SurfaceConfig& surface) {
            return std::uint64_t{surface.width} * surface.height * (surface.format->is_yuv() ? 3 : 8) / 2;
        };
        return bytes(config.output) + bytes(config.slots[0]->surface);
    }
};

inline std::vector<Scene> vic_scenes(std::uint32_t width, std::uint32_t height) {
    using namespace vic;
    std::vector<Scene> scenes;
    const auto add = [&](const char* from, const char* to, const std::string& what,
                         std::uint32_t from_gobs = 0, std::uint32_t to_gobs = 0) -> Config& {
        const Case job = simple_case(from, to, width, height, from_gobs, to_gobs);
        return scenes.emplace_back(Scene{job.name + ", " + what, job.config}).config;
    };
    // Each slot is a step further right and down than the one below it, so that all of them show.
    const auto cascade = [](Config& config, int count, int across, int down) {
        const SlotConfig whole = *config.slots[0];
        for (int i = 0; i < count; ++i) {
            Rect& to = config.slots[static_cast<std::size_t>(i)].emplace(whole).destination;
            const int steps = count == 1 ? 1 : i;
            to = {to.left + steps * across, to.top + steps * down, to.right + steps * across,
                  to.bottom + steps * down};
        }
    };
    for (const char* to : {"rgba", "nv12"}) {
        add("nv12", to, "pitch");
        add("nv12", to, "block-linear", 16, 16);
        add("nv12", to, "block-linear to pitch", 2, 0);
        cascade(add("nv12", to, "8 slots 64,32 apart"), 8, 64, 32);
        cascade(add("nv12", to, "1 slot at 17,9"), 1, 17, 9);
        cascade(add("nv12", to, "8 slots 17,9 apart"), 8, 17, 9);
    }
    add("i420", "rgba", "pitch");
    add("rgba", "nv12", "pitch");
    add("rgba", "bgra", "pitch");
    add("rgba", "rgba", "blended").slots[0]->paint.blend = Blend::Over;
    for (const Filter filter : {Filter::Bilinear, Filter::Bicubic}) {
        SlotConfig& slot =
            *add("nv12", "rgba", filter == Filter::Bilinear ? "2x bilinear" : "2x bicubic").slots[0];
        slot.surface = {slot.surface.format, width / 2, height / 2};
        slot.source = {0, 0, slot.source.right / 2, slot.source.bottom / 2};
        slot.filters = {filter, filter};
    }
    return scenes;
}

}  // namespace whittle::bench

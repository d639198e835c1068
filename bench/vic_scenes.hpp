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
            return std::uint64_t{surface.width} * surface.height * (surface.format->is_yuv ? 3 : 8) / 2;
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
    cascade(add("nv12", "rgba", "block-linear, 1 slot at 17,9", 16, 16), 1, 17, 9);
    cascade(add("nv12", "nv12", "block-linear, 1 slot at 17,9", 16, 16), 1, 17, 9);
    cascade(add("rgba", "rgba", "1 slot at 17,9"), 1, 17, 9);
    // The source has `sixths` / 6 of the output's size.
    const auto scale = [&](Config& config, Filter filter, std::uint32_t sixths) -> SurfaceConfig& {
        SlotConfig& slot = *config.slots[0];
        slot.surface = {slot.surface.format, width * sixths / 6, height * sixths / 6};
        slot.source = {0, 0, static_cast<std::int32_t>(slot.surface.width) * kOne,
                       static_cast<std::int32_t>(slot.surface.height) * kOne};
        slot.filters = {filter, filter};
        return slot.surface;
    };
    scale(add("nv12", "rgba", "2x bilinear"), Filter::Bilinear, 3);
    scale(add("nv12", "rgba", "2x bicubic"), Filter::Bicubic, 3);
    scale(add("nv12", "rgba", "1.5x bilinear, sited top left"), Filter::Bilinear, 4).sitings = {};
    scale(add("nv12", "rgba", "2x bilinear, block-linear", 0, 16), Filter::Bilinear, 3).block_gobs = 2;
    scale(add("nv12", "nv12", "2x bilinear"), Filter::Bilinear, 3);
    scale(add("rgba", "rgba", "2x bilinear"), Filter::Bilinear, 3);
    add("nv12", "rgba", "flipped").flips = {false, true};
    add("nv12", "rgba", "bobbed").slots[0]->scan = {Scan::kInterlaced};
    add("nv12", "rgba", "with a luma key").slots[0]->key = LumaKey{};
    return scenes;
}

}  // namespace whittle::bench

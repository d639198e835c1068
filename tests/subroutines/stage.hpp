// Builds a shader, and holds the bytes that a host would give it.
#pragma once

#include <whittle/subroutines.h>

#include "common/device.hpp"
#include "common/scratch.hpp"
#include "driver/build.hpp"
#include "spirv/reflect.hpp"

#include <cstring>
#include <memory>

namespace whittle::testing {

inline constexpr spirv::Dispatch kModes[] = {spirv::Dispatch::Switch, spirv::Dispatch::Ladder,
                                             spirv::Dispatch::Spec};

inline glsl::Options opengl(spirv::Dispatch mode = spirv::Dispatch::Switch) {
    glsl::Options options;
    options.opengl = true;
    options.dispatch = mode;
    return options;
}

/// Compiled, optimized and validated. Throws Error.
inline spirv::Words build(const std::string& source, const std::string& name,
                          const glsl::Options& options = {}, Level level = Level::Speed) {
    driver::BuildOptions all;
    all.input.glsl = options;
    all.input.target.set_environment("vulkan1.0");
    all.optimize.level = level;
    driver::Diagnostics warnings;
    return driver::build(driver::parse_input(source, name, all.input, warnings), all, warnings);
}

/// "file:line:column: error: cause", or "" if it builds.
inline std::string error_of(const std::string& source, const std::string& name,
                            const glsl::Options& options = {}) {
    try {
        build(source, name, options);
        return "";
    } catch (const Error& error) {
        return to_string(error.diagnostic());
    }
}

struct Stage {
    explicit Stage(spirv::Words module) : words(std::move(module)), reflection(spirv::reflect(words)) {
        whittle_subroutines* made = nullptr;
        EXPECT_EQ(whittle_subroutines_create(words.data(), words.size(), &made), WHITTLE_SUBROUTINE_OK);
        host = {made, whittle_subroutines_destroy};
        info = whittle_subroutines_stage(made);
        selectors.resize(info.size / 4);
        whittle_subroutines_reset(made, selectors.data());
    }

    void choose(const std::string& uniform, const std::string& function) {
        std::vector<std::uint32_t> indices = selectors;
        indices.at(static_cast<std::size_t>(whittle_subroutines_location(host.get(), uniform.c_str()))) =
            whittle_subroutines_index(host.get(), function.c_str());
        EXPECT_EQ(whittle_subroutines_set(host.get(), info.locations, indices.data(), selectors.data()),
                  WHITTLE_SUBROUTINE_OK);
    }

    /// Adds a buffer for each descriptor.
    void describe(workload::Layout& layout, workload::Data& data) const {
        for (const spirv::reflection::Descriptor& descriptor : reflection.descriptors) {
            const auto size = static_cast<std::uint32_t>(descriptor.type.size);
            layout.bindings.push_back({descriptor.set,
                                       descriptor.binding.value_or(0),
                                       {static_cast<std::uint32_t>(layout.resources.size())}});
            layout.resources.push_back({descriptor.writable ? workload::Descriptor::StorageBuffer
                                                            : workload::Descriptor::UniformBuffer,
                                        size, 0, size});
            workload::Bytes& bytes = data.resources.emplace_back(size);
            if (descriptor.set == info.set && descriptor.binding == info.binding)
                std::memcpy(bytes.data(), selectors.data(), info.size);
            for (const spirv::reflection::Field& member : descriptor.type.members) {
                if (values.contains(member.name))
                    std::memcpy(&bytes[member.offset.value_or(0)], &values.at(member.name), 4);
            }
        }
    }

    std::vector<workload::Constant> constants() const {
        std::vector<workload::Constant> all;
        for (std::uint32_t i = 0; info.first_spec_id != WHITTLE_SUBROUTINE_NONE && i < info.locations; ++i)
            all.push_back({info.first_spec_id + i, selectors[i]});
        return all;
    }

    spirv::Words words;
    spirv::Reflection reflection;
    std::shared_ptr<whittle_subroutines> host;
    whittle_subroutine_stage info{};
    std::vector<std::uint32_t> selectors;
    std::map<std::string, std::uint32_t> values;  ///< the bits of scalar uniforms
};

/// The four corners of the image, as a triangle strip.
inline constexpr const char* kCorners = "vec4(vec2(gl_VertexID & 1, gl_VertexID >> 1) * 2.0 - 1.0, 0.0, 1.0)";

}  // namespace whittle::testing

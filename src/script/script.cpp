#include "script/launcher.hpp"
#include "spirv/reflect.hpp"
#include "support/files.hpp"

#include <algorithm>
#include <cmath>

namespace whittle::script {

Script load(const std::string& path, const driver::InputOptions& options, driver::Diagnostics& diagnostics) {
    return parse(read_file(path), path, options, diagnostics);
}

const Shader& choose_shader(const Script& script, const std::string& name, const std::string& path,
                            spirv::WordSpan words) {
    std::vector<const Shader*> found;
    const auto search = [&](const auto& suits) {
        if (!found.empty()) return;
        for (const Shader& shader : script.shaders) {
            if (suits(shader)) found.push_back(&shader);
        }
    };
    if (!name.empty()) {
        search([&](const Shader& shader) { return shader.name == name; });
    } else {
        const std::string identity = file_identity(path);
        search([&](const Shader& shader) {
            return !shader.file.empty() && file_identity(shader.file) == identity;
        });
        const auto entries = spirv::reflect(words).entry_points;
        search([&](const Shader& shader) {
            return std::ranges::any_of(entries, [&](const auto& entry) {
                return shader.stage.value_or(entry.model) == entry.model;
            });
        });
    }
    if (found.size() == 1) return *found[0];
    std::string message = !name.empty() ? "no SHADER is called " + name
                          : found.empty()
                              ? "no SHADER has the stage of " + input_name(path)
                              : input_name(path) + " could stand for several shaders, so give --shader";
    search([](const Shader&) { return true; });
    for (const Shader* shader : found) message += (shader == found[0] ? "; it has " : ", ") + shader->name;
    throw Error(script.at({}, message));
}

Picture to_picture(const Buffer& buffer, const Bytes& bytes) {
    if (!buffer.image) throw Error(buffer.name + " is not an image");
    if (bytes.empty())
        throw Unsupported("a device gives no bytes for " + buffer.name +
                          ", which is multisampled: resolve it");
    const workload::Image& image = *buffer.image;
    Picture picture{image.extent[0], image.extent[1], {}};
    for (std::size_t i = 0; i < std::size_t{picture.width} * picture.height; ++i) {
        std::array<double, 4> pixel = read_pixel(image, bytes, i * image.samples);
        if (buffer.type.format->has_depth) pixel[1] = pixel[2] = pixel[0];
        if (image.channels < 4 && image.fields[3].width == 0) pixel[3] = 255;
        for (const double channel : pixel)
            picture.rgba.push_back(
                channel > 0 ? static_cast<std::uint8_t>(std::lround(std::min(channel, 255.0))) : 0);
    }
    return picture;
}

}  // namespace whittle::script

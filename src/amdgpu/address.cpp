#include "amdgpu/address.hpp"

#include <array>
#include <span>

namespace whittle::amdgpu {
namespace {

/// By Generation.
constexpr std::string_view kGpus[] = {"gfx900 gfx902 gfx904 gfx906 gfx909 gfx90c ",
                                      "gfx1010 gfx1011 gfx1012 gfx1013 ",
                                      "gfx1030 gfx1031 gfx1032 gfx1033 gfx1034 gfx1035 gfx1036 ",
                                      "gfx1100 gfx1101 gfx1102 gfx1103 gfx1150 gfx1151 "};

struct Shape {
    const char* name;
    std::size_t gradients;  // in each direction
    std::size_t count;
    std::array<const char*, 4> coordinates;
};

// clang-format off
/// By Dim.
constexpr Shape kShapes[] = {
    {"1d",          1, 1, {"s"}},
    {"2d",          2, 2, {"s", "t"}},
    {"3d",          3, 3, {"s", "t", "r"}},
    {"cube",        2, 3, {"s", "t", "face"}},
    {"1darray",     1, 2, {"s", "slice"}},
    {"2darray",     2, 3, {"s", "t", "slice"}},
    {"2dmsaa",      0, 3, {"s", "t", "fragid"}},
    {"2darraymsaa", 0, 4, {"s", "t", "slice", "fragid"}},
};
// clang-format on
constexpr const char* kHorizontal[] = {"dsdh", "dtdh", "drdh"};
constexpr const char* kVertical[] = {"dsdv", "dtdv", "drdv"};

const Shape& shape_of(Dim dim) { return kShapes[static_cast<std::size_t>(dim)]; }

}  // namespace

std::optional<Generation> generation_of(std::string_view gpu) {
    const bool is_name = gpu.starts_with("gfx") && gpu.find(' ') == std::string_view::npos;
    for (std::size_t i = 0; i < std::size(kGpus) && is_name; ++i) {
        if (kGpus[i].find(std::string(gpu) + ' ') != std::string_view::npos)
            return static_cast<Generation>(i);
    }
    return std::nullopt;
}

std::string known_gpus() {
    std::string all;
    for (const std::string_view names : kGpus) all += names;
    all.pop_back();
    return all;
}

bool exists(const Form& form, Generation generation) {
    const bool is_multisampled = form.dim >= Dim::D2Msaa;
    // gfx9 has one flag for both.
    const bool may_be_g16 = form.lod == Lod::Gradients;
    if (may_be_g16 ? generation == Generation::Gfx9 && form.g16 != form.a16 : form.g16) return false;
    if (!form.samples()) {
        return !form.has_offset && !form.compares && !form.clamps &&
               (form.lod == Lod::Implicit || (form.lod == Lod::Explicit && !is_multisampled));
    }
    const bool is_flat = form.dim == Dim::D2 || form.dim == Dim::Cube || form.dim == Dim::D2Array;
    if (form.access == Access::Gather && (!is_flat || form.lod == Lod::Gradients)) return false;
    // Of the gathers with an offset, gfx11 has kept gather4_o, gather4_lz_o and gather4_c_lz_o.
    if (form.access == Access::Gather && form.has_offset && generation == Generation::Gfx11)
        return !form.clamps && (form.lod == Lod::Zero || (form.lod == Lod::Implicit && !form.compares));
    return !is_multisampled && !(form.clamps && form.lod >= Lod::Explicit);
}

std::vector<Placement> lay_out(const Form& form) {
    std::vector<Placement> placements;
    unsigned next = 0;
    // Each group begins a register, and its halves go two to a register.
    const auto add = [&](bool is_there, Flag flag, std::span<const char* const> group) {
        const bool is_narrow = flag == Flag::A16 ? form.a16 : flag == Flag::G16 && form.g16;
        for (std::size_t i = 0; is_there && i < group.size(); ++i) {
            const Part part = !is_narrow ? Part::Whole : i % 2 == 0 ? Part::Low : Part::High;
            placements.push_back({group[i], flag, part == Part::High ? next - 1 : next++, part});
        }
    };
    const Shape& shape = shape_of(form.dim);
    std::vector<const char*> last(shape.coordinates.begin(), shape.coordinates.begin() + shape.count);
    if (form.lod == Lod::Explicit) last.push_back(form.samples() ? "lod" : "mip");
    if (form.clamps) last.push_back("clamp");

    add(form.has_offset, Flag::None, std::array{"offset"});
    add(form.lod == Lod::Bias, Flag::A16, std::array{"bias"});
    add(form.compares, Flag::None, std::array{"z-compare"});
    add(form.lod == Lod::Gradients, Flag::G16, std::span(kHorizontal, shape.gradients));
    add(form.lod == Lod::Gradients, Flag::G16, std::span(kVertical, shape.gradients));
    add(true, Flag::A16, last);
    return placements;
}

const char* name_of(Dim dim) { return shape_of(dim).name; }

std::vector<const char*> name_parts(const Form& form) {
    constexpr const char* kAccesses[] = {"sample", "gather4", "load", "store"};
    constexpr const char* kLods[] = {"", "b", "d", "l", "lz"};
    std::vector<const char*> parts{kAccesses[static_cast<std::size_t>(form.access)]};
    if (form.compares) parts.push_back("c");
    if (form.lod != Lod::Implicit)
        parts.push_back(form.samples() ? kLods[static_cast<std::size_t>(form.lod)] : "mip");
    if (form.clamps) parts.push_back("cl");
    if (form.has_offset) parts.push_back("o");
    return parts;
}

std::string mnemonic(const Form& form, Generation generation) {
    std::string name = "image";
    for (const char* part : name_parts(form)) name += std::string("_") + part;
    return form.g16 && generation != Generation::Gfx9 ? name + "_g16" : name;
}

}  // namespace whittle::amdgpu

#include "amdgpu/image_call.hpp"

#include <algorithm>

namespace whittle::amdgpu {
namespace {

/// An i32 that has a 16-bit value in the half that `is_high_half` says, and anything in the other.
Scalar holder(Code& code, const Scalar& half) {
    if (!half.word.empty()) return {"i32", half.word};
    if (half.bits) return word(static_cast<std::uint32_t>(*half.bits));
    return code.bitcast(code.vector({half, {half.type, "undef"}}), "i32");
}

/// An intrinsic takes the two halves of a register apart, and GlobalISel joins them with two instructions. So
/// they are joined here with one, or none if they came in one word. They are then taken apart in the only way
/// that GlobalISel sees through: a shift or an extraction of 16 bits would leave it a v_bfi_b32.
void pack(Code& code, Scalar& low, Scalar& high) {
    if (low.bits && high.bits) return;
    Scalar both{"i32", low.word};
    if (low.word.empty() || low.word != high.word || low.is_high_half || !high.is_high_half) {
        // Bytes 0 to 3 are those of the second operand, and 4 to 7 those of the first.
        const std::uint32_t bytes =
            0x05040100U + (low.is_high_half ? 0x0202U : 0) + (high.is_high_half ? 0x02020000U : 0);
        const Scalar first = holder(code, high);
        both = code.call("i32", "amdgcn.perm", {first, holder(code, low), word(bytes)});
    }
    const Scalar wide = code.cast("zext", code.bitcast(both, "<2 x i16>"), "<2 x i32>");
    low = code.bitcast(code.cast("trunc", code.element(wide, 0), "i16"), low.type);
    high = code.bitcast(code.cast("trunc", code.element(wide, 1), "i16"), high.type);
}

}  // namespace

std::vector<const char*> narrow(Form& form, const Scalars& address, Generation generation, Fit least) {
    const std::vector<Placement> placements = lay_out(form);
    std::vector<const char*> wide;
    form.a16 = true;
    form.g16 = form.lod == Lod::Gradients;
    for (std::size_t i = 0; i < placements.size(); ++i) {
        if (placements[i].flag == Flag::None || address[i].width() == 16 || address[i].fit >= least) continue;
        wide.push_back(placements[i].operand);
        (placements[i].flag == Flag::A16 ? form.a16 : form.g16) = false;
    }
    if (!exists(form, generation)) form.a16 = form.g16 = false;
    return wide;
}

Scalar call_image(Code& code, const ImageCall& call, bool packs) {
    const Form& form = call.form;
    const std::vector<Placement> placements = lay_out(form);
    Scalars address;
    for (std::size_t i = 0; i < placements.size(); ++i) {
        address.push_back(code.resize(call.address[i], placements[i].part == Part::Whole ? 32 : 16, true));
        if (packs && placements[i].part == Part::High) pack(code, address[i - 1], address[i]);
    }

    const bool stores = form.access == Access::Store;
    std::string name = "amdgcn.image";
    for (const char* part : name_parts(form)) name += std::string(".") + part;
    name += std::string(".") + name_of(form.dim) + mangled(stores ? call.data.type : call.result_type);
    if (form.lod == Lod::Bias) name += form.a16 ? ".f16" : ".f32";
    if (form.lod == Lod::Gradients) name += form.g16 ? ".f16" : ".f32";
    name += mangled(address.back().type);

    Scalars args = stores ? Scalars{call.data} : Scalars{};
    args.push_back(word(call.channels));
    args.insert(args.end(), address.begin(), address.end());
    args.push_back(call.image);
    if (form.samples()) args.insert(args.end(), {call.sampler, truth(call.is_unnormalized)});
    args.insert(args.end(), {word(0), word(call.cache_policy)});
    return code.call(stores ? "void" : call.result_type, name, args);
}

}  // namespace whittle::amdgpu

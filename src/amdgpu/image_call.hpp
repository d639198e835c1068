// Chooses A16 and G16 for an image instruction, and calls its intrinsic.
#pragma once

#include "amdgpu/address.hpp"
#include "amdgpu/code.hpp"

namespace whittle::amdgpu {

/// Sets the flags whose operands all fit at least so well. `address` is in the order of `lay_out`. Returns
/// the operands that keep a flag off.
std::vector<const char*> narrow(Form& form, const Scalars& address, Generation generation, Fit least);

struct ImageCall {
    Form form;
    Scalars address;  ///< of either width
    Scalar image;
    Scalar sampler{};
    Scalar data{};  ///< of a store
    std::string result_type = "<4 x float>";
    unsigned channels = 15;  ///< the instruction's dmask
    bool is_unnormalized = false;
    unsigned cache_policy = 0;
};

/// Without `packs`, LLVM is left to put halves together.
Scalar call_image(Code& code, const ImageCall& call, bool packs = true);

}  // namespace whittle::amdgpu

// Where the operands of an AMD image instruction lie in its address registers.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace whittle::amdgpu {

enum class Generation : std::uint8_t { Gfx9, Gfx10, Gfx10_3, Gfx11 };

/// None for a name that is no graphics processor of these generations.
std::optional<Generation> generation_of(std::string_view gpu);
std::string known_gpus();

enum class Access : std::uint8_t { Sample, Gather, Load, Store };
enum class Dim : std::uint8_t { D1, D2, D3, Cube, D1Array, D2Array, D2Msaa, D2ArrayMsaa };
/// How the mip level is chosen. For a load or store, Implicit is level 0.
enum class Lod : std::uint8_t { Implicit, Bias, Gradients, Explicit, Zero };

struct Form {
    Access access = Access::Sample;
    Dim dim = Dim::D2;
    Lod lod = Lod::Implicit;
    bool has_offset = false;
    bool compares = false;
    bool clamps = false;
    bool a16 = false;  ///< the bias, coordinates, level and clamp have 16 bits
    bool g16 = false;  ///< the gradients have

    bool samples() const { return access <= Access::Gather; }
};

/// Whether the hardware has such an instruction.
bool exists(const Form& form, Generation generation);

/// The flag that gives an operand 16 bits.
enum class Flag : std::uint8_t { None, A16, G16 };
enum class Part : std::uint8_t { Whole, Low, High };

struct Placement {
    const char* operand;  ///< as AMD's guides name it: "bias", "dsdh", "s", "slice"
    Flag flag;
    unsigned reg;  ///< from the first address register
    Part part;
};

/// The operands in order. A Low half with no High after it leaves that undefined.
std::vector<Placement> lay_out(const Form& form);

/// "2darray", as LLVM's intrinsics have it.
const char* name_of(Dim dim);
/// {"sample", "c", "b", "cl", "o"}: joined by dots it names the intrinsic, and by underscores the
/// instruction.
std::vector<const char*> name_parts(const Form& form);
/// "image_sample_d_g16"
std::string mnemonic(const Form& form, Generation generation);

}  // namespace whittle::amdgpu

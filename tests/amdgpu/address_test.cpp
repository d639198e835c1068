// Our layout of every image instruction against the registers that LLVM fills. Each operand arrives in a
// register of its own with a value of its own, and the instructions before the image's are interpreted.
#include "amdgpu/image_call.hpp"
#include "assembly.hpp"

#include <map>
#include <span>

namespace whittle::amdgpu {
namespace {

std::vector<Form> all_forms(Generation generation) {
    std::vector<Form> forms;
    for (unsigned n = 0; n < 4 * 8 * 5 * 32; ++n) {
        const auto has = [n](unsigned bit) { return (n >> bit & 1) != 0; };
        const Form form{static_cast<Access>(n / 32 % 4),
                        static_cast<Dim>(n / 128 % 8),
                        static_cast<Lod>(n / 1024),
                        has(0),
                        has(1),
                        has(2),
                        has(3),
                        has(4)};
        if (exists(form, generation)) forms.push_back(form);
    }
    return forms;
}

/// What arrives in vector register `i`. The upper half is junk to a 16-bit operand.
std::uint32_t arriving(std::size_t i) { return static_cast<std::uint32_t>(0xA1B25C00 + i * 0x10001); }

std::string function_of(const Form& form, std::size_t number, std::string& declarations) {
    Code code;
    ImageCall call{form, {}, {kImageType, "%image"}, {kSamplerType, "%sampler"}, {"<4 x float>", "%data"}};
    if (form.access == Access::Gather) call.channels = 1;
    std::string parameters;
    for (const Placement& place : lay_out(form)) {
        const unsigned width = place.part == Part::Whole ? 32 : 16;
        const bool is_float = form.samples() && place.operand != std::string("offset");
        call.address.push_back(
            {is_float ? float_type(width) : int_type(width), "%a" + std::to_string(call.address.size())});
        parameters += call.address.back().typed() + ", ";
    }
    const Scalar texel = call_image(code, call);
    code.line(texel ? "ret " + texel.typed() : "ret <4 x float> undef");
    std::istringstream own(code.declarations());
    for (std::string line; std::getline(own, line);) {
        if (declarations.find(line) == std::string::npos) declarations += line + '\n';
    }
    return "define amdgpu_ps <4 x float> @f" + std::to_string(number) +
           "(<8 x i32> inreg %image, <4 x i32> inreg %sampler, " + parameters + "<4 x float> %data) {\n" +
           code.body() + "}\n";
}

class Registers {
public:
    Registers() {
        for (std::size_t i = 0; i < 24; ++i) values_['v' + std::to_string(i)] = arriving(i);
    }

    std::uint32_t get(const std::string& operand) const {
        return operand.starts_with('v') || operand.starts_with('s')
                   ? values_.at(operand)
                   : static_cast<std::uint32_t>(std::stoll(operand, nullptr, 0));
    }

    void run(const Line& line) {
        if (line[0].starts_with("v_dual_mov")) {
            ASSERT_EQ(line[4], "v_dual_mov_b32");
            const std::uint32_t second = get(line[6]);
            values_[line[1]] = get(line[2]);
            values_[line[5]] = second;
        } else if (line[0].starts_with("v_mov_b32") ||
                   (line[0] == "s_mov_b32" && line[2].starts_with("0x"))) {
            values_[line[1]] = get(line[2]);
        } else if (line[0] == "v_perm_b32") {
            const std::uint64_t bytes = std::uint64_t{get(line[2])} << 32 | get(line[3]);
            std::uint32_t result = 0;
            for (unsigned bit = 0; bit < 32; bit += 8)
                result |= static_cast<std::uint32_t>(bytes >> 8 * (get(line[4]) >> bit & 7) & 0xFF) << bit;
            values_[line[1]] = result;
        } else {
            // So nothing fills an undefined half, and nothing but one v_perm_b32 joins two.
            EXPECT_FALSE(line[0].starts_with("v_") || moves_scalar_register(line)) << line[0];
        }
    }

private:
    std::map<std::string, std::uint32_t> values_;
};

void expect_layout(const Form& form, Generation generation, std::span<const Line> lines) {
    SCOPED_TRACE(mnemonic(form, generation) + ' ' + name_of(form.dim) + (form.a16 ? " a16" : ""));
    Registers registers;
    std::ptrdiff_t joins = 0;
    for (; !lines[0][0].starts_with("image_"); lines = lines.subspan(1)) {
        registers.run(lines[0]);
        joins += joins_halves(lines[0]) ? 1 : 0;
    }
    const Line& image = lines[0];
    EXPECT_EQ(image[0], mnemonic(form, generation));
    EXPECT_EQ(std::ranges::count(image, "a16"), form.a16 ? 1 : 0);
    EXPECT_EQ(image[3], "s[0:7]");
    const std::vector<Placement> placements = lay_out(form);
    const std::vector<std::string> address = registers_in(image[2]);
    EXPECT_EQ(joins, std::ranges::count(placements, Part::High, &Placement::part));
    ASSERT_EQ(address.size(), placements.back().reg + 1);
    for (std::size_t i = 0; i < placements.size(); ++i) {
        const std::uint32_t mask = placements[i].part == Part::Whole ? 0xFFFFFFFF : 0xFFFF;
        const std::uint32_t held =
            registers.get(address[placements[i].reg]) >> (placements[i].part == Part::High ? 16 : 0);
        EXPECT_EQ(held & mask, arriving(i) & mask) << placements[i].operand;
    }
}

using Address = WithLlvm;

TEST_F(Address, EveryFormLiesWhereLlvmPutsIt) {
    for (const char* gpu : kGpus) {
        const Generation generation = generation_of(gpu).value_or(Generation::Gfx9);
        const std::vector<Form> forms = all_forms(generation);
        // Samples: 6 dimensions, 4 mixes of offset and compare, and 6 ways without gradients and 2 with.
        // Gathers have 3 dimensions and no gradients. Loads and stores have 8, of which 6 have mips.
        const std::size_t with_gradients = generation == Generation::Gfx9 ? 2 * 2 : 2 * 4;
        const std::size_t gathers = generation == Generation::Gfx11 ? 2 * 6 + 3 : 4 * 6;
        EXPECT_EQ(forms.size(), 6 * 4 * (6 * 2 + with_gradients) + 3 * gathers * 2 + 2 * (8 + 6) * 2);
        std::string ir = "target triple = \"amdgcn-unknown-unknown\"\n";
        std::string declarations;
        for (std::size_t i = 0; i < forms.size(); ++i) ir += function_of(forms[i], i, declarations);
        for (const Selector selector : kSelectors) {
            SCOPED_TRACE(gpu + std::string(selector == Selector::Dag ? " dag" : " global"));
            const std::string assembly = llvm.compile(ir + declarations, gpu, selector).assembly;
            EXPECT_TRUE(llvm.assemble(assembly, gpu).starts_with("\177ELF"));
            const std::vector<Line> lines = lines_of(assembly);
            auto at = lines.begin();
            for (std::size_t i = 0; i < forms.size() && !HasFailure(); ++i) {
                at = std::find(at, lines.end(), Line{'f' + std::to_string(i) + ':'});
                ASSERT_NE(at, lines.end());
                expect_layout(forms[i], generation, {at + 1, lines.end()});
            }
        }
    }
}

std::string shown(const Form& form) {
    std::string text;
    for (const Placement& place : lay_out(form))
        text += (place.part == Part::High ? "+" : text.empty() ? "" : " ") + std::string(place.operand);
    return text;
}

/// LLVM takes the operands in the order that it is given them, so the order is held to AMD's guides.
TEST(Layout, HasTheOrderOfTheGuides) {
    EXPECT_EQ(shown({Access::Sample, Dim::D2, Lod::Bias, true, true, true}),
              "offset bias z-compare s t clamp");
    EXPECT_EQ(shown({Access::Gather, Dim::D2, Lod::Bias, true, true, true, true}),
              "offset bias z-compare s+t clamp");
    EXPECT_EQ(shown({Access::Sample, Dim::D1, Lod::Bias, false, false, false, true}), "bias s");
    EXPECT_EQ(shown({Access::Sample, Dim::D3, Lod::Gradients, false, false, true, true, true}),
              "dsdh+dtdh drdh dsdv+dtdv drdv s+t r+clamp");
    EXPECT_EQ(shown({Access::Sample, Dim::D1Array, Lod::Gradients, false, false, false, false, true}),
              "dsdh dsdv s slice");
    EXPECT_EQ(shown({Access::Load, Dim::D2Array, Lod::Explicit, false, false, false, true}), "s+t slice+mip");
    EXPECT_EQ(shown({Access::Store, Dim::D2ArrayMsaa}), "s t slice fragid");
}

}  // namespace
}  // namespace whittle::amdgpu

// Later releases stay compatible in source, not in binary form: structs gain fields at their end.
#pragma once

#include <whittle/diagnostic.hpp>

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace whittle {

enum class Level : std::uint8_t {
    None,   ///< `-O0`: code stays as it is
    Speed,  ///< `-O`: the least time
    Size,   ///< `-Os`: fewest instructions
};

/// The drivers and GPUs whose time `-O` saves. The results are the same with each.
enum class TuneFor : std::uint8_t {
    Any,      ///< changes only what slows none of those below; else the code stays as its author wrote it
    Nvidia,   ///< NVIDIA's own driver
    Amd,      ///< AMD's GPUs, with Mesa's RADV
    Literal,  ///< a driver that optimizes little, so that every operation counts
};

/// A specialization constant to bake in. The value is read by the constant's type: `true`, `-3`, `0xFF`,
/// `1.5`. Hexadecimal spells the bits, of a float too.
struct Specialization {
    std::uint32_t id = 0;
    std::string value;
};

/// Bytes of a uniform block, or of the push constants, that become constants in the code. The block keeps its
/// layout, and the shader no longer reads them from it. They must not cover only a part of a scalar.
struct FixedUniform {
    bool is_push_constant = false;  ///< then `set` and `binding` mean nothing
    std::uint32_t set = 0;
    std::uint32_t binding = 0;
    std::uint32_t offset = 0;
    std::vector<std::byte> bytes{};
};

/// When to stop improving a module. It is looked at between passes, and the result is still valid and right.
/// Without either member, the output depends on the input and the options alone.
struct Budget {
    std::optional<std::chrono::steady_clock::time_point> deadline{};
    /// Called often, on the thread that optimizes.
    std::function<bool()> is_cancelled{};
};

struct OptimizeOptions {
    Level level = Level::Speed;
    /// Drops all names, source text and line numbers.
    bool strip = false;
    /// Allows float rewrites that change bits. `precise`, `NoContraction` and `Invariant` still hold.
    bool fast_math = false;
    std::vector<Specialization> specializations{};
    /// Adds a note for each identity that is used, with its line if the module has lines.
    bool explain = false;
    /// Moves what is the same for a whole job into one more uniform block, which the host must fill.
    bool hoist = false;
    /// Where that block is bound. Without a binding, it follows the last one of the first set with a uniform
    /// block.
    std::uint32_t hoist_set = 0;
    std::optional<std::uint32_t> hoist_binding{};
    /// Makes uniform blocks of small `readonly` storage blocks. Nothing may write their memory during a job.
    bool uniform_buffers = false;
    /// Makes a gather of four texel fetches. Their sampler must have normalized coordinates and no
    /// comparison.
    bool gather = false;
    /// Promises that no access leaves its buffer or image, so that what robust access gives there need not be
    /// kept.
    bool assume_in_bounds = false;
    /// The names of passes to leave out, which is a way round a driver's bug. An unknown name is an error.
    std::vector<std::string> skip_passes{};
    TuneFor tune_for = TuneFor::Any;
    /// The names of passes to apply wherever they can be, also where the cost model expects no gain. Skipping
    /// a pass overrides this.
    std::vector<std::string> force_passes{};
    std::vector<FixedUniform> fixed_uniforms{};
    Budget budget{};
};

struct PassInfo {
    const char* name;
    const char* purpose;
};

/// What `whittle passes` prints.
std::span<const PassInfo> list_passes();

enum class Outcome : std::uint8_t {
    Optimized,  ///< `words` is the new module
    Copied,     ///< the module uses something unsupported: `words` has its code unchanged, and a warning says
                ///< why
    Failed,     ///< the module or an option is wrong: `words` is empty, and an error says why
};

struct OptimizeResult {
    Outcome outcome = Outcome::Failed;
    std::vector<std::uint32_t> words;
    std::vector<Diagnostic> diagnostics;
    bool is_cut_short = false;  ///< the budget ran out, so more time may give a better module
};

/// Optimizes a SPIR-V module. It does not validate, but is safe on any words. Thread-safe; bad input never
/// throws.
OptimizeResult optimize(std::span<const std::uint32_t> words, const OptimizeOptions& options = {});

}  // namespace whittle

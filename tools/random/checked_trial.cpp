#include "random/checked_trial.hpp"

#include <whittle/specialize.hpp>

#include "check/check.hpp"
#include "check/random.hpp"
#include "check/trial.hpp"
#include "glsl/compile.hpp"
#include "mutate/mutation.hpp"
#include "random/relaxed.hpp"
#include "spirv/edit.hpp"
#include "spirv/validate.hpp"

#include <fmt/core.h>

#include <bit>
#include <cstring>

namespace whittle::random {
namespace {

using check::Random;
using spirv::Words;
using spirv::WordSpan;

constexpr std::uint32_t kMixedRuns = 4;
constexpr std::uint32_t kModuleRuns = 6;
constexpr double kSecondsPerRun = 20;

spirv::Target target(std::uint64_t seed) {
    return {spirv::Api::Vulkan, 1 + static_cast<std::uint32_t>(seed % 3)};
}

struct Setting {
    std::uint64_t bits;
    std::uint32_t id;
    std::uint32_t size;
    bool is_float;
};

/// Values for the specialization constants. Those of an id depend on the seed alone.
std::vector<Setting> settings(WordSpan words, std::uint64_t seed) {
    std::vector<Setting> all;
    for (const auto& [id, constant] : spirv::list_spec_constants(spirv::Binary(words))) {
        if (id >= kFreeConstants) continue;
        Random random(seed * kFreeConstants + id);
        const spirv::Op kind = constant.type.op;
        const std::uint32_t width = kind == spirv::Op::TypeBool ? 32 : constant.type.word(2);
        const std::uint64_t choices[] = {random.below(4), random.bits64(), random.edge(width)};
        const std::uint64_t bits =
            kind == spirv::Op::TypeBool ? random.below(2)
            : kind == spirv::Op::TypeFloat
                ? std::bit_cast<std::uint32_t>(static_cast<float>(random.below(40)) / 8)
                : random.pick(choices) & ~std::uint64_t{0} >> (64 - width);
        all.push_back({bits, id, width / 8, kind == spirv::Op::TypeFloat});
    }
    return all;
}

std::vector<Specialization> spelled(const std::vector<Setting>& settings) {
    std::vector<Specialization> values;
    values.reserve(settings.size());
    for (const Setting& each : settings) {
        const auto real = std::bit_cast<float>(static_cast<std::uint32_t>(each.bits));
        values.push_back({each.id, each.is_float ? fmt::format("{}", real) : spirv::spell_bits(each.bits)});
    }
    return values;
}

Words prepared_variant(WordSpan original, std::uint64_t seed, Effort effort) {
    const std::vector<Setting> values = settings(original, seed);
    Random random(seed);
    std::vector<MapEntry> map;
    for (std::size_t i = 0; i < values.size(); ++i) {
        if (random.percent(80))
            map.push_back({values[i].id, static_cast<std::uint32_t>(i * sizeof(Setting)), values[i].size});
    }
    OptimizeResult result =
        PreparedModule(original).specialize({effort, map, std::as_bytes(std::span(values))});
    if (result.outcome != Outcome::Optimized)
        throw Error("not specialized: " + result.diagnostics.back().message);
    return std::move(result.words);
}

/// Whether the executor gives the first shader another value than the device did, where the two shaders
/// differ.
bool is_drivers_fault(const check::Shader& first, const check::Report& report,
                      const check::Difference& found) {
    const exec::Program program(first.words, "main");
    check::Case input = report.telling;
    const check::Ran ran = check::run_in_place(*report.plan, program, input, {});
    if (const std::optional<std::uint32_t> index = found.resource_index) {
        const auto offset = static_cast<std::size_t>(found.offset + report.plan->contents[*index].begin);
        return std::memcmp(&input.data.resources[*index][offset], &found.a_bits, found.size) != 0;
    }
    for (std::size_t i = 0; found.invocation && i < program.ports().size(); ++i) {
        const exec::Port& port = program.ports()[i];
        if (port.storage == spirv::StorageClass::Output && port.key == found.resource)
            return ran.invocations.values[i][*found.invocation] != found.a_bits;
    }
    return false;
}

class Trial {
public:
    Trial(const std::optional<vulkan::Device>& device, std::uint64_t seed, bool is_mixed,
          const Observer& observer)
        : seed_(seed), is_mixed_(is_mixed), observer_(observer) {
        if (device) backend_.emplace(*device, kSecondsPerRun);
        options_.runs = is_mixed ? kMixedRuns : kModuleRuns;
        options_.seed = seed;
        // Its floats are exact but for the sign of zero, so no difference is to be put down to rounding.
        if (device && is_mixed) options_.tolerance = 1e-9;
        if (!device) options_.subgroup_size = 4U << seed % 5;
        options_.shrinks = options_.rebinds = options_.needs_evidence = options_.presses_on = false;
        options_.screens_inputs = !is_mixed;
        options_.steers = !is_mixed && Random(seed).percent(20);  // it takes five times as long
        options_.job.words = is_mixed ? kMixedWords : 4096;
        options_.job.groups = {is_mixed ? kMixedGroups : 1, 1, 1};
        options_.job.image_size = {kMixedImageSize, kMixedImageSize, 2};
    }

    TrialResult run(const std::function<Words()>& make_original, const std::vector<Variant>& variants) {
        Words original;
        attempt("original", [&] {
            original = make_original();
            if (observer_) observer_("original", original);
        });
        for (const Variant& variant : variants) {
            if (original.empty() || !result_.failures.empty() || !result_.no_verdict.empty()) break;
            attempt(variant.name, [&] { compare(original, variant); });
        }
        // Validation is dear, so the original is only suspected now.
        if (!original.empty() && !result_.failures.empty()) {
            if (const spirv::Validation validation = validate(original); !validation.valid())
                result_.failures = {{"original", "invalid: " + validation.message}};
        }
        return std::move(result_);
    }

private:
    void attempt(const std::string& name, const std::function<void()>& work) {
        try {
            if (observer_) observer_(name, {});
            work();
        } catch (const vulkan::Timeout&) {
            throw;
        } catch (const Unsupported& error) {
            if (is_mixed_ && !backend_) return result_.failures.push_back({name, error.diagnostic().message});
            result_.no_verdict = error.diagnostic().message;
        } catch (const Error& error) {
            result_.failures.push_back({name, error.diagnostic().message});
        }
    }

    spirv::Validation validate(WordSpan words) const {
        return spirv::validate(words, is_mixed_ ? target(seed_) : spirv::Target{});
    }

    /// A mixed shader gets other constants than those that the optimizer saw.
    check::Shader to_run(const std::string& name, WordSpan words) const {
        if (!is_mixed_) return {name, {words.begin(), words.end()}};
        std::vector<Diagnostic> unused;
        Words set = spirv::set_defaults(spirv::Binary(words), spelled(settings(words, seed_)), unused);
        return {name, backend_             ? without_unrolling(set)
                      : name == "original" ? std::move(set)
                                           : with_least_precision(set)};
    }

    void compare(const Words& original, const Variant& variant) {
        const Words built = variant.make(original, original, seed_);
        if (observer_) observer_(variant.name, built);
        const spirv::Validation validation = validate(built);
        if (validation.verdict == spirv::Verdict::Unknown) throw Unsupported(validation.message);
        if (!validation.valid()) throw Error("invalid: " + validation.message);

        const check::Shader a = to_run("original", original);
        const check::Shader b = to_run(variant.name, built);
        const check::Report report =
            backend_ ? check::check(a, b, *backend_, options_) : check::check_on_cpu(a, b, options_);
        if (is_mixed_ && !report.faults.empty())
            return result_.failures.push_back({"original", report.faults[0].message});
        if (const auto& found = report.difference) {
            const std::string cause = fmt::format("differs: in run {}, {} {} is {}, not {}", report.runs,
                                                  found->resource, found->member, found->b, found->a);
            if (!backend_ || !is_mixed_ || !is_drivers_fault(a, report, *found)) throw Error(cause);
            result_.driver_fault = cause;
        }
        if (report.verdict == check::Verdict::None) throw Unsupported(report.reason);
    }

    std::uint64_t seed_;
    bool is_mixed_;
    const Observer& observer_;
    std::optional<check::VulkanBackend> backend_;
    check::CheckOptions options_;
    TrialResult result_;
};

}  // namespace

Words compile_mixed(const std::string& source, std::uint64_t seed) {
    glsl::Options options;
    options.stage = glsl::stage_from_path("random" + extension_of(source));
    options.debug_info = seed % 7 == 6;
    // glslang cannot describe a variable whose type is a `spirv_type`.
    options.debug_variables = seed % 14 == 6 && source.find("spirv_type") == std::string::npos;
    glsl::Result result = glsl::compile(source, "random", options, target(seed));
    if (!result.ok()) throw Error("does not compile: " + to_string(result.diagnostics.back()));
    return std::move(result.words);
}

Words mutant_of(WordSpan module, std::uint64_t seed) {
    Random random(seed);
    Words words(module.begin(), module.end());
    for (std::uint32_t left = random.between(1, 4); left > 0; --left) {
        const std::vector<mutate::Mutation> mutations = mutate::list_mutations(words);
        if (mutations.empty()) break;
        words = mutate::make_mutant(words, mutations[random.below(mutations.size())]);
    }
    return words;
}

std::vector<Variant> chosen_builds(std::uint64_t seed, std::uint32_t count, bool is_mixed,
                                   bool stays_in_bounds) {
    const auto with = [](const OptimizeOptions& options) {
        return [=](WordSpan original, WordSpan, std::uint64_t) { return optimized(original, options); };
    };
    Random random(~seed);
    const char* skipped = random.pick(list_passes()).name;
    const OptimizeOptions literal{.tune_for = TuneFor::Literal};
    OptimizeOptions forced = with_all_forced();
    forced.assume_in_bounds = stays_in_bounds && random.percent(50);
    // The default often goes back to the author's form, which would hide a pass's fault.
    std::vector<Variant> all{
        {"O", with({})},
        {"O", with({})},
        {"literal", with(literal)},
        {"literal", with(literal)},
        {forced.assume_in_bounds ? "forced-in-bounds" : "forced", with(forced)},
        {"Os", with({.level = Level::Size})},
        {"hoist", with({.hoist = true, .uniform_buffers = true})},
        {std::string("without-") + skipped, with({.skip_passes = {skipped}, .tune_for = TuneFor::Literal})},
        {"again", [=](WordSpan original, WordSpan, std::uint64_t) {
             return optimized(optimized(original, {.level = Level::Size}), literal);
         }}};
    if (is_mixed) {
        all.push_back({"baked", [](WordSpan original, WordSpan, std::uint64_t own) {
                           return optimized(original, {.specializations = spelled(settings(original, own))});
                       }});
        all.push_back({"prepared", [](WordSpan original, WordSpan, std::uint64_t own) {
                           return prepared_variant(original, own,
                                                   own % 4 == 0 ? Effort::Full : Effort::FoldAndPrune);
                       }});
    }
    std::vector<Variant> chosen;
    while (chosen.size() < count && !all.empty()) {
        const Variant& next = chosen.emplace_back(random.pick(all));
        std::erase_if(all, [&](const Variant& each) { return each.name == next.name; });
    }
    return chosen;
}

TrialResult run_mixed_trial(const std::optional<vulkan::Device>& device, const std::string& source,
                            std::uint64_t seed, const std::vector<Variant>& variants,
                            const Observer& observer) {
    return Trial(device, seed, true, observer).run([&] { return compile_mixed(source, seed); }, variants);
}

TrialResult run_module_trial(const std::optional<vulkan::Device>& device, WordSpan module, std::uint64_t seed,
                             const std::vector<Variant>& variants, const Observer& observer) {
    return Trial(device, seed, false, observer)
        .run([&] { return Words(module.begin(), module.end()); }, variants);
}

}  // namespace whittle::random

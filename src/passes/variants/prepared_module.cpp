// <whittle/specialize.hpp>. A prepared module is IR in its plain form, and the words that are written for
// that. The pruner makes most variants from those words. The others are made from a copy of the IR, and a
// module that the IR does not take only has its words edited.
#include <whittle/specialize.hpp>

#include "passes/optimize.hpp"
#include "passes/variants/pruner.hpp"
#include "spirv/edit.hpp"

#include <cstring>
#include <utility>

namespace whittle {

using namespace passes;

namespace {

using Values = SmallVector<ConstantValue, 32>;

struct Declared {
    std::uint32_t id = 0;
    std::size_t size = 0;
    bool is_boolean = false;
    bool is_length = false;  ///< of an array
};

/// By id.
std::vector<Declared> declared_constants(const spirv::Binary& binary) {
    std::vector<Declared> declared;
    for (const auto& [id, constant] : spirv::list_spec_constants(binary)) {
        const bool is_boolean = constant.type.op == spirv::Op::TypeBool;
        declared.push_back({id, is_boolean ? 4 : constant.type.word(2) / 8, is_boolean, constant.is_length});
    }
    return declared;
}

Values values_of(std::span<const Declared> declared, const VariantOptions& variant) {
    Values values;
    SmallVector<bool, 64> is_given;
    is_given.resize(declared.size());
    for (const MapEntry& entry : variant.map) {
        const auto refuse = [&](const std::string& cause) {
            return OptionError("the entry for specialization constant " + std::to_string(entry.constant_id) +
                               ' ' + cause);
        };
        if (entry.offset > variant.data.size() || entry.size > variant.data.size() - entry.offset)
            throw refuse("lies outside the " + std::to_string(variant.data.size()) + " bytes of data");
        const auto found = std::ranges::lower_bound(declared, entry.constant_id, {}, &Declared::id);
        if (found == declared.end() || found->id != entry.constant_id) continue;
        if (entry.size != found->size || entry.size > sizeof(std::uint64_t))
            throw refuse("has " + std::to_string(entry.size) + " bytes, and its type has " +
                         std::to_string(found->size));
        const auto place = static_cast<std::size_t>(found - declared.begin());
        if (is_given[place]) throw refuse("is given twice");
        is_given[place] = true;
        std::uint64_t bits = 0;
        std::memcpy(&bits, variant.data.data() + entry.offset, entry.size);
        if (found->is_length && (bits == 0 || bits > INT32_MAX))
            throw refuse("is the length of an array, which cannot be " + std::to_string(bits));
        values.push_back({entry.constant_id, found->is_boolean ? std::uint64_t{bits != 0} : bits});
    }
    return values;
}

}  // namespace

struct PreparedModule::State {
    struct Code {
        ir::Module module;
        SpecConstants constants;
        FormsOfInput forms;
        Pruner pruner;
    };

    OptimizeOptions options;
    OptimizeResult input;  ///< with the edits that the options ask for
    std::vector<Declared> declared;
    std::optional<Code> code;

    void prepare(spirv::WordSpan words) {
        if (options.hoist || options.uniform_buffers)
            throw OptionError("a prepared module takes neither hoist nor uniform_buffers");
        input.words = edit_words(words, options, input.diagnostics);
        if (input.words.empty()) input.words.assign(words.begin(), words.end());
        input.outcome = Outcome::Optimized;
        const spirv::Binary binary(input.words);
        declared = declared_constants(binary);
        Runner runner(options);
        if (options.level == Level::None || is_best_as_written(runner, binary, options)) return;
        try {
            ir::Module module = read_for(runner, binary, options);
            prepare_variants(runner, module);
            SpecConstants constants(module);
            const FormsOfInput forms = FormsOfInput::settled(binary);
            ir::Module written = module;
            Pruner pruner(finish_folded(runner, written, forms), written);
            input.is_cut_short = runner.was_cut_short();
            code.emplace(Code{std::move(module), std::move(constants), forms, std::move(pruner)});
        } catch (const Unsupported& reason) {
            note_copied(input, reason);
        }
    }

    spirv::Words finish_folded(Runner& runner, ir::Module& module, const FormsOfInput& forms) const {
        Context context{runner, module};
        for (ir::Function& function : module.functions) context.run(Pass::drop_assumptions, function);
        spirv::Words words = finish(runner, module, forms);
        if (!spirv::has_assumptions(spirv::Binary::checked_before(input.words))) return words;
        return spirv::remove_assumptions(spirv::Binary(words));
    }

    void specialize_code(const VariantOptions& variant, std::span<const ConstantValue> values,
                         OptimizeResult& result) const {
        result.outcome = Outcome::Optimized;
        if (variant.effort == Effort::FoldAndPrune && variant.fixed_uniforms.empty()) {
            if (std::optional<spirv::Words> words = code->pruner.prune(values))
                return void(result.words = std::move(*words));
        }
        Runner runner(options);
        runner.set_budget(variant.budget);
        ir::Module module = code->module;
        Context context{runner, module, options.level};
        const std::vector<ir::Index> changed = code->constants.bake(module, values);
        if (!variant.fixed_uniforms.empty())
            fix_uniforms(context, variant.fixed_uniforms, result.diagnostics);
        fold_and_prune(context, changed);
        if (variant.effort == Effort::Full) {
            // The lengths of arrays may be known now.
            for (ir::Function& function : module.functions) {
                for (ir::Inst& inst : function.code) inst.is_simplest = false;
            }
            optimize_module(runner, module, spirv::Binary::checked_before(input.words), options);
            explain(module, result.diagnostics);
        }
        result.words = finish_folded(runner, module, code->forms);
        result.is_cut_short = runner.was_cut_short();
    }

    OptimizeResult specialize_words(const VariantOptions& variant,
                                    std::span<const ConstantValue> values) const {
        OptimizeOptions own = options;
        for (const auto& [id, bits] : values) own.specializations.push_back({id, spirv::spell_bits(bits)});
        own.fixed_uniforms.assign(variant.fixed_uniforms.begin(), variant.fixed_uniforms.end());
        own.level = Level::None;
        return optimize(input.words, own);
    }
};

PreparedModule::PreparedModule(std::span<const std::uint32_t> words, const OptimizeOptions& options) {
    auto state = std::make_shared<State>();
    state->options = options;
    state->input = guarded_result([&](OptimizeResult& result) {
        state->prepare(words);
        result = std::move(state->input);
    });
    state->options.specializations.clear();
    state->options.fixed_uniforms.clear();
    state->options.budget = {};
    state->options.strip = false;
    state_ = std::move(state);
}

Outcome PreparedModule::outcome() const { return state_->input.outcome; }

bool PreparedModule::is_cut_short() const { return state_->input.is_cut_short; }

const std::vector<Diagnostic>& PreparedModule::diagnostics() const { return state_->input.diagnostics; }

OptimizeResult PreparedModule::specialize(const VariantOptions& variant) const {
    if (outcome() == Outcome::Failed) return state_->input;
    return guarded_result([&](OptimizeResult& result) {
        const Values values = values_of(state_->declared, variant);
        std::vector<Diagnostic> reasons;
        if (outcome() == Outcome::Copied) reasons.push_back(diagnostics().back());
        try {
            if (state_->code) return state_->specialize_code(variant, values, result);
        } catch (const Unsupported& reason) {
            note_copied(result, reason);
            reasons.push_back(result.diagnostics.back());
        }
        result = state_->specialize_words(variant, values);
        if (reasons.empty() || result.outcome == Outcome::Failed) return;
        result.outcome = Outcome::Copied;
        result.diagnostics.push_back(reasons[0]);
    });
}

}  // namespace whittle

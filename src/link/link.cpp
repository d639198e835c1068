// The order of linking: each stage is optimized, values go forward through the pipeline, and then what is
// needed goes backward.
#include "ir/read.hpp"
#include "link/stage.hpp"
#include "spirv/edit.hpp"
#include "support/default_floats.hpp"

#include <deque>
#include <new>

namespace whittle::link {

using namespace ir;
using passes::Pass;

namespace {

enum Rank : std::uint8_t { kVertex, kControl, kEvaluation, kGeometry, kTask, kMesh, kFragment, kRanks };
constexpr const char* kRankNames[] = {
    "vertex", "tessellation control", "tessellation evaluation", "geometry", "task", "mesh", "fragment"};

Rank rank_of(ExecutionModel model) {
    if (model <= ExecutionModel::Geometry) return static_cast<Rank>(model);
    if (model == ExecutionModel::TaskEXT || model == ExecutionModel::TaskNV) return kTask;
    if (model == ExecutionModel::MeshEXT || model == ExecutionModel::MeshNV) return kMesh;
    return model == ExecutionModel::Fragment ? kFragment : kRanks;
}

[[noreturn]] void fail(const Stage& stage, const std::string& cause) {
    throw Error({Severity::Error, cause, stage.name});
}

/// Sets `is_invariant` and `runs_per_sample`.
void note_decorations(Stage& stage) {
    const Module& module = stage.module;
    const bool is_fragment = stage.model == ExecutionModel::Fragment;
    for (const Annotation& each : module.annotations) {
        if (each.op != Op::Decorate && each.op != Op::MemberDecorate) continue;
        const spirv::Decoration kind{module.words[each.words.first + (each.op == Op::Decorate ? 0 : 1)]};
        const spirv::BuiltIn built_in{module.words[each.words.last - 1]};
        // A member may be one of an output block, which a fragment shader cannot have.
        if (kind == spirv::Decoration::Invariant)
            stage.is_invariant |=
                module.op(each.target) == Op::Variable
                    ? module.type(module.global(each.target).inst.type).storage == StorageClass::Output
                    : !is_fragment;
        stage.runs_per_sample |=
            is_fragment &&
            (kind == spirv::Decoration::Sample ||
             (kind == spirv::Decoration::BuiltIn &&
              (built_in == spirv::BuiltIn::SampleId || built_in == spirv::BuiltIn::SamplePosition)));
    }
}

/// Removes what a rewrite has left unused.
void tidy(Stage& stage) {
    if (!std::exchange(stage.is_rewritten, false)) return;
    passes::Context context{stage.runner, stage.module, stage.level};
    for (Function& function : stage.module.functions) {
        if (function.code.empty() || function.is_import) continue;
        if (context.run(Pass::remove_dead_lanes, function)) context.run(Pass::simplify, function);
        context.run(Pass::narrow_accesses, function);
    }
}

/// For a stage that has learned a value, which any pass may profit from.
void optimize_again(Stage& stage) {
    passes::run_pipeline(stage.runner, stage.module, stage.level);
    stage.is_rewritten = false;
}

class Linker {
public:
    Linker(const LinkOptions& options, const Locator& locate, LinkResult& result)
        : options_(options), result_(result), reporter_{locate, result.diagnostics} {}

    void run(std::span<const LinkStage> given) {
        if (given.empty()) throw Error("there are no stages to link");
        if (options_.optimize.hoist || options_.optimize.uniform_buffers)
            throw Error(
                "--hoist and --uniform-buffers change a stage's bindings, so they cannot go with linking");
        for (const LinkStage& each : given) add(each);
        put_in_order();
        result_.outcome = Outcome::Optimized;
        try {
            for (Stage& stage : stages_) in_stage(stage, [&] { read(stage); });
        } catch (const Unsupported& reason) {
            return optimize_apart(reason.diagnostic());
        }
        match_all();
        if (std::ranges::count(result_.diagnostics, Severity::Error, &Diagnostic::severity) != 0) {
            result_.outcome = Outcome::Failed;
            return;
        }
        // At any level, since the pipeline would be invalid without it.
        if (lacks_attributes()) drop_attributes(*order_.front(), options_, reporter_);
        if (options_.optimize.level != Level::None) optimize_together();
        for (const Seam& seam : seams_) result_.locations_after += seam.locations;
        for (Stage& stage : stages_) in_stage(stage, [&] { result_.modules.push_back(write(stage)); });
    }

private:
    static void in_stage(const Stage& stage, const std::function<void()>& work) {
        try {
            work();
        } catch (const Unsupported& error) {
            throw Unsupported({Severity::Error, error.what(), stage.name});
        } catch (const Error& error) {
            fail(stage, error.what());
        }
    }

    bool lacks_attributes() const {
        return order_.front()->model == ExecutionModel::Vertex && !options_.absent_attributes.empty();
    }

    void add(const LinkStage& given) {
        Stage& stage = stages_.emplace_back(options_.optimize);
        stage.number = stages_.size() - 1;
        stage.name = given.name.empty() ? "stage " + std::to_string(stage.number) : given.name;
        std::vector<Diagnostic> warnings;
        in_stage(stage, [&] {
            const spirv::Binary binary(given.words);
            std::size_t entries = 0;
            bool names_variables = false;
            for (const spirv::Instruction inst : binary) {
                if (inst.op == Op::Function) break;
                names_variables |= inst.op == Op::ExtInstImport &&
                                   inst.string(2).starts_with("NonSemantic.Shader.DebugInfo");
                if (inst.op == Op::EntryPoint && ++entries == 1) stage.model = ExecutionModel{inst.word(1)};
            }
            if (entries != 1)
                throw Error("a stage must have one entry point, and this module has " +
                            std::to_string(entries));
            const auto& constants = options_.optimize.specializations;
            stage.words = constants.empty() ? spirv::Words(given.words.begin(), given.words.end())
                                            : spirv::specialize(binary, constants, warnings);
            // A block need be in only one of the stages.
            std::vector<Diagnostic> absent_blocks;
            if (!options_.optimize.fixed_uniforms.empty())
                stage.words =
                    passes::fix_uniforms(spirv::Binary(stage.words), options_.optimize, absent_blocks);
            // Other modules are stripped last, so that messages have names.
            if (names_variables && options_.optimize.strip)
                stage.words = spirv::strip_debug_info(spirv::Binary(stage.words));
        });
        // A constant need be in only one of the stages.
        if (stage.number == 0) unknown_constants_ = warnings;
        std::erase_if(unknown_constants_, [&](const Diagnostic& each) {
            return std::ranges::count(warnings, each.message, &Diagnostic::message) == 0;
        });
    }

    void put_in_order() {
        result_.diagnostics = std::move(unknown_constants_);
        std::array<Stage*, kRanks> ranked{};
        for (Stage& stage : stages_) {
            const Rank rank = rank_of(stage.model);
            if (rank == kRanks) fail(stage, "it is no stage of a graphics pipeline");
            if (ranked[rank] != nullptr)
                fail(stage,
                     std::string("it is a ") + kRankNames[rank] + " shader, and so is " + ranked[rank]->name);
            ranked[rank] = &stage;
        }
        std::ranges::copy_if(ranked, std::back_inserter(order_),
                             [](const Stage* each) { return each != nullptr; });
        for (std::size_t i = 1; i < order_.size(); ++i) {
            const Rank first = rank_of(order_[i - 1]->model);
            const Rank second = rank_of(order_[i]->model);
            const bool follows =
                first == kControl || second == kEvaluation || first == kTask || second == kMesh
                    ? second == first + 1
                    : second != kTask;
            if (!follows)
                fail(*order_[i], std::string("a ") + kRankNames[second] +
                                     " shader cannot come right after a " + kRankNames[first] + " shader, " +
                                     order_[i - 1]->name);
        }
    }

    void read(Stage& stage) const {
        const spirv::Binary binary(stage.words);
        OptimizeOptions own = options_.optimize;
        own.explain = false;
        if (stage.level == Level::None) {
            stage.module = ir::read(binary);
            passes::Context context{stage.runner, stage.module};
            passes::settle_module(context);
        } else {
            stage.module = passes::read_and_optimize(stage.runner, binary, own);
        }
        for (const Annotation& each : stage.module.annotations) {
            if (each.op == Op::Capability && spirv::Capability{stage.module.words[each.words.first]} ==
                                                 spirv::Capability::GeometryShaderPassthroughNV)
                throw Unsupported("it passes its inputs through");
        }
        stage.known_decorations.emplace(stage.module);
        if (&stage != order_.front() || lacks_attributes())
            stage.inputs = find_interface(stage.module, stage.decorations(), StorageClass::Input);
        if (&stage != order_.back() || options_.color_masks)
            stage.outputs = find_interface(stage.module, stage.decorations(), StorageClass::Output);
        note_decorations(stage);
    }

    void optimize_apart(const Diagnostic& reason) {
        if (lacks_attributes())
            throw Error({Severity::Error,
                         "no attribute can be absent, since the stages cannot be linked: " + reason.message,
                         reason.file});
        result_.outcome = Outcome::Copied;
        result_.diagnostics.push_back(
            {Severity::Warning, "the stages are not checked or linked: " + reason.message, reason.file});
        OptimizeOptions own = options_.optimize;
        own.specializations.clear();
        own.fixed_uniforms.clear();
        for (const Stage& stage : stages_) {
            OptimizeResult apart = optimize(stage.words, own);
            if (apart.outcome == Outcome::Failed) fail(stage, apart.diagnostics.back().message);
            result_.modules.push_back(std::move(apart.words));
        }
    }

    void match_all() {
        for (std::size_t i = 1; i < order_.size(); ++i) {
            Stage& producer = *order_[i - 1];
            Stage& consumer = *order_[i];
            if (!producer.outputs.is_known || !consumer.inputs.is_known) {
                result_.diagnostics.push_back(
                    {Severity::Warning,
                     "its inputs are not checked or linked, since the locations of an array are not known; "
                     "if a specialization constant sizes it, give --spec",
                     consumer.name});
                continue;
            }
            Seam& seam = seams_.emplace_back(Seam{producer, consumer, options_});
            seam.fates.resize(producer.outputs.lane_count());
            seam.locations = producer.outputs.count_locations();
            result_.locations_before += seam.locations;
            match(seam, reporter_);
        }
    }

    void optimize_together() {
        Stage& last = *order_.back();
        if (order_.front()->is_rewritten) optimize_again(*order_.front());
        if (last.model == ExecutionModel::Fragment) mask_colors(last, options_);
        // A stage's results must not change either if they reach an invariant output of a later one.
        for (std::size_t i = order_.size() - 1; i-- > 0;)
            order_[i]->is_invariant |= order_[i + 1]->is_invariant;
        for (Seam& seam : seams_) {
            if (pass_values(seam)) optimize_again(seam.consumer);
        }
        for (auto seam = seams_.rbegin(); seam != seams_.rend(); ++seam) {
            tidy(seam->consumer);
            pack(*seam);
            refuse_unmatched(*seam, reporter_);
        }
        for (Seam& seam : seams_) {
            if (options_.optimize.explain) explain(seam);
        }
    }

    /// One note for the lanes of a leaf that fared alike.
    void explain(Seam& seam) {
        const Interface& outputs = seam.producer.outputs;
        for (Index leaf = 0; leaf < outputs.leaves.size(); ++leaf) {
            const std::span<Fate> fates =
                std::span(seam.fates).subspan(std::size_t{kLanes} * leaf, outputs.leaves[leaf].lanes);
            for (Index i = 0; i < fates.size(); ++i) {
                const Fate fate = fates[i];
                std::string lanes = ".";
                std::string components = ".";
                for (Index k = i; k < fates.size() && !fate.text.empty(); ++k) {
                    if (fates[k].text != fate.text || fates[k].remark != fate.remark) continue;
                    lanes += "xyzw"[k];
                    components += fates[k].component;
                    fates[k].text.clear();
                }
                if (fate.text.empty()) continue;
                result_.diagnostics.push_back(reporter_.about(
                    Severity::Note, seam.producer, outputs, leaf,
                    '\'' + seam.producer.name_of(outputs, leaf) + (lanes.size() > fates.size() ? "" : lanes) +
                        "' " + fate.text + (fate.component != 0 ? components : "") +
                        (fate.remark.empty() ? "" : "; " + fate.remark)));
            }
        }
    }

    spirv::Words write(Stage& stage) const {
        if (stage.level != Level::None) tidy(stage);
        const spirv::Binary given(stage.words);
        spirv::Words words = stage.level == Level::None && !stage.is_rewritten
                                 ? stage.words
                                 : passes::finish(stage.runner, stage.module, given);
        if (options_.optimize.strip) words = spirv::strip_debug_info(spirv::Binary(words));
        return spirv::has_assumptions(given) ? spirv::remove_assumptions(spirv::Binary(words)) : words;
    }

    const LinkOptions& options_;
    LinkResult& result_;
    const Reporter reporter_;
    std::deque<Stage> stages_;  ///< as they were given
    std::vector<Stage*> order_;
    std::vector<Seam> seams_;
    std::vector<Diagnostic> unknown_constants_;
};

}  // namespace

LinkResult link(std::span<const LinkStage> stages, const LinkOptions& options, const Locator& locate) {
    const DefaultFloats default_floats;
    LinkResult result;
    try {
        Linker(options, locate, result).run(stages);
        return result;
    } catch (const Error& error) {
        return {Outcome::Failed, {}, {error.diagnostic()}};
    } catch (const std::bad_alloc&) {
        return {Outcome::Failed, {}, {{Severity::Error, "out of memory", {}}}};
    } catch (const std::exception& error) {
        return {Outcome::Failed, {}, {{Severity::Error, std::string("internal error: ") + error.what(), {}}}};
    }
}

}  // namespace whittle::link

whittle::LinkResult whittle::link_pipeline(std::span<const LinkStage> stages, const LinkOptions& options) {
    return link::link(stages, options, {});
}

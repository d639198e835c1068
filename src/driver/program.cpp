#include "driver/program.hpp"

#include "spirv/declarations.hpp"
#include "support/error.hpp"
#include "support/files.hpp"
#include "support/paths.hpp"
#include "support/text.hpp"

#include <algorithm>

namespace whittle::driver {
namespace {

using glsl::Stage;

std::string stem_of(const std::string& path) {
    std::filesystem::path name = to_path(path).filename();
    const std::string last = lower_case(name.extension().string());
    if (last == ".glsl" || last == ".spv" || last == ".spvasm") name.replace_extension();
    return name.stem().string();
}

/// Its place in a graphics pipeline, if it has one.
std::optional<int> rank_of(std::optional<Stage> stage) {
    constexpr Stage kOrder[] = {Stage::Vertex,   Stage::TessControl, Stage::TessEvaluation,
                                Stage::Geometry, Stage::Mesh,        Stage::Fragment};
    const Stage* found = std::ranges::find(kOrder, stage);
    return found != std::end(kOrder) ? std::optional(static_cast<int>(found - kOrder)) : std::nullopt;
}

std::optional<Stage> stage_of(const spirv::Words& words) {
    using spirv::ExecutionModel;
    const spirv::Declarations module{spirv::Binary(words)};
    if (module.entry_points.size() != 1)
        throw Error("a stage of an OpenGL program must have one entry point");
    const ExecutionModel model{module.entry_points[0].word(1)};
    if (model == ExecutionModel::MeshNV || model == ExecutionModel::MeshEXT) return Stage::Mesh;
    // The first five are in the same order.
    return model <= ExecutionModel::Fragment ? std::optional(static_cast<Stage>(model)) : std::nullopt;
}

/// Another stage of the program.
struct Member {
    std::string path;
    InputOptions options;
    std::string bytes{};
};

class Program {
public:
    Program(const InputOptions& options, int rank) : options_(options), rank_(rank) {
        const bool is_given = !options.previous_stages.empty();
        InputOptions shared{options.glsl, options.target, {}};
        if (is_given) {
            // The flags that name parts of a shader are about this one.
            shared.glsl = {};
            shared.glsl.opengl = true;
            shared.glsl.zero_to_one_depth = options.glsl.zero_to_one_depth;
            shared.glsl.standard = options.glsl.standard;
            shared.glsl.macros = options.glsl.macros;
            shared.glsl.include_folders = options.glsl.include_folders;
            shared.glsl.dispatch = options.glsl.dispatch;
        }
        for (const std::string& path : options.previous_stages) add({path, shared}, true);
        for (std::size_t i = 0; !is_given && i < options.siblings.size(); ++i) {
            shared.glsl.stage = options.siblings[i].stage;
            add({options.siblings[i].path, shared}, false);
        }
    }

    glsl::Result compile(std::string_view bytes, const std::string& name) {
        glsl::Options own = options_.glsl;
        glsl::Neighbours& neighbours = own.neighbours;
        for (auto& [rank, member] : members_) {
            glsl::Neighbours& its = member.options.glsl.neighbours;
            its.is_draft = rank > rank_ || neighbours.earlier.empty();
            // A previous stage was built alone, and took itself for the last before the rasterizer.
            its.feeds_rasterizer = !options_.previous_stages.empty() || feeds_rasterizer(rank);
            if (rank < rank_) {
                its.earlier = neighbours.earlier;
                neighbours.earlier.push_back(load(member));
                continue;
            }
            try {
                neighbours.later.push_back(load(member));
            } catch (const Error&) {
                // Its own build says what is wrong with it.
            }
        }
        neighbours.feeds_rasterizer = feeds_rasterizer(rank_);
        glsl::Result result = glsl::compile(bytes, name, own, options_.target);
        for (const std::string& file : files_) {
            if (std::ranges::count(result.includes, file) == 0) result.includes.push_back(file);
        }
        return result;
    }

private:
    void add(Member member, bool is_given) {
        const std::string name = input_name(member.path);
        std::optional<int> rank;
        try {
            member.bytes = read_file(member.path);
            if (detect_kind(member.bytes, name) == InputKind::Glsl) {
                const std::optional<Stage> stage =
                    glsl::find_stage(member.bytes, name, member.options.glsl, options_.target);
                if (!stage && is_given) load(member);
                rank = rank_of(stage);
            } else {
                Diagnostics its_warnings;
                member.options = {{}, options_.target, {}};
                member.options.glsl.opengl = true;
                const Input input = parse_input(member.bytes, name, member.options, its_warnings);
                validate_input(input, {}, its_warnings);
                rank = rank_of(stage_of(input.words));
            }
        } catch (const Error&) {
            if (is_given) rethrow_in(name);
        }
        if (is_given && (!rank || *rank >= rank_))
            throw Error("--previous-stage: " + name + " is no stage that comes before this one");
        if (!rank || *rank == rank_) return;
        if (members_.contains(*rank) && file_identity(members_[*rank].path) != file_identity(member.path))
            throw Error(
                members_[*rank].path + " and " + member.path +
                " are both the same stage of this program: " + (is_given ? "name one" : "build them apart"));
        members_[*rank] = std::move(member);
    }

    bool feeds_rasterizer(int rank) const {
        const auto is_between = [&](int other) { return other > rank && other < rank_of(Stage::Mesh); };
        return !is_between(rank_) &&
               std::ranges::none_of(members_, [&](const auto& each) { return is_between(each.first); });
    }

    glsl::OtherStage load(const Member& member) {
        files_.push_back(member.path);
        Diagnostics its_warnings;
        Input input = parse_input(member.bytes, input_name(member.path), member.options, its_warnings);
        files_.insert(files_.end(), input.includes.begin(), input.includes.end());
        return {input.name, std::move(input.words)};
    }

    const InputOptions& options_;
    int rank_;
    std::map<int, Member> members_;  ///< by rank
    std::vector<std::string> files_;
};

}  // namespace

std::vector<std::vector<StageFile>> find_siblings(std::span<const StageFile> inputs) {
    std::map<std::string, std::vector<std::size_t>> by_stem;
    for (std::size_t i = 0; i < inputs.size(); ++i) {
        if (inputs[i].path != kStandardStream) by_stem[stem_of(inputs[i].path)].push_back(i);
    }
    std::vector<std::vector<StageFile>> siblings(inputs.size());
    for (const auto& [stem, indices] : by_stem) {
        for (const std::size_t i : indices) {
            for (const std::size_t other : indices) {
                if (other != i) siblings[i].push_back(inputs[other]);
            }
        }
    }
    return siblings;
}

glsl::Result compile_in_program(std::string_view bytes, const std::string& name,
                                const InputOptions& options) {
    if (options.glsl.opengl && !(options.previous_stages.empty() && options.siblings.empty())) {
        const std::optional<Stage> stage = glsl::find_stage(bytes, name, options.glsl, options.target);
        if (const std::optional<int> rank = rank_of(stage))
            return Program(options, *rank).compile(bytes, name);
        if (stage && !options.previous_stages.empty())
            throw Error("--previous-stage: no stage comes before this one");
    }
    return glsl::compile(bytes, name, options.glsl, options.target);
}

}  // namespace whittle::driver

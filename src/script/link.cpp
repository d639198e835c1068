// With --opengl, a stage's inputs and bindings follow the stages before it, which only a pipeline names.
#include "script/parser.hpp"

#include <algorithm>

namespace whittle::script {

void Parser::link(const DeclaredPipeline& pipeline, Place place) {
    auto stages = pipeline.stages;
    std::ranges::sort(stages, {}, [](const auto& stage) { return stage.second.model; });
    glsl::Neighbours neighbours;
    for (const auto& [index, stage] : stages) {
        Shader& shader = script_.shaders[index];
        if (const auto found = drafts_.find(index); found != drafts_.end() && !neighbours.earlier.empty()) {
            Draft& draft = found->second;
            draft.options.glsl.neighbours = neighbours;
            const driver::Input input =
                driver::parse_input(draft.source, draft.name, draft.options, diagnostics_);
            driver::validate_input(input, draft.options.target, diagnostics_);
            if (draft.is_linked && input.words != shader.words)
                in_.fail(place,
                         shader.name +
                             " has other locations or bindings in an earlier pipeline: declare it twice");
            draft.is_linked = true;
            shader.words = input.words;
        }
        neighbours.earlier.push_back({shader.name, shader.words});
    }
}

}  // namespace whittle::script

// AmberScript. The files that a script names are in the current folder.
#include "fuzz.hpp"
#include "script/script.hpp"

void whittle::fuzz(std::string_view bytes) {
    driver::Diagnostics diagnostics;
    const script::Script parsed = script::parse(bytes, "a.amber", {}, diagnostics);
    for (const script::BoundPipeline& job : parsed.pipelines) {
        for (const std::uint32_t shader : job.shaders)
            require(shader < parsed.shaders.size(), "a job's shaders exist");
    }
}

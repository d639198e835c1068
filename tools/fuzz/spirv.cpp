// Modules that nothing has validated, as an emulator gives them to the library.
#include <whittle/subroutines.h>

#include <whittle/optimize.hpp>

#include "fuzz.hpp"
#include "spirv/reflect.hpp"
#include "support/error.hpp"

#include <cstring>

void whittle::fuzz(std::string_view bytes) {
    spirv::Words words(bytes.size() / 4);
    if (!words.empty()) std::memcpy(words.data(), bytes.data(), words.size() * 4);
    // The generator's number means nothing, so it chooses the options.
    const std::uint32_t choice = words.size() > 2 ? words[2] : 0;
    OptimizeOptions options;
    options.level = (choice & 0x10) != 0 ? Level::Size : Level::Speed;
    options.strip = (choice & 0x20) != 0;
    options.fast_math = options.gather = (choice & 0x40) != 0;
    options.hoist = options.uniform_buffers = (choice & 0x80) != 0;
    if ((choice & 0x100) != 0) options.specializations = {{0, "3"}, {1, "true"}};

    const OptimizeResult result = optimize(words, options);
    require(result.words.empty() == (result.outcome == Outcome::Failed), "only a failure has no words");
    require(result.outcome == Outcome::Optimized || !result.diagnostics.empty(), "a message says why");
    for (const Diagnostic& diagnostic : result.diagnostics)
        require(!is_internal(diagnostic), diagnostic.message.c_str());

    whittle_subroutines* subroutines = nullptr;
    whittle_subroutines_create(words.data(), words.size(), &subroutines);
    whittle_subroutines_destroy(subroutines);
    spirv::to_json(spirv::reflect(words));
}

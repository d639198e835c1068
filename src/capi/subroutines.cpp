#include <whittle/subroutines.h>

#include "spirv/subroutines.hpp"

#include <algorithm>
#include <cstring>
#include <memory>
#include <new>

using whittle::spirv::Subroutines;

struct whittle_subroutines {
    Subroutines table;
    std::vector<std::vector<std::uint32_t>> compatible;  ///< for each uniform
    /// For each location, the functions that it takes. The first runs for any other selector.
    std::vector<std::span<const std::uint32_t>> allowed;

    bool allows(std::size_t location, std::uint32_t index) const {
        return std::binary_search(allowed[location].begin(), allowed[location].end(), index);
    }
};

namespace {

template <typename Item>
std::uint32_t longest_name(const std::vector<Item>& items) {
    std::size_t longest = 0;
    for (const Item& item : items) longest = std::max(longest, item.name.size() + 1);
    return static_cast<std::uint32_t>(longest);
}

void store(void* selectors, std::size_t location, std::uint32_t index) {
    std::memcpy(static_cast<char*>(selectors) + sizeof(index) * location, &index, sizeof(index));
}

}  // namespace

whittle_subroutine_status whittle_subroutines_create(const uint32_t* words, size_t word_count,
                                                     whittle_subroutines** out) {
    if (out == nullptr) return WHITTLE_SUBROUTINE_INVALID_VALUE;
    *out = nullptr;
    if (words == nullptr) return WHITTLE_SUBROUTINE_INVALID_MODULE;
    try {
        auto stage = std::make_unique<whittle_subroutines>();
        const whittle::spirv::Binary binary({words, word_count});
        const Subroutines& table = stage->table = read_subroutines(binary).value_or(Subroutines{});
        stage->allowed.resize(table.locations());
        stage->compatible.reserve(table.uniforms.size());
        for (const Subroutines::Uniform& uniform : table.uniforms) {
            const auto& functions = stage->compatible.emplace_back(table.compatible(uniform.type));
            std::fill_n(stage->allowed.begin() + uniform.location, uniform.size(), std::span(functions));
        }
        for (const auto& [location, index] : table.bound) stage->allowed[location] = {&index, 1};
        *out = stage.release();
        return WHITTLE_SUBROUTINE_OK;
    } catch (const std::bad_alloc&) {
        return WHITTLE_SUBROUTINE_OUT_OF_MEMORY;
    } catch (const std::exception&) {
        return WHITTLE_SUBROUTINE_INVALID_MODULE;
    }
}

void whittle_subroutines_destroy(whittle_subroutines* stage) { delete stage; }

whittle_subroutine_stage whittle_subroutines_stage(const whittle_subroutines* stage) {
    const Subroutines& table = stage->table;
    const bool is_spec = table.dispatch == whittle::spirv::Dispatch::Spec;
    return {static_cast<std::uint32_t>(table.functions.size()),
            static_cast<std::uint32_t>(table.uniforms.size()),
            table.locations(),
            longest_name(table.functions),
            longest_name(table.uniforms),
            table.block_size(),
            table.block ? table.block->set : WHITTLE_SUBROUTINE_NONE,
            table.block ? table.block->binding : WHITTLE_SUBROUTINE_NONE,
            is_spec ? whittle::spirv::kFirstSelectorId : WHITTLE_SUBROUTINE_NONE};
}

uint32_t whittle_subroutines_index(const whittle_subroutines* stage, const char* function) {
    const Subroutines::Function* found = function != nullptr ? stage->table.function(function) : nullptr;
    return found != nullptr ? found->index : WHITTLE_SUBROUTINE_NONE;
}

const char* whittle_subroutines_name(const whittle_subroutines* stage, uint32_t index) {
    const Subroutines::Function* found = stage->table.function(index);
    return found != nullptr ? found->name.c_str() : nullptr;
}

int32_t whittle_subroutines_location(const whittle_subroutines* stage, const char* uniform) {
    if (uniform == nullptr) return -1;
    for (const Subroutines::Uniform& each : stage->table.uniforms) {
        if (const auto place = each.locate(uniform)) return static_cast<std::int32_t>(place->first);
    }
    return -1;
}

whittle_subroutine_status whittle_subroutines_uniform(const whittle_subroutines* stage, uint32_t number,
                                                      whittle_subroutine_uniform* out) {
    if (number >= stage->table.uniforms.size()) return WHITTLE_SUBROUTINE_INVALID_VALUE;
    const Subroutines::Uniform& uniform = stage->table.uniforms[number];
    const std::vector<std::uint32_t>& functions = stage->compatible[number];
    *out = {uniform.name.c_str(), uniform.location, uniform.size(),
            static_cast<std::uint32_t>(functions.size()), functions.data()};
    return WHITTLE_SUBROUTINE_OK;
}

void whittle_subroutines_reset(const whittle_subroutines* stage, void* selectors) {
    for (std::size_t at = 0; at < stage->allowed.size(); ++at)
        store(selectors, at, stage->allowed[at].empty() ? 0 : stage->allowed[at].front());
}

whittle_subroutine_status whittle_subroutines_set(const whittle_subroutines* stage, size_t count,
                                                  const uint32_t* indices, void* selectors) {
    if (count != stage->allowed.size()) return WHITTLE_SUBROUTINE_INVALID_VALUE;
    bool compatible = true;
    for (std::size_t at = 0; at < count; ++at) {
        if (stage->allowed[at].empty() || stage->allows(at, indices[at])) continue;
        if (stage->table.function(indices[at]) == nullptr) return WHITTLE_SUBROUTINE_INVALID_VALUE;
        compatible = false;
    }
    if (!compatible) return WHITTLE_SUBROUTINE_INVALID_OPERATION;
    for (std::size_t at = 0; at < count; ++at) store(selectors, at, indices[at]);
    return WHITTLE_SUBROUTINE_OK;
}

whittle_subroutine_status whittle_subroutines_get(const whittle_subroutines* stage, const void* selectors,
                                                  int32_t location, uint32_t* index) {
    const auto at = static_cast<std::size_t>(location);
    if (at >= stage->allowed.size()) return WHITTLE_SUBROUTINE_INVALID_VALUE;
    std::memcpy(index, static_cast<const char*>(selectors) + sizeof(*index) * at, sizeof(*index));
    if (!stage->allows(at, *index))
        *index = stage->allowed[at].empty() ? WHITTLE_SUBROUTINE_NONE : stage->allowed[at].front();
    return WHITTLE_SUBROUTINE_OK;
}

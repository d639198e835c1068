// The steps of legalize_hlsl. Each takes swept functions, leaves them swept, and returns whether it changed
// any.
#pragma once

#include "passes/rewrite.hpp"

namespace whittle::passes {

/// By type: whether it is or holds a resource, which is an image, a sampler or a pointer that no variable may
/// hold. It also lets the other passes treat those as any other value, until it is destroyed.
class ResourceTypes {
public:
    explicit ResourceTypes(ir::Module& module) : module_(module) { update(); }
    ResourceTypes(const ResourceTypes&) = delete;
    ResourceTypes& operator=(const ResourceTypes&) = delete;
    ~ResourceTypes();

    /// Takes in the types that have been declared since.
    void update();
    bool holds_resource(ir::Ref type) const {
        return type.is_global() && type.index() < holds_.size() && holds_[type.index()];
    }

private:
    void set_plain(ir::Ref type, bool is_plain);

    ir::Module& module_;
    std::vector<bool> holds_;
    std::vector<ir::Ref> made_plain_;
};

/// Gives pointers, loads and stores the types that their operands call for, and mends the operands of
/// InterpolateAt and the offsets of image operations.
bool mend_operands(Context& context, ir::Function& function);
/// Whether an image operation has an offset that is no constant yet.
bool has_varying_offset(const ir::View& view);

/// Whether a phi, a select or an index chooses among resources.
bool has_choice(const ir::View& view, const ResourceTypes& types);
/// Takes one step towards a function that has none. Its variables must be promoted before the next.
bool choose_resources(Context& context, ir::Function& function, const ResourceTypes& types);

bool place_interlock(Context& context, ir::Function& function);
bool flatten_descriptors(Context& context);

/// glslang forgets a structured buffer's counter in a call that has no other argument. Where the function
/// does not count, the buffer is passed in its place.
spirv::Words with_all_counters_passed(const spirv::Binary& binary);
/// It also leaves out the layout of a counter that it passes.
void lay_out_counters(ir::Module& module);
/// And it declares counters whether or not the shader counts, with no binding of their own.
spirv::Words without_unused_counters(spirv::WordSpan words);

}  // namespace whittle::passes

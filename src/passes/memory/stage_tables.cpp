// Copies a constant table into shared memory when a workgroup starts, if its lanes look up different entries
// often enough. NVIDIA's constant memory serves one address at a time.
//
//   const uint T[256] = …;  use(T[x]);   =>   shared uint S[256];  S[id] = T[id];  barrier();  use(S[x]);
#include "analysis/facts.hpp"
#include "analysis/gpu_model.hpp"
#include "passes/bits/word_rewriter.hpp"

#include <map>

namespace whittle::passes {

using namespace ir;

namespace {

/// The least maxComputeSharedMemorySize that Vulkan allows.
constexpr std::uint64_t kSharedBytes = 16384;
/// With more for each invocation, fewer workgroups fit on a core.
constexpr std::uint64_t kSharedBytesPerInvocation = 32;
/// Of the time with the copy to the time without. Lanes often agree on an index more than the model knows.
constexpr double kClearGain = 0.8;
/// The least addresses that the lookups must ask for, for each that the copy reads.
constexpr double kLeastReuse = 3;
constexpr std::uint64_t kSmallestGroup = 32;
constexpr std::uint32_t kWorkgroupScope = 2;
constexpr std::uint32_t kAcquireReleaseShared = 0x108;

bool is_table(const View& view, Ref root) {
    if (!root.is_global() || !view.module().global(root).is_read_only || view.arg_count(root) != 2)
        return false;
    const Type array = view.module().type(view.type(root).element);
    const Type entry = view.module().type(innermost_type(view.module(), view.type(root).element));
    return array.kind == TypeKind::Array && array.count != 0 && !array.is_storage_only && entry.lanes() != 0;
}

/// The table that an instruction looks up, if the lanes may differ in where.
Ref table_of(const View& view, const analysis::Usage& usage, Index index) {
    const Inst& inst = view.function()[index];
    const Ref pointer = inst.op == Op::Load && inst.count == 1 ? view.function().args(index)[0] : Ref();
    return view.is_access_chain(pointer) && pointer.is_local() && view.arg_count(pointer) >= 2 &&
                   is_table(view, view.arg(pointer, 0)) && usage.footprints[pointer.index()].addresses > 1 &&
                   analysis::is_word(view.type(view.arg(pointer, 1)))
               ? view.arg(pointer, 0)
               : Ref();
}

/// Beside variable pointers, NVIDIA's driver (580) can load wrong values from a shared array.
bool rules_out_a_copy(spirv::Capability capability) {
    using enum spirv::Capability;
    return capability == WorkgroupMemoryExplicitLayoutKHR || capability == VariablePointers ||
           capability == VariablePointersStorageBuffer;
}

/// The shared memory that the module has, if it may be given more.
std::optional<std::uint64_t> count_shared_bytes(const Module& module) {
    constexpr auto kVulkanModel = static_cast<std::uint32_t>(spirv::MemoryModel::Vulkan);
    for (const Annotation& annotation : module.annotations) {
        const std::uint32_t* words = module.words.data() + annotation.words.first;
        if ((annotation.op == Op::MemoryModel && words[1] == kVulkanModel) ||
            (annotation.op == Op::Capability && rules_out_a_copy(spirv::Capability{words[0]})))
            return std::nullopt;
    }
    std::uint64_t bytes = 0;
    for (Index i = 0; i < module.global_count(); ++i) {
        const Type pointer = module.type(module.global(Ref::global(i)).inst.type);
        if (module.op(Ref::global(i)) != Op::Variable || pointer.storage != StorageClass::Workgroup) continue;
        const std::optional<std::uint64_t> size = analysis::natural_size(module, pointer.element);
        if (!size) return std::nullopt;
        bytes += (*size + 31) / 32 * 32;
    }
    return bytes;
}

bool is_bound_by_tables(analysis::Demand demand) {
    const double before = estimate_time(demand, analysis::Gpu::Nvidia).cycles;
    demand[analysis::Unit::Constant] = 0;
    return estimate_time(demand, analysis::Gpu::Nvidia).cycles < kClearGain * before;
}

/// Shared memory cannot have a type with strides.
bool has_layout(Context& context, Ref type) {
    const Type array = context.module.type(type);
    return array.kind == TypeKind::Array &&
           (context.decorations().find(type, spirv::Decoration::ArrayStride) ||
            has_layout(context, array.element));
}

Ref declare(Module& module, StorageClass storage, Ref type) {
    const Ref variable = module.add(Op::Variable, module.pointer_type(storage, type),
                                    Refs{Ref::literal(static_cast<Index>(storage))});
    if (storage == StorageClass::Input || module.version >= spirv::version_word(1, 4))
        module.entry_points[0].interface.push_back(variable);
    return variable;
}

Ref find_invocation_index(Context& context) {
    for (const Ref variable : context.module.entry_points[0].interface) {
        if (context.decorations().built_in(variable) == spirv::BuiltIn::LocalInvocationIndex) return variable;
    }
    const Ref variable = declare(context.module, StorageClass::Input, context.module.int_type(false));
    decorate(context, variable, spirv::Decoration::BuiltIn,
             static_cast<std::uint32_t>(spirv::BuiltIn::LocalInvocationIndex));
    return variable;
}

struct Plan {
    std::map<std::uint32_t, Ref> copies;  // by table
    std::vector<bool> lookups;
    Ref invocation_index;
    std::uint32_t group_size = 0;
};

class Stager : public WordRewriter {
public:
    Stager(Builder& out, const Function& source, Context& context, const Plan& plan)
        : WordRewriter(out, source, context), plan_(plan) {}

private:
    void rewrite(Index index) override {
        if (index == 1) fill();
        if (!plan_.lookups[index]) return copy(index);
        out_.explain("a table that lanes index differently is read from shared memory");
        Refs chain = map_args(source_.args(index)[0].index());
        // Past a constant table lies harmless garbage, but past shared memory a GPU may fault.
        Ref type = out_.type(chain[0]).element;
        for (std::size_t i = 1; i < chain.size(); ++i, type = module_.type(type).element) {
            if (!analysis::is_word(out_.type(chain[i])) ||
                facts_.of(chain[i]).high < module_.type(type).count)
                continue;
            const Ref own = out_.type_of(chain[i]);
            chain[i] =
                out_.emit(Op::GlslUMin, own, {chain[i], module_.constant(own, module_.type(type).count - 1)});
        }
        chain[0] = plan_.copies.at(chain[0].bits());
        const Ref pointer = out_.emit(
            Op::AccessChain, module_.pointer_type(StorageClass::Workgroup, source_[index].type), chain);
        define(index, out_.emit(Op::Load, source_[index].type, {pointer}, source_[index].attrs));
    }

    void fill() {
        const Ref invocation =
            out_.emit(Op::Load, out_.type(plan_.invocation_index).element, {plan_.invocation_index});
        for (const auto& [bits, copy] : plan_.copies) {
            const Ref table = Ref::from_bits(bits);
            const Type array = module_.type(out_.type(table).element);
            for (Index first = 0; first < array.count; first += plan_.group_size) {
                const bool is_partial = array.count - first < plan_.group_size;
                if (is_partial) {
                    const Ref left = word(array.count - first);
                    out_.begin_if(out_.emit(Op::ULessThan, module_.bool_type(), {invocation, left}), false);
                }
                const Ref at = out_.emit(Op::IAdd, word_type_, {invocation, word(first)});
                const auto entry_of = [&](Ref variable) {
                    return out_.emit(Op::AccessChain,
                                     module_.pointer_type(out_.type(variable).storage, array.element),
                                     {variable, at});
                };
                const Ref entry = out_.emit(Op::Load, array.element, {entry_of(table)});
                out_.emit(Op::Store, {}, {entry_of(copy), entry});
                if (!is_partial) continue;
                out_.begin_else();
                out_.end();
            }
        }
        out_.emit(Op::ControlBarrier, {},
                  {word(kWorkgroupScope), word(kWorkgroupScope), word(kAcquireReleaseShared)});
    }

    const Plan& plan_;
};

}  // namespace

bool stage_tables(Context& context, Function& function) {
    Module& module = context.module;
    const View view(module, function);
    if (module.entry_points.size() != 1 || module.entry_points[0].function != function.self ||
        spirv::ExecutionModel{module.entry_points[0].model} != spirv::ExecutionModel::GLCompute ||
        std::ranges::none_of(function.operands, [&](Ref operand) { return is_table(view, operand); }))
        return false;
    const auto size = analysis::fixed_group_size(module, context.decorations());
    std::optional<std::uint64_t> bytes = count_shared_bytes(module);
    const std::uint64_t invocations = size ? std::uint64_t{(*size)[0]} * (*size)[1] * (*size)[2] : 0;
    if (!bytes || invocations < kSmallestGroup || invocations > kSharedBytes || !is_shallow(function))
        return false;

    const analysis::GpuModel model(view, context.decorations());
    const analysis::Usage usage = model.guess_usage();
    std::map<std::uint32_t, double> asked;  // by table: the addresses that one subgroup asks for
    for (const Index index : function.all()) {
        const Ref table = table_of(view, usage, index);
        if (table)
            asked[table.bits()] +=
                usage.runs[index] * usage.footprints[function.args(index)[0].index()].addresses;
    }
    const bool is_forced = context.runner.forces(Pass::stage_tables);
    if (asked.empty() || (!is_forced && !is_bound_by_tables(model.demand(analysis::Gpu::Nvidia, usage))))
        return false;

    Plan plan{{}, std::vector<bool>(function.size()), {}, static_cast<std::uint32_t>(invocations)};
    const std::uint64_t room =
        is_forced ? kSharedBytes : std::min(kSharedBytes, invocations * kSharedBytesPerInvocation);
    for (const auto& [table, addresses] : asked) {
        const Ref type = view.type(Ref::from_bits(table)).element;
        const std::uint64_t own =
            (analysis::natural_size(module, type).value_or(kSharedBytes + 1) + 31) / 32 * 32;
        const double copied =
            static_cast<double>(own) / 4 * analysis::kSubgroupLanes / static_cast<double>(invocations);
        if (*bytes + own > room || has_layout(context, type) ||
            (!is_forced && addresses < kLeastReuse * copied))
            continue;
        *bytes += own;
        plan.copies[table] = declare(module, StorageClass::Workgroup, type);
    }
    if (plan.copies.empty()) return false;
    for (const Index index : function.all())
        plan.lookups[index] = plan.copies.contains(table_of(view, usage, index).bits());
    plan.invocation_index = find_invocation_index(context);
    return rewrite<Stager>(context, function, context, plan);
}

}  // namespace whittle::passes

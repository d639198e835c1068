// Types, variables, pointers, loads and stores.
#include "exec/program.hpp"
#include "prove/interpreter.hpp"
#include "spirv/grammar.hpp"
#include "support/error.hpp"

#include <algorithm>

namespace whittle::prove {
namespace {

using ir::Index;
using ir::Ref;
using ir::TypeKind;
using spirv::BuiltIn;
using spirv::Decoration;
using spirv::Op;
using spirv::StorageClass;

constexpr std::size_t kMostCells = 1U << 16;
/// Memory with no layout of its own has so many bytes for each scalar.
constexpr std::uint32_t kSlot = 8;

bool is_buffer(StorageClass storage) {
    return storage == StorageClass::Uniform || storage == StorageClass::StorageBuffer;
}

Region binding_of(const ir::Decorations& decorations, Ref variable) {
    return binding_region(decorations.find(variable, Decoration::DescriptorSet).value_or(0),
                          decorations.find(variable, Decoration::Binding).value_or(0));
}

}  // namespace

void declare_bindings(const ir::Module& module, Memory& memory, bool is_second) {
    const ir::Decorations decorations(module);
    for (Index i = 0; i < module.global_count(); ++i) {
        const ir::Global& global = module.global(Ref::global(i));
        const ir::Type pointer = module.type(global.inst.type);
        if (global.inst.op != Op::Variable || !is_buffer(pointer.storage)) continue;
        Region wanted = binding_of(decorations, Ref::global(i));
        const bool is_uniform =
            pointer.storage == StorageClass::Uniform && !module.type(pointer.element).is_buffer_block;
        wanted.is_read_only = is_uniform || decorations.is_non_writable(Ref::global(i));
        wanted.is_restrict = global.is_restrict;
        Region& region = memory.region(wanted);
        region.is_read_only &= wanted.is_read_only;
        region.is_constant = region.is_read_only && (region.is_constant || is_uniform);
        if (!is_second) region.is_restrict &= wanted.is_restrict;
    }
}

Interpreter::Interpreter(Terms& terms, Memory& memory, ir::Module& module, const Reading& reading)
    : terms_(terms), memory_(memory), module_(module), reading_(reading), shapes_(module) {
    for (const ir::Annotation& annotation : module.annotations) {
        if (annotation.op != Op::Decorate && annotation.op != Op::MemberDecorate &&
            annotation.op != Op::DecorateId)
            continue;
        std::string text;
        for (const Index at : annotation.words) {
            const bool names = at == annotation.words.first + (annotation.op == Op::MemberDecorate ? 1 : 0);
            const std::uint32_t word = module.words[at];
            text +=
                (names ? spirv::enumerant_name(spirv::Kind::Decoration, word) : std::to_string(word)) + ' ';
        }
        decorations_[annotation.target.bits()].insert(text);
    }
}

// Types

std::string Interpreter::decorations_of(Ref target) const {
    std::string all;
    if (const auto found = decorations_.find(target.bits()); found != decorations_.end()) {
        for (const std::string& each : found->second) all += each;
    }
    return all;
}

const std::string& Interpreter::describe(Ref type) {
    if (const auto found = descriptions_.find(type.bits()); found != descriptions_.end())
        return found->second;
    const ir::Inst inst = module_.global(type).inst;
    std::string text = decorations_of(type) + spirv::info(inst.op).name + '(';
    // A device address may point to a struct that holds it.
    const bool is_address = module_.type(type).kind == TypeKind::Pointer && module_.type(type).is_plain;
    for (Index i = 0; i < inst.count && !is_address; ++i) {
        const Ref arg = module_.arg(type, i);
        text += i == 0 ? "" : " ";
        if (arg.is_literal()) {
            text += std::to_string(module_.word(arg));
        } else if (module_.type(arg).kind != TypeKind::None) {
            text += describe(arg);
        } else {
            const Term number = cells(arg)[0].value;
            text +=
                terms_.known(number) ? std::to_string(terms_[number].value) : '#' + std::to_string(number);
        }
    }
    return descriptions_[type.bits()] = text + ')';
}

Term Interpreter::length_of(Ref array) {
    return module_.op(array) == Op::TypeArray ? terms_.resize(cells(module_.arg(array, 1))[0].value, 64)
                                              : terms_.constant(64, module_.type(array).count);
}

Index Interpreter::count_of(Ref type) {
    const Term length = length_of(type);
    if (module_.op(type) == Op::TypeRuntimeArray || terms_.known(length).value_or(0) > kMostCells)
        unsupported("an array is too long");
    if (const auto count = terms_.known(length)) return static_cast<Index>(*count);
    NeedsConstants needs;
    const TermList cone = terms_.cone({&length, 1});
    for (const auto& [id, constant] : out_.constants) {
        if (std::ranges::binary_search(cone, constant)) needs.ids.insert(id);
    }
    if (needs.ids.empty()) unsupported("an array's length is not known");
    throw needs;  // NOLINT(misc-throw-by-value-catch-by-reference)
}

/// Of a type's scalars, in order. A handle or any other opaque value is one word.
const std::vector<unsigned>& Interpreter::widths(Ref type_ref) {
    if (const auto found = widths_.find(type_ref.bits()); found != widths_.end()) return found->second;
    const ir::Type type = module_.type(type_ref);
    std::vector<unsigned> result;
    if (type.lanes() != 0) {
        result.assign(type.lanes(), type.width);
    } else if (type.is_aggregate()) {
        for (Index i = 0, count = count_of(type_ref); i < count; ++i) {
            const auto& part =
                widths(type.kind == TypeKind::Struct ? module_.arg(type_ref, i) : type.element);
            result.insert(result.end(), part.begin(), part.end());
            if (result.size() > kMostCells) unsupported("a value is too large");
        }
    } else if (type.kind == TypeKind::Pointer && !type.is_plain) {
        unsupported("it keeps a pointer in a variable");
    } else if (type.kind != TypeKind::Void && type.kind != TypeKind::None) {
        result = {64};
    }
    return widths_[type_ref.bits()] = std::move(result);
}

Index Interpreter::cells_before(Ref type, Index element) {
    if (module_.type(type).kind != TypeKind::Struct)
        return element * static_cast<Index>(widths(module_.type(type).element).size());
    std::size_t count = 0;
    for (Index i = 0; i < element; ++i) count += widths(module_.arg(type, i)).size();
    return static_cast<Index>(count);
}

// Variables

void Interpreter::read_modes(const ir::EntryPoint& entry) {
    using spirv::ExecutionMode;
    stage_ = static_cast<spirv::ExecutionModel>(entry.model);
    out_.state.insert("the stage " + spirv::enumerant_name(spirv::Kind::ExecutionModel, entry.model));
    out_.group_size.fill(terms_.constant(32, 1));
    for (const ir::Annotation& annotation : module_.annotations) {
        const bool is_mode = annotation.op == Op::ExecutionMode || annotation.op == Op::ExecutionModeId;
        if (!is_mode || annotation.target != entry.function) continue;
        const std::uint32_t first = module_.words[annotation.words.first];
        const auto mode = static_cast<ExecutionMode>(first);
        std::string text = "the mode " + spirv::enumerant_name(spirv::Kind::ExecutionMode, first);
        if (mode == ExecutionMode::DenormFlushToZero || mode == ExecutionMode::RoundingModeRTZ)
            unsupported("it has " + text + ", and only IEEE 754's default is modelled");
        const bool is_size = mode == ExecutionMode::LocalSize || mode == ExecutionMode::LocalSizeId;
        for (Index i = 1; i < annotation.words.size(); ++i) {
            const Index at = annotation.words.first + i;
            const Ref id = annotation.ids.contains(at) ? Ref::from_bits(module_.words[at]) : Ref();
            if (module_.type(id).kind != TypeKind::None) {
                text += ' ' + describe(id);
            } else if (is_size) {
                out_.group_size.at(i - 1) = id ? cells(id)[0].value : terms_.constant(32, module_.words[at]);
            } else {
                text += ' ' + std::to_string(id ? cells(id)[0].value : module_.words[at]);
            }
        }
        if (!is_size) out_.state.insert(text);
    }
    for (Index i = 0; i < module_.global_count(); ++i) {
        const Ref ref = Ref::global(i);
        if (module_.op(ref) == Op::Variable || shapes_.decorations.built_in(ref) != BuiltIn::WorkgroupSize)
            continue;
        for (Index axis = 0; axis < 3; ++axis) out_.group_size[axis] = cells(ref)[axis].value;
    }
    declare_ids();
}

/// Where a workgroup's side is a power of two, the ids are fields of one word, which keeps them simple.
void Interpreter::declare_ids() {
    Term index = terms_.constant(32, 0);
    Term step = terms_.constant(32, 1);
    for (std::size_t axis = 0; axis < 3; ++axis) {
        const std::string suffix = std::string(" id ") + "xyz"[axis];
        const Term size = out_.group_size[axis];
        Term local = kFalse;
        Term& group = out_.group_id[axis];
        if (const auto side = terms_.known(size); side && std::has_single_bit(*side)) {
            const auto bits = static_cast<unsigned>(std::countr_zero(*side));
            const Term global = terms_.unknown("global" + suffix, 32 + bits);
            local = terms_.both(terms_.resize(global, 32), terms_.like(size, *side - 1));
            group = terms_.slice(global, bits, 32);
            local_bits_[axis] = terms_.wires(global);
            local_bits_[axis].resize(bits);
        } else {
            const Term number = terms_.unknown("local" + suffix, 32);
            local = terms_.least(number, terms_.subtract(size, terms_.like(size, 1)));
            group = terms_.unknown("group" + suffix, 32);
            local_bits_[axis] = terms_.wires(number);
        }
        out_.group_count[axis] = terms_.unknown(group_count_name(axis), 32);
        ids_[BuiltIn::NumWorkgroups].push_back(out_.group_count[axis]);
        ids_[BuiltIn::LocalInvocationId].push_back(local);
        ids_[BuiltIn::WorkgroupId].push_back(group);
        ids_[BuiltIn::GlobalInvocationId].push_back(terms_.add(terms_.multiply(group, size), local));
        index = terms_.add(index, terms_.multiply(local, step));
        step = terms_.multiply(step, size);
    }
    ids_[BuiltIn::LocalInvocationIndex] = {index};
}

Cells Interpreter::input_cells(Ref variable, Ref held) {
    const ir::Decorations& decorations = shapes_.decorations;
    const std::optional<BuiltIn> built_in = decorations.built_in(variable);
    Cells result;
    if (const auto found = built_in ? ids_.find(*built_in) : ids_.end(); found != ids_.end()) {
        for (const unsigned width : widths(held))
            result.push_back(defined(terms_, terms_.resize(found->second.at(result.size()), width)));
        return result;
    }
    const bool is_uniform = type(variable).storage == StorageClass::UniformConstant;
    const std::string prefix =
        built_in     ? spirv::enumerant_name(spirv::Kind::BuiltIn, static_cast<std::uint32_t>(*built_in))
        : is_uniform ? decorations.name(variable)
                     : "";
    const std::string name = "the input " + prefix + ' ' + decorations_of(variable) + describe(held);
    if (built_in == BuiltIn::SampleId || built_in == BuiltIn::SamplePosition ||
        name.find("Sample ") != std::string::npos)
        out_.state.insert("shading by sample");
    result = unknowns(name, held);
    Ref row = ir::innermost_type(module_, held);
    if (module_.type(row).kind == TypeKind::Matrix) row = module_.type(row).element;
    const Index lanes = std::max(module_.type(row).lanes(), 1U);
    for (Index i = 0; i < result.size(); ++i) {
        const std::string key =
            !prefix.empty()
                ? exec::port_key(prefix, i)
                : exec::port_key("", decorations.find(variable, Decoration::Location).value_or(0) + i / lanes,
                                 decorations.find(variable, Decoration::Component).value_or(0) + i % lanes);
        out_.ports[key] = result[i].value;
    }
    return result;
}

/// Gives a variable that only this invocation can reach its cells.
void Interpreter::declare_variable(Ref variable) {
    using spirv::ExecutionModel;
    const ir::Type pointer = type(variable);
    const ir::Global global = module_.global(variable);
    const bool is_handle =
        module_.type(ir::innermost_type(module_, pointer.element)).kind == TypeKind::Handle;
    has_aliased_images_ |= is_handle && global.is_aliased;
    const bool has_own_outputs = stage_ == ExecutionModel::Vertex || stage_ == ExecutionModel::Fragment ||
                                 stage_ == ExecutionModel::TessellationEvaluation ||
                                 stage_ == ExecutionModel::Geometry;
    Cells own;
    if (pointer.storage == StorageClass::Input ||
        (pointer.storage == StorageClass::UniformConstant && !is_handle)) {
        own = input_cells(variable, pointer.element);
    } else if (pointer.storage != StorageClass::Private &&
               (pointer.storage != StorageClass::Output || !has_own_outputs)) {
        return;
    } else if (global.inst.count > 1) {
        own = cells(module_.arg(variable, 1));
    } else {
        for (const unsigned width : widths(pointer.element)) own.push_back(undefined(terms_, width));
    }
    globals_[variable.bits()].target = {
        Target::Kind::Local, static_cast<Index>(flow_.locals.size()), {}, nullptr, variable};
    flow_.locals.insert(flow_.locals.end(), own.begin(), own.end());
}

Interpreter::Value Interpreter::memory_variable(Ref variable) {
    const ir::Type pointer = type(variable);
    Value result{{defined(terms_, terms_.constant(32, 0)), defined(terms_, terms_.constant(64, 0))},
                 {Target::Kind::Memory}};
    result.target.variable = variable;
    if (is_buffer(pointer.storage)) {
        const Region& region = memory_.region(binding_of(shapes_.decorations, variable));
        if (reading_.is_second && module_.global(variable).is_restrict && !region.is_restrict)
            unsupported("the second shader declares " + region.name +
                        " restrict, and the first has a declaration of it that is not");
        result.target.region = &region;
        if (module_.type(pointer.element).kind == TypeKind::Array)
            result.target.kind = Target::Kind::Descriptors;
    } else if (pointer.storage == StorageClass::UniformConstant) {
        result.target.kind = Target::Kind::Descriptors;
    } else if (pointer.storage == StorageClass::PushConstant ||
               pointer.storage == StorageClass::ShaderRecordBufferKHR) {
        Region region = push_constants();
        if (pointer.storage != StorageClass::PushConstant) region.name = "the shader record";
        result.target.region = &memory_.region(region);
    } else {
        const bool is_shared = pointer.storage == StorageClass::Workgroup;
        if (is_shared && shapes_.decorations.find(pointer.element, Decoration::Block))
            unsupported("it has shared memory with an explicit layout");
        std::string name =
            spirv::enumerant_name(spirv::Kind::StorageClass, static_cast<std::uint32_t>(pointer.storage)) +
            ' ' + decorations_of(variable) + describe(pointer.element);
        if (module_.global(variable).inst.count > 1) {
            name += " =";
            for (const Cell cell : cells(module_.arg(variable, 1))) name += ' ' + std::to_string(cell.value);
            if (!is_shared) out_.state.insert(name);
        }
        // Any pairing of the two shaders' variables is sound. This one goes by type and by first use.
        result.target.region = &memory_.region(
            {name + ' ' + std::to_string(name_counts_[name]++), is_shared ? kShared : kPayloads});
    }
    return result;
}

// Pointers

Interpreter::Value Interpreter::as_memory(const Value& pointer) {
    if (pointer.target.kind != Target::Kind::None) return pointer;
    Value result{{defined(terms_, terms_.constant(32, 0)), pointer.cells.at(0)}, pointer.target};
    result.target.kind = Target::Kind::Memory;
    result.target.region = &memory_.region({"memory at device addresses"});
    return result;
}

void Interpreter::step_in_memory(Value& pointer, Ref type, Ref index) {
    Target& target = pointer.target;
    const ir::Type whole = module_.type(type);
    const bool has_layout = target.region != nullptr && target.region->space == kBuffers;
    Term& address = pointer.cells[1].value;
    if (whole.kind == TypeKind::Struct) {
        const auto member = static_cast<Index>(module_.scalar(index).value_or(0));
        const Index offset =
            has_layout ? shapes_.member_offset(type, member) : kSlot * cells_before(type, member);
        address = terms_.add(address, terms_.constant(64, offset));
        const exec::Strides strides = shapes_.member_strides(type, member);
        target.matrix_stride = strides.matrix;
        target.is_row_major = strides.is_row_major;
        return;
    }
    const bool is_device = has_layout && !target.region->binding && !target.region->is_constant;
    const Term number = terms_.resize(decided_by(cells(index)[0]), 64, is_device);
    if (module_.op(type) != Op::TypeRuntimeArray) {
        fault(terms_.invert(terms_.below(number, length_of(type))),
              target.kind == Target::Kind::Memory && !has_layout, "an index is outside its array");
    }
    if (target.kind == Target::Kind::Memory) {
        const Index stride =
            has_layout ? shapes_.stride(type, target.strides()) : kSlot * cells_before(type, 1);
        address = terms_.add(address, terms_.multiply(number, terms_.constant(64, stride)));
        return;
    }
    Term& descriptor = pointer.cells[0].value;
    descriptor = terms_.add(terms_.multiply(descriptor, terms_.resize(length_of(type), 32)),
                            terms_.resize(number, 32));
    if (target.region != nullptr && module_.type(whole.element).kind != TypeKind::Array)
        target.kind = Target::Kind::Memory;
}

Interpreter::Value Interpreter::chain(Op op, ir::RefSpan args) {
    const bool is_address = value(args[0]).target.kind == Target::Kind::None;
    Value pointer = as_memory(value(args[0]));
    Ref at = type(args[0]).element;
    if (op == Op::PtrAccessChain) {
        if (!is_address) unsupported("it has a variable pointer");
        const Term stride = terms_.constant(
            64, shapes_.decorations.find(type_of(args[0]), Decoration::ArrayStride).value_or(0));
        Term& address = pointer.cells[1].value;
        address = terms_.add(address,
                             terms_.multiply(terms_.resize(decided_by(cells(args[1])[0]), 64, true), stride));
    }
    for (const Ref index : args.subspan(op == Op::PtrAccessChain ? 2 : 1)) {
        const ir::Type whole = module_.type(at);
        if (!whole.is_aggregate() && !whole.is_vector()) unsupported("it points into a cooperative matrix");
        const std::optional<std::uint64_t> fixed = terms_.known(cells(index)[0].value);
        if (pointer.target.kind != Target::Kind::Local) {
            step_in_memory(pointer, at, index);
        } else {
            const Term number = decided_by(cells(index)[0]);
            const Index count = count_of(at);
            fault(terms_.invert(terms_.below(terms_.resize(number, 64), terms_.constant(64, count))), true,
                  "an index is outside its array");
            if (whole.kind == TypeKind::Struct || module_.is_constant(index)) {
                pointer.target.first += cells_before(
                    at, static_cast<Index>(std::min<std::uint64_t>(fixed.value_or(0), count - 1)));
            } else {
                pointer.cells.push_back(defined(terms_, terms_.resize(number, 32)));
                pointer.target.steps.emplace_back(count, cells_before(at, 1));
            }
        }
        at = whole.kind == TypeKind::Struct ? module_.arg(at, static_cast<Index>(fixed.value_or(0)))
                                            : whole.element;
    }
    if (!is_address) return pointer;
    pointer.target.kind = Target::Kind::None;
    pointer.target.region = nullptr;
    return {{pointer.cells[1]}, pointer.target};
}

// Loads and stores

Cells Interpreter::load_local(const Value& pointer, std::size_t step, Index first, std::size_t count) {
    if (step == pointer.cells.size())
        return {flow_.locals.begin() + first, flow_.locals.begin() + first + static_cast<Index>(count)};
    const Index length = pointer.target.steps[step].first;
    const Index stride = pointer.target.steps[step].second;
    const Term index = pointer.cells[step].value;
    // The elements from `from` on that the low `bits` of the index choose among.
    const std::function<Cells(Index, unsigned)> pick = [&](Index from, unsigned bits) {
        if (bits == 0) return load_local(pointer, step + 1, first + from * stride, count);
        const Index upper = from + (1U << (bits - 1));
        const Term bit = upper < length ? terms_.slice(index, bits - 1, 1) : kFalse;
        Cells result = pick(bit == kTrue ? upper : from, bits - 1);
        if (bit <= kTrue) return result;
        const Cells other = pick(upper, bits - 1);
        for (std::size_t i = 0; i < count; ++i) result[i] = choose(terms_, bit, other[i], result[i]);
        return result;
    };
    return pick(0, static_cast<unsigned>(std::bit_width(length - 1)));
}

void Interpreter::store_local(const Value& pointer, std::size_t step, Index first, Term hit,
                              const Cells& cells) {
    if (step == pointer.cells.size()) {
        for (std::size_t i = 0; i < cells.size(); ++i) {
            Cell& cell = flow_.locals[first + i];
            cell = hit == kTrue ? cells[i] : choose(terms_, hit, cells[i], cell);
        }
        return;
    }
    const auto [length, stride] = pointer.target.steps[step];
    const Term index = pointer.cells[step].value;
    for (std::uint64_t i = terms_[index].low; i < length && i <= terms_[index].high; ++i) {
        const Term here = terms_.both(hit, terms_.equal(index, terms_.like(index, i)));
        if (here != kFalse)
            store_local(pointer, step + 1, first + static_cast<Index>(i) * stride, here, cells);
    }
}

std::vector<std::uint32_t> Interpreter::offsets_of(const Value& pointer, Ref type) {
    std::vector<std::uint32_t> offsets;
    if (pointer.target.region->space == kBuffers) {
        shapes_.list_offsets(type, pointer.target.strides(), 0, offsets);
        if (offsets.size() != widths(type).size())
            unsupported("it copies an array of a buffer that a constant sizes");
    }
    while (offsets.size() < widths(type).size())
        offsets.push_back(kSlot * static_cast<std::uint32_t>(offsets.size()));
    return offsets;
}

void Interpreter::note_accesses(const Value& pointer, Ref type_ref, bool writes) {
    const Region& region = *pointer.target.region;
    Place place{&region, decided_by(pointer.cells[0]), decided_by(pointer.cells[1])};
    if (module_.type(ir::innermost_type(module_, type_ref)).kind == TypeKind::Other &&
        region.space == kBuffers)
        unsupported("it keeps a value of " + describe(type_ref) + " in a buffer");
    if (region.space == kShared && !writes && reading_.resolves_barriers && reading_.is_second)
        unsupported("the second shader reads shared memory");
    if (region.space != kBuffers || (region.is_constant && !region.binding)) return;
    const unsigned size = offsets_of(pointer, type_ref).back() + widths(type_ref).back() / 8;
    out_.accesses.push_back({place, size, flow_.guard});
    if (!reading_.assumes_in_bounds || !region.binding) return;
    // A block of a fixed size is then bound whole.
    if (!writes && region.is_constant) return;
    place.address = terms_.shift(Kind::ShiftRight, terms_.add(place.address, terms_.constant(64, size - 1)),
                                 terms_.constant(64, 2));
    fault(terms_.invert(memory_.in_range(place)), true, "an access is outside its buffer");
}

Cells Interpreter::load(const Value& from, Ref type) {
    const Target& target = from.target;
    if (target.kind == Target::Kind::Local) {
        if (target.variable && module_.type(type_of(target.variable)).storage != StorageClass::Private) {
            const std::optional<BuiltIn> built_in = shapes_.decorations.built_in(target.variable);
            reads_other_inputs_ |= !built_in || !ids_.contains(*built_in);
        }
        return load_local(from, 0, target.first, widths(type).size());
    }
    if (target.kind == Target::Kind::Descriptors) {
        if (target.region != nullptr) unsupported("it copies an array of buffers");
        const Ref handle = ir::innermost_type(module_, type);
        const bool is_bound = shapes_.decorations.find(target.variable, Decoration::Binding).has_value();
        const std::string name = (is_bound ? "" : shapes_.decorations.name(target.variable) + ' ') +
                                 decorations_of(target.variable) + describe(handle);
        const std::size_t count = widths(type).size();
        const Term first = terms_.multiply(from.cells[0].value, terms_.constant(32, count));
        Cells result;
        for (std::size_t i = 0; i < count; ++i)
            result.push_back(
                defined(terms_, terms_.unknown(name, 64, {terms_.add(first, terms_.constant(32, i))})));
        return result;
    }
    const Value pointer = as_memory(from);
    note_accesses(pointer, type, false);
    const std::vector<std::uint32_t> offsets = offsets_of(pointer, type);
    Cells result;
    for (const unsigned width : widths(type)) {
        const Term byte = terms_.add(pointer.cells[1].value, terms_.constant(64, offsets[result.size()]));
        Place place{pointer.target.region, pointer.cells[0].value,
                    terms_.shift(Kind::ShiftRight, byte, terms_.constant(64, 2))};
        Cells words{memory_.read(out_.writes, place, flow_.guard)};
        if (width == 64) {
            place.address = terms_.add(place.address, terms_.constant(64, 1));
            words.push_back(memory_.read(out_.writes, place, flow_.guard));
            words = bitcast(words, {64});
        } else if (width < 32) {
            const Term shift = terms_.shift(Kind::ShiftLeft, byte, terms_.constant(64, 3));
            for (Term* part : {&words[0].value, &words[0].undefined})
                *part = terms_.resize(terms_.shift(Kind::ShiftRight, *part, shift), width);
        }
        result.push_back(words[0]);
    }
    return result;
}

void Interpreter::store(const Value& to, Ref type, const Cells& cells) {
    if (to.target.kind == Target::Kind::Local) return store_local(to, 0, to.target.first, kTrue, cells);
    const Value pointer = as_memory(to);
    const Region* region = pointer.target.region;
    if (pointer.target.kind != Target::Kind::Memory || region->is_read_only)
        unsupported("it stores to what is read-only");
    note_accesses(pointer, type, true);
    const std::vector<std::uint32_t> offsets = offsets_of(pointer, type);
    for (std::size_t i = 0; i < cells.size(); ++i) {
        const unsigned width = terms_.width(cells[i].value);
        const Term byte = terms_.add(pointer.cells[1].value, terms_.constant(64, offsets[i]));
        const Term shift = terms_.shift(Kind::ShiftLeft, byte, terms_.constant(64, 3));
        const auto placed = [&](Term part) {
            return width < 32 ? terms_.shift(Kind::ShiftLeft, terms_.resize(part, 32), shift) : part;
        };
        const Term mask = placed(terms_.constant(32, lane_mask(region->space == kBuffers ? width : 32)));
        Term address = terms_.shift(Kind::ShiftRight, byte, terms_.constant(64, 2));
        for (const Cell word : width == 64 ? bitcast({cells[i]}, {32, 32}) : Cells{cells[i]}) {
            out_.writes.push_back({flow_.guard,
                                   {region, pointer.cells[0].value, address},
                                   {placed(word.value), placed(word.undefined)},
                                   mask,
                                   region->space});
            if (width == 64) address = terms_.add(address, terms_.constant(64, 1));
        }
    }
}

Cell Interpreter::array_length(ir::RefSpan args) {
    const Value& block = value(args[0]);
    if (block.target.kind != Target::Kind::Memory)
        unsupported("it asks for the length of an array at a device address");
    const Ref holder = type(args[0]).element;
    const Index member = module_.word(args[1]);
    const Term bytes = memory_.size_in_bytes({block.target.region, block.cells[0].value});
    const Term rest = terms_.subtract(
        bytes, terms_.least(bytes, terms_.like(bytes, shapes_.member_offset(holder, member))));
    const Index stride = shapes_.stride(module_.arg(holder, member), {});
    return defined(terms_, terms_.divide(Kind::Quotient, rest, terms_.like(bytes, stride)));
}

/// The shader has no races, so the order among the invocations' stores does not matter.
void Interpreter::resolve_barrier() {
    constexpr std::size_t kMostWrites = 8192;
    std::array<std::uint64_t, 3> size{};
    for (std::size_t axis = 0; axis < 3; ++axis) size[axis] = terms_.known(out_.group_size[axis]).value_or(0);
    const bool is_plain =
        std::ranges::all_of(out_.writes, [](const Write& write) { return write.spaces == kShared; }) &&
        std::ranges::all_of(out_.accesses,
                            [&](const Access& access) { return memory_.is_constant(*access.place.region); });
    if (!is_plain || flow_.guard != kTrue || !out_.loops.empty() || depth_ != 0 || reads_other_inputs_ ||
        size[0] * size[1] * size[2] == 0)
        unsupported("more than shared memory may pass the barrier");
    const std::vector<Write> own(out_.writes.begin() + static_cast<std::ptrdiff_t>(resolved_writes_),
                                 out_.writes.end());
    out_.writes.resize(resolved_writes_);
    for (std::uint64_t number = 0; number < size[0] * size[1] * size[2]; ++number) {
        Substitution as_other(terms_, true);
        const std::array id{number % size[0], number / size[0] % size[1], number / size[0] / size[1]};
        for (std::size_t axis = 0; axis < 3; ++axis) {
            if (local_bits_[axis].empty()) continue;
            const Term source = source_of(local_bits_[axis][0]);
            Wires wires = terms_.wires(source);
            for (std::size_t bit = 0; bit < local_bits_[axis].size(); ++bit) wires[bit] = id[axis] >> bit & 1;
            as_other.replace(source, terms_.join(wires));
        }
        for (Write write : own) {
            write.guard = as_other(write.guard);
            if (write.guard == kFalse) continue;
            for (Term* term : {&write.place.address, &write.cell.value, &write.cell.undefined})
                *term = as_other(*term);
            out_.writes.push_back(write);
        }
        if (out_.writes.size() > kMostWrites) unsupported("too many stores come before the barrier");
    }
    resolved_writes_ = out_.writes.size();
}

}  // namespace whittle::prove

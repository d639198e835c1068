// Reads the notes of uniforms.hpp into the module's records. A uniform belongs to the whole program, so what
// one source file or stage says of it holds in the others, and they must agree.
#include "glsl/finishing.hpp"
#include "glsl/opengl.hpp"
#include "glsl/uniforms.hpp"

#include <algorithm>

namespace whittle::glsl {
namespace {

using spirv::reflection::Field;
using spirv::reflection::Type;
using Said = spirv::OpenGlRecords::Member;

constexpr std::string_view kCounterBlock = "gl_AtomicCounterBlock";

/// How many of OpenGL's uniform locations it takes.
std::uint64_t locations_of(const Type& type) {
    if (type.kind == spirv::reflection::TypeKind::Array) return type.count * locations_of(*type.element);
    std::uint64_t count = type.members.empty() ? 1 : 0;
    for (const Field& member : type.members) count += locations_of(member.type);
    return count;
}

/// A loose uniform, a sampler, an image or a block.
struct Uniform {
    Type type;
    Said said;
    const Variable* variable = nullptr;
    std::optional<std::uint32_t> member{};  ///< of the default block
    std::uint64_t count = 1;                ///< of descriptors, each of `type`
};

/// By name. A block's name has a space added, since it may be a variable's too.
std::map<std::string, Uniform> uniforms_of(const StageModule& stage) {
    std::map<std::string, Uniform> uniforms;
    const spirv::OpenGlRecords& records = stage.records;
    for (const Variable& variable : stage.variables) {
        if (!variable.place || variable.name.empty()) continue;
        if (variable.name == kDefaultBlock) {
            const Type block = stage.describe(variable.type);
            for (std::uint32_t i = 0; i < block.members.size(); ++i) {
                uniforms[block.members[i].name] = {
                    block.members[i].type, records.members.contains(i) ? records.members.at(i) : Said{},
                    &variable, i};
            }
        } else if (!variable.name.starts_with(kCounterBlock) &&
                   stage.declared.name({variable.id}) != spirv::kSelectorBlock) {
            Uniform& uniform = uniforms[variable.name + (variable.is_block ? " " : "")];
            // An array of arrays is flat in a module that is finished.
            uniform = {stage.describe(variable.element), {}, &variable};
            for (Instruction array = variable.type; array.op == Op::TypeArray;
                 array = stage.declared.definition(array.word(2), array))
                uniform.count *= stage.declared.value(array.word(3)).value_or(1);
            const auto located = records.resource_locations.find({*variable.place, variable.name});
            if (located != records.resource_locations.end()) uniform.said.location = located->second;
        }
    }
    return uniforms;
}

/// The block of each atomic counter, whose name has the binding.
std::map<std::string, std::string> counters_of(const StageModule& stage) {
    std::map<std::string, std::string> blocks;
    for (const Variable& block : stage.variables) {
        if (!block.name.starts_with(kCounterBlock)) continue;
        for (const Field& member : stage.describe(block.type).members) blocks[member.name] = block.name;
    }
    return blocks;
}

class Recorder {
public:
    explicit Recorder(Finishing& module) : module_(module), own_(module.own), uniforms_(uniforms_of(own_)) {
        for (const Instruction inst : own_.binary) {
            if (inst.op == Op::Store) stores_.emplace(inst.word(1), inst);
            if (inst.op == Op::Constant || inst.op == Op::ConstantComposite || inst.op == Op::ConstantTrue ||
                inst.op == Op::ConstantFalse)
                constants_.insert(inst.word(2));
        }
    }

    void run() {
        for (const BuiltInUniform& built_in : built_in_uniforms())
            learn(built_in.name, {{}, built_in.initial}, {});
        for (std::size_t i = 0; i < module_.shader.units.size(); ++i) read_notes(i);
        for (const std::deque<StageModule>* stages : {&module_.earlier, &module_.later}) {
            for (const StageModule& stage : *stages) compare_with(stage);
        }
        for (const auto& [name, uniform] : uniforms_) {
            claim_locations(name, uniform);
            const DescriptorPlace place = module_.places.at(uniform.variable->id);
            if (uniform.member) {
                own_.records.block = place;
                own_.records.members[*uniform.member] = uniform.said;
            } else if (uniform.said.location) {
                own_.records.resource_locations[{place, name}] = *uniform.said.location;
            }
        }
    }

private:
    /// False unless it is a constant.
    bool flatten(Id value, std::vector<std::uint64_t>& scalars) const {
        if (!constants_.contains(value)) return false;
        const Instruction& constant = module_.editor.definition(value);
        if (constant.op == Op::ConstantComposite)
            return std::ranges::all_of(constant.words.subspan(3),
                                       [&](Id part) { return flatten(part, scalars); });
        scalars.push_back(own_.declared.value(value).value_or(0));
        return true;
    }

    /// Removes a note, and returns its scalars: none if there is no such note. `at` is a token for messages.
    std::vector<std::uint64_t> take_note(const std::string& name, const Unit& unit, std::size_t at) {
        const Variable* note = own_.find(name);
        if (note == nullptr) return {};
        const Instruction& variable = module_.editor.definition(note->id);
        Id value = variable.words.size() > 4 ? variable.word(4) : 0;
        if (const auto store = stores_.find(note->id); store != stores_.end()) {
            value = store->second.word(2);
            module_.editor.replace(store->second);
        }
        module_.editor.remove(note->id);
        std::vector<std::uint64_t> scalars;
        if (!flatten(value, scalars))
            unit.tokens.fail(at, "its initializer and layout must be constants that glslang can work out");
        return scalars;
    }

    void read_notes(std::size_t number) {
        const Unit& unit = module_.shader.units[number];
        std::map<std::uint32_t, std::uint64_t> next_offsets;  // by binding
        for (std::size_t i = 0; i < unit.loose_uniforms.size(); ++i) {
            const LooseUniform& syntax = unit.loose_uniforms[i];
            const std::size_t at = syntax.name.value_or(syntax.slot.type.begin);
            const auto number_of = [&](std::string_view kind) -> std::optional<std::uint32_t> {
                const std::vector<std::uint64_t> scalars = take_note(note_name(kind, number, i), unit, at);
                if (scalars.empty()) return std::nullopt;
                if (scalars[0] > INT32_MAX) unit.tokens.fail(at, "its layout has a negative number");
                return static_cast<std::uint32_t>(scalars[0]);
            };
            learn(unit.text(at),
                  {number_of("Location"), take_note(note_name("Initial", number, i), unit, at)},
                  "another source file");
            if (!unit.tokens.is(syntax.slot.type.begin, "atomic_uint")) continue;
            std::uint64_t& next = next_offsets[number_of("Binding").value_or(0)];
            // In a list of names, the offset is the first one's.
            const std::optional<std::uint32_t> offset = number_of("Offset");
            if (offset && (i == 0 || unit.loose_uniforms[i - 1].end != syntax.end)) next = *offset;
            if (syntax.name) next += place_counter(unit.text(at), next);
        }
    }

    /// Returns its size.
    std::uint64_t place_counter(const std::string& name, std::uint64_t offset) {
        for (const Variable& block : own_.variables) {
            if (!block.name.starts_with(kCounterBlock)) continue;
            for (std::uint32_t i = 0; i + 2 < block.type.words.size(); ++i) {
                const spirv::Subject member{block.type.word(1), i};
                if (own_.declared.name(member) != name) continue;
                const std::uint64_t size =
                    own_.describe(module_.editor.definition(block.type.word(i + 2))).size;
                if (offset % 4 != 0 || offset + size > INT32_MAX)
                    module_.fail(name, "its offset must be a multiple of 4, within 2 GiB");
                claim(counters_[block.id], {name, offset, offset + size}, "offset");
                module_.editor.redecorate(member, Decoration::Offset, static_cast<std::uint32_t>(offset));
                return size;
            }
        }
        return 0;
    }

    void learn(const std::string& name, const Said& more, const std::string& source) {
        const auto found = uniforms_.find(name);
        if (found == uniforms_.end()) return;
        Said& said = found->second.said;
        if (said.location && more.location && said.location != more.location)
            module_.fail(name, "has another location in " + source);
        if (!said.initial.empty() && !more.initial.empty() && said.initial != more.initial)
            module_.fail(name, "has another initializer in " + source);
        if (more.location) said.location = more.location;
        if (!more.initial.empty()) said.initial = more.initial;
    }

    void compare_with(const StageModule& stage) {
        const std::map<std::string, std::string> counters = counters_of(stage);
        for (const auto& [name, block] : counters_of(own_)) {
            if (counters.contains(name) && counters.at(name) != block)
                module_.fail(name, "has another binding in " + stage.file);
        }
        for (const auto& [name, other] : uniforms_of(stage)) {
            const auto own = uniforms_.find(name);
            if (own == uniforms_.end()) {
                if (other.said.location) locations_.push_back(span_of(name, other));
                continue;
            }
            if (const auto different = difference(
                    own->second.type, other.type, stage.file,
                    other.variable->is_block && !other.member ? Match::Layout : Match::MemberNames))
                module_.fail(other.member ? name : other.variable->name, *different);
            if (own->second.count != other.count)
                module_.fail(other.variable->name, "has another length in " + stage.file);
            learn(name, other.said, stage.file);
        }
    }

    struct Span {
        std::string name;
        std::uint64_t first, end;
    };

    static Span span_of(const std::string& name, const Uniform& uniform) {
        const std::uint64_t first = uniform.said.location.value_or(0);
        return {name, first, first + uniform.count * locations_of(uniform.type)};
    }

    void claim(std::vector<Span>& taken, const Span& span, const std::string& what) const {
        for (const Span& other : taken) {
            if (other.name == span.name ? other.first != span.first
                                        : other.first < span.end && span.first < other.end)
                module_.fail(span.name, what + ' ' + std::to_string(span.first) + " clashes with that of '" +
                                            other.name + '\'');
        }
        taken.push_back(span);
    }

    void claim_locations(const std::string& name, const Uniform& uniform) {
        if (uniform.said.location) claim(locations_, span_of(name, uniform), "location");
    }

    Finishing& module_;
    StageModule& own_;
    std::map<std::string, Uniform> uniforms_;
    std::map<Id, Instruction> stores_;  ///< the first to each pointer
    std::set<Id> constants_;
    std::vector<Span> locations_;
    std::map<Id, std::vector<Span>> counters_;  ///< by block
};

}  // namespace

void finish_uniforms(Finishing& module) { Recorder(module).run(); }

}  // namespace whittle::glsl

#include "spirv/flow_rules.hpp"

#include "spirv/editor.hpp"
#include "spirv/operands.hpp"
#include "support/error.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <stdexcept>
#include <unordered_map>
#include <utility>

namespace whittle::spirv {
namespace {

using Index = std::uint32_t;

constexpr Index kNone = 0xFFFFFFFF;
/// The specification's universal limit.
constexpr Index kDeepestNesting = 1023;

struct Block {
    std::uint32_t first = 0;  // the offset of its label
    Instruction merge{};      // Op::Unknown if it has none
    Instruction last{};
    std::vector<Index> targets{};
    std::vector<Index> sources{};  // those before it that can be reached
    Index construct = kNone;       // the innermost around it; a header is outside its own
    // In the dominator tree, if it can be reached: its descendants are numbered from `order` on.
    Index dominator = kNone;
    Index order = 0;
    Index descendants = 1;
};

struct Construct {
    enum class Kind : std::uint8_t { Function, Selection, Switch, Case, Loop, Continue };

    Kind kind = Kind::Function;
    Index header = kNone;
    Index merge = kNone;
    Index next = kNone;  // a loop's continue target, or the case that a case falls into
    // The innermost constructs that a branch from here may leave.
    Index loop = kNone;
    Index choice = kNone;
    Index depth = 0;
    bool is_in_continue = false;
    bool has_back_edge = false;
};

/// What is known of the ids of a whole module.
struct Definitions {
    std::vector<std::uint32_t> offsets;  // by id: where an instruction within a block defines it, or 0
    std::vector<bool> is_wide;           // by id: a type or a value of more than 32 bits
};

/// It knows the forms that compilers write: the only cycles are loops, and paths meet only at merge blocks,
/// continue targets and cases. Each `false` means "not sure", and leaves the verdict to others.
class Flow {
    using Kind = Construct::Kind;

public:
    Flow(const Binary& binary, const Definitions& definitions, std::vector<Block> blocks)
        : binary_(binary), definitions_(definitions), blocks_(std::move(blocks)) {}

    bool is_sound() {
        if (!find_targets() || !sort_blocks() || !is_structured()) return false;
        find_dominators();
        const auto follows_dominator = [&](const Block& block) {
            return block.dominator == kNone || blocks_[block.dominator].first < block.first;
        };
        return std::ranges::all_of(blocks_, follows_dominator) && uses_are_dominated();
    }

private:
    Index block_of(Id label) const {
        const auto found = labels_.find(label);
        return found != labels_.end() ? found->second : kNone;
    }

    bool find_targets() {
        labels_.clear();
        starts_.clear();
        for (Index i = 0; i < blocks_.size(); ++i) {
            if (!labels_.emplace((*binary_.at(blocks_[i].first)).word(1), i).second) return false;
            starts_[blocks_[i].first] = i;
        }
        for (Block& block : blocks_) {
            block.targets.clear();
            const Instruction& last = block.last;
            const auto add = [&](std::size_t word) { block.targets.push_back(block_of(last.word(word))); };
            if (last.op == Op::Branch) add(1);
            if (last.op == Op::BranchConditional || last.op == Op::Switch) add(2);
            if (last.op == Op::BranchConditional) add(3);
            if (last.op == Op::Switch) {
                const std::size_t step = definitions_.is_wide.at(last.word(1)) ? 3 : 2;
                for (std::size_t word = 2 + step; word < last.words.size(); word += step) add(word);
            }
            // Nothing may branch to the first block, which the validator cannot see once that is split.
            const auto is_wrong = [](Index target) { return target == kNone || target == 0; };
            if (std::ranges::any_of(block.targets, is_wrong)) return false;
        }
        return true;
    }

    /// Into reverse postorder, in which every branch but a back edge goes forward. Each must be named by
    /// another.
    bool sort_blocks() {
        std::vector<Block> sorted;
        std::vector<bool> is_seen(blocks_.size());
        is_seen[0] = true;
        for (std::vector<std::pair<Index, std::size_t>> path{{0, 0}}; !path.empty();) {
            const Block& block = blocks_[path.back().first];
            const std::size_t named = block.merge.op == Op::LoopMerge        ? 2
                                      : block.merge.op == Op::SelectionMerge ? 1
                                                                             : 0;
            const std::size_t edge = path.back().second++;
            if (edge == named + block.targets.size()) {
                sorted.push_back(block);
                path.pop_back();
                continue;
            }
            const Index next =
                edge < named ? block_of(block.merge.word(1 + edge)) : block.targets[edge - named];
            if (next == kNone) return false;
            if (!is_seen[next]) path.emplace_back(next, 0);
            is_seen[next] = true;
        }
        if (sorted.size() != blocks_.size()) return false;
        blocks_.assign(sorted.rbegin(), sorted.rend());
        return find_targets();
    }

    /// Gives a later block, which nothing has led to yet, to a construct.
    bool claim(Index from, Index block, Index construct) {
        if (block == kNone || block <= from || blocks_[block].construct != kNone) return false;
        blocks_[block].construct = construct;
        return true;
    }

    Index open(Kind kind, Index outer, Index header, Index merge) {
        Construct inner = constructs_[outer];
        const auto self = static_cast<Index>(constructs_.size());
        inner.kind = kind;
        inner.header = header;
        inner.merge = merge;
        inner.next = kNone;
        inner.has_back_edge = false;
        inner.depth += kind == Kind::Case || kind == Kind::Continue ? 0 : 1;
        inner.is_in_continue |= kind == Kind::Continue;
        if (kind == Kind::Switch) inner.choice = self;
        if (kind == Kind::Loop) inner.loop = self;
        if (kind == Kind::Continue) inner.loop = kNone;
        if (kind == Kind::Loop || kind == Kind::Continue) inner.choice = kNone;
        constructs_.push_back(inner);
        return self;
    }

    /// Whether a branch from within a construct to `target` is one of the ways out of it.
    bool leaves(Index construct, Index target) {
        Construct& inner = constructs_[construct];
        if (inner.kind == Kind::Continue) return false;
        if (target == inner.merge || (inner.choice != kNone && target == constructs_[inner.choice].merge))
            return true;
        if (inner.loop != kNone &&
            (target == constructs_[inner.loop].merge || target == constructs_[inner.loop].next))
            return true;
        const Index other = blocks_[target].construct;
        const bool falls = inner.kind == Kind::Case && other != kNone && other != construct &&
                           constructs_[other].kind == Kind::Case &&
                           constructs_[other].choice == inner.choice && constructs_[other].header == target &&
                           (inner.next == kNone || inner.next == target);
        if (falls) inner.next = target;
        return falls;
    }

    bool enter_switch(Index index, Index construct) {
        const Index merge = constructs_[construct].merge;
        for (const Index target : blocks_[index].targets) {
            const Index own = blocks_[target].construct;
            const bool is_known =
                own != kNone && constructs_[own].kind == Kind::Case && constructs_[own].choice == construct;
            if (target != merge && !is_known &&
                !claim(index, target, open(Kind::Case, construct, target, merge)))
                return false;
        }
        return true;
    }

    /// A case that falls into another stands just before it among the targets. The default may lie between.
    bool falls_in_order(const Block& header) const {
        const std::vector<Index>& targets = header.targets;
        const Index merge = block_of(header.merge.word(1));
        const auto next_of = [&](Index target) {
            return target == merge ? kNone : constructs_[blocks_[target].construct].next;
        };
        const bool lists_default = std::ranges::count(targets, targets[0]) > 1;
        std::map<Index, Index> entered_from;
        for (std::size_t i = 0; i < targets.size(); ++i) {
            Index next = next_of(targets[i]);
            if (next != kNone && entered_from.try_emplace(next, targets[i]).first->second != targets[i])
                return false;
            if (next == targets[0] && !lists_default) next = next_of(next);
            if (i == 0 || next == kNone) continue;
            if (i + 1 == targets.size() || (targets[i + 1] != targets[i] && targets[i + 1] != next))
                return false;
        }
        return true;
    }

    bool follow(Index index) {
        const Block& block = blocks_[index];
        const Op op = block.last.op;
        const std::vector<Index>& targets = block.targets;
        Index construct = block.construct;
        if (op == Op::BranchConditional && targets[0] == targets[1]) return false;
        if (block.merge.op != Op::Unknown) {
            const Index merge = block_of(block.merge.word(1));
            if (targets.empty() || !claim(index, merge, construct)) return false;
            const Kind kind = block.merge.op == Op::LoopMerge ? Kind::Loop
                              : op == Op::Switch              ? Kind::Switch
                                                              : Kind::Selection;
            construct = open(kind, construct, index, merge);
            if (constructs_[construct].depth > kDeepestNesting) return false;
            if (kind == Kind::Switch) return enter_switch(index, construct);
        }
        if (op == Op::Switch) return false;
        if (block.merge.op == Op::LoopMerge) {
            const Index next = block_of(block.merge.word(2));
            const Index tail = open(Kind::Continue, construct, index, constructs_[construct].merge);
            constructs_[construct].next = next;
            // A loop of one block is its own continue construct.
            if (next == index) {
                construct = tail;
            } else if (!claim(index, next, tail)) {
                return false;
            }
        }
        // All of a continue construct must lead to its back edge.
        Construct& inner = constructs_[construct];
        if (targets.empty()) return !inner.is_in_continue;
        if (inner.kind == Kind::Continue && std::ranges::count(targets, inner.header) != 0) {
            const auto ends_round = [&](Index target) {
                return target == inner.header || target == inner.merge;
            };
            return !std::exchange(inner.has_back_edge, true) && std::ranges::all_of(targets, ends_round);
        }
        Index ways_on = 0;
        for (const Index target : targets) {
            if (target > index && leaves(construct, target)) continue;
            if (!claim(index, target, construct)) return false;
            ++ways_on;
        }
        return ways_on < 2 || block.merge.op == Op::SelectionMerge;
    }

    bool is_structured() {
        constructs_.emplace_back();
        blocks_[0].construct = 0;
        for (Index index = 0; index < blocks_.size(); ++index) {
            if (blocks_[index].construct == kNone || !follow(index)) return false;
        }
        return std::ranges::all_of(constructs_, [&](const Construct& construct) {
            return construct.kind == Kind::Continue
                       ? construct.has_back_edge
                       : construct.kind != Kind::Switch || falls_in_order(blocks_[construct.header]);
        });
    }

    bool is_reached(Index block) const { return block == 0 || blocks_[block].dominator != kNone; }

    /// A back edge changes nothing, so one pass in order will do.
    void find_dominators() {
        for (Index index = 0; index < blocks_.size(); ++index) {
            Block& block = blocks_[index];
            // From the last on, each source is near to what the later ones have in common.
            for (auto source = block.sources.rbegin(); source != block.sources.rend(); ++source) {
                Index other = *source;
                if (block.dominator == kNone) block.dominator = other;
                while (other != block.dominator) {
                    Index& later = other > block.dominator ? other : block.dominator;
                    later = blocks_[later].dominator;
                }
            }
            for (const Index target : block.targets) {
                if (target > index && is_reached(index)) blocks_[target].sources.push_back(index);
            }
        }
        for (auto index = static_cast<Index>(blocks_.size()); index-- > 1;) {
            if (is_reached(index))
                blocks_[blocks_[index].dominator].descendants += blocks_[index].descendants;
        }
        std::vector<Index> taken(blocks_.size(), 1);
        for (Block& block : blocks_) {
            if (block.dominator == kNone) continue;
            block.order = blocks_[block.dominator].order + taken[block.dominator];
            taken[block.dominator] += block.descendants;
        }
    }

    /// Whether a value may be used in a block.
    bool is_available(Id value, Index user) const {
        const std::uint32_t offset = definitions_.offsets.at(value);
        if (offset == 0 || !is_reached(user)) return true;
        if (offset < blocks_[0].first) return false;
        const Index owner = std::prev(starts_.upper_bound(offset))->second;
        if (offset > blocks_[owner].last.offset) return false;
        return is_reached(owner) && blocks_[user].order - blocks_[owner].order < blocks_[owner].descendants;
    }

    bool uses_are_dominated() const {
        std::vector<std::uint8_t> is_id;
        for (Index index = 0; index < blocks_.size(); ++index) {
            const Block& block = blocks_[index];
            for (auto at = binary_.at(block.first); at != binary_.end() && (*at).offset <= block.last.offset;
                 ++at) {
                const Instruction inst = *at;
                mark_id_operands(inst, is_id);
                for (std::size_t word = 1; word < is_id.size(); ++word) {
                    const bool is_incoming = inst.op == Op::Phi && word >= 3 && word % 2 == 1;
                    const Index user = is_incoming ? block_of(inst.word(word + 1)) : index;
                    if (user == kNone || (is_id[word] != 0 && !is_available(inst.words[word], user)))
                        return false;
                }
            }
        }
        return true;
    }

    const Binary& binary_;
    const Definitions& definitions_;
    std::vector<Block> blocks_;
    std::unordered_map<Id, Index> labels_;
    std::map<std::uint32_t, Index> starts_;  // by offset
    std::vector<Construct> constructs_;
};

bool is_terminator(Op op) {
    return op == Op::Branch || op == Op::BranchConditional || op == Op::Switch || op == Op::Return ||
           op == Op::ReturnValue || op == Op::Kill || op == Op::Unreachable ||
           op == Op::TerminateInvocation || op == Op::IgnoreIntersectionKHR || op == Op::TerminateRayKHR ||
           op == Op::EmitMeshTasksEXT;
}

/// The blocks of each function that has enough of them. One without an end has an Op::Unknown there.
std::vector<std::vector<Block>> find_functions(const Binary& binary, std::size_t least_blocks) {
    std::vector<std::vector<Block>> functions;
    std::vector<Block> blocks;
    for (const Instruction inst : binary) {
        if (inst.op == Op::Label) blocks.push_back({inst.offset});
        if (inst.op == Op::FunctionEnd && blocks.size() >= least_blocks)
            functions.push_back(std::exchange(blocks, {}));
        if (inst.op == Op::FunctionEnd) blocks.clear();
        if (blocks.empty() || blocks.back().last.op != Op::Unknown) continue;
        if (inst.op == Op::SelectionMerge || inst.op == Op::LoopMerge) blocks.back().merge = inst;
        if (is_terminator(inst.op)) blocks.back().last = inst;
    }
    return functions;
}

Definitions find_definitions(const Binary& binary) {
    Definitions found{std::vector<std::uint32_t>(binary.bound()), std::vector<bool>(binary.bound())};
    bool is_in_block = false;
    for (const Instruction inst : binary) {
        is_in_block = inst.op == Op::Label || (is_in_block && inst.op != Op::FunctionEnd);
        const OpInfo& op = info(inst.op);
        if (!op.has_result || inst.op == Op::Label) continue;
        const Id id = inst.word(op.has_type ? 2 : 1);
        found.offsets.at(id) = is_in_block ? inst.offset : 0;
        found.is_wide.at(id) =
            op.has_type ? found.is_wide.at(inst.word(1)) : inst.op == Op::TypeInt && inst.word(2) > 32;
    }
    return found;
}

/// Whether an instruction may name one of the `count` ids from the bound on. New labels would define it.
bool names_new_id(const Binary& binary, std::size_t count) {
    const auto is_new = [&](Id id) { return id >= binary.bound() && id - binary.bound() < count; };
    for (const Instruction inst : binary) {
        if (std::ranges::any_of(inst.words, is_new) && std::ranges::any_of(possible_ids(inst), is_new))
            return true;
    }
    return false;
}

/// The first block of each function that meets the rules.
std::vector<Block> find_sound_entries(const Binary& binary, std::size_t least_blocks) {
    std::vector<std::vector<Block>> functions = find_functions(binary, least_blocks);
    std::vector<Block> entries;
    try {
        const Definitions definitions = functions.empty() ? Definitions{} : find_definitions(binary);
        for (std::vector<Block>& blocks : functions) {
            const auto has_end = [](const Block& block) { return block.last.op != Op::Unknown; };
            Block entry = blocks.front();
            if (std::ranges::all_of(blocks, has_end) &&
                Flow(binary, definitions, std::move(blocks)).is_sound())
                entries.push_back(std::move(entry));
        }
    } catch (const Error&) {
        // An instruction that is malformed or unknown: the validator will name it.
    } catch (const std::out_of_range&) {
        // Likewise an id past the bound.
    }
    return entries;
}

}  // namespace

std::size_t CutOff::original_number(std::size_t instruction) const {
    return instruction -
           static_cast<std::size_t>(std::ranges::upper_bound(added, instruction) - added.begin());
}

CutOff cut_off_sound_flow(const Binary& binary, std::size_t least_blocks) {
    const std::vector<Block> entries = find_sound_entries(binary, least_blocks);
    if (entries.empty() || binary.bound() + entries.size() > kMaxIdBound ||
        names_new_id(binary, entries.size()))
        return {{binary.words().begin(), binary.words().end()}, {}};
    Editor editor(binary);
    CutOff result;
    auto entry = entries.begin();
    std::size_t number = 0;
    // The first block gets a new label. Its old one, which phis name, goes on its branch.
    for (const Instruction inst : binary) {
        ++number;
        if (inst.offset != (entry->merge.op != Op::Unknown ? entry->merge : entry->last).offset) continue;
        const Instruction label = *binary.at(entry->first);
        emit(editor.replace(label), Op::Label, editor.fresh());
        emit(editor.before(inst), Op::Unreachable);
        emit(editor.before(inst), Op::Label, label.word(1));
        result.added.insert(result.added.end(), {number, number + 1});
        number += 2;
        if (++entry == entries.end()) break;
    }
    result.words = editor.write();
    return result;
}

}  // namespace whittle::spirv

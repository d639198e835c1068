// Chooses new varyings for two stages, which hold only the lanes that are read, each once, in the fewest
// locations.
//
//   out vec3 normal;  out vec2 uv, copy;  out float fog;   =>   out vec4 normal_fog;  out vec2 uv;
#include "link/plan.hpp"
#include "link/values.hpp"

#include <set>

namespace whittle::link {

using namespace ir;

namespace {

bool is_same_scalar(const Type& a, const Type& b) {
    return a.lane_kind == b.lane_kind && a.is_signed == b.is_signed;
}

class Packer {
public:
    explicit Packer(Seam& seam)
        : seam_(seam),
          producer_(seam.producer),
          consumer_(seam.consumer),
          outputs_(producer_.outputs),
          inputs_(consumer_.inputs),
          stores_(producer_.module, outputs_),
          loads_(consumer_.module, inputs_) {}

    void run() {
        choose_variables();
        std::vector<std::vector<LaneMask>> needed;
        read_ = read_lanes(consumer_.module, inputs_, loads_, needed);
        const std::vector<LaneMask> read_before = read_;
        if (consumer_.model == ExecutionModel::Fragment && plan_.gathers &&
            producer_.model != ExecutionModel::Geometry && !consumer_.keeps_values() &&
            !needed[consumer_.entry()].empty()) {
            motion_.emplace(seam_, loads_, plan_.free_inputs, needed[consumer_.entry()]);
            if (!motion_->results.empty()) read_ = read_lanes(consumer_.module, inputs_, loads_, needed);
        }
        make_pieces();
        const Index locations = place_pieces();
        const bool gains = locations < seam_.locations || !plan_.results.empty() || !plan_.dropped.empty() ||
                           has_spare_lanes();
        const bool changes = gains && locations <= seam_.locations;
        if (seam_.options.optimize.explain) explain(changes, read_before);
        if (!changes) return drop_unmatched();
        seam_.locations = locations;
        apply(plan_, seam_, stores_, loads_, motion_ ? &*motion_ : nullptr);
    }

private:
    void choose_variables() {
        plan_.gathers = producer_.model == ExecutionModel::Vertex ||
                        producer_.model == ExecutionModel::TessellationEvaluation ||
                        producer_.model == ExecutionModel::Geometry;
        for (const Access& access : stores_.all) plan_.gathers &= access.function == producer_.entry();
        for (const Function& function : producer_.module.functions) {
            for (const Inst& inst : function.code) {
                plan_.gathers &= inst.op != Op::EmitStreamVertex &&
                                 (inst.op != Op::EmitVertex ||
                                  &function == &producer_.module.functions[producer_.entry()]);
            }
        }
        std::vector<bool> is_read(outputs_.variables.size());
        for (Index i = 0; i < inputs_.leaves.size(); ++i) {
            const Index variable = inputs_.leaves[i].variable;
            if (seam_.sources[i] != kNoLeaf && is_needed(variable))
                is_read[outputs_.leaves[seam_.sources[i]].variable] = true;
        }
        plan_.free_outputs.assign(outputs_.variables.size(), true);
        plan_.free_inputs.assign(inputs_.variables.size(), true);
        std::vector<bool> is_dropped(outputs_.variables.size());
        for (const Leaf& leaf : outputs_.leaves) {
            const Usage& usage = stores_.usage[leaf.variable];
            const Type type = producer_.module.type(leaf.type);
            const bool is_fixed = outputs_.variables[leaf.variable].is_fixed;
            if (!is_fixed && !usage.is_irregular && !type.is_storage_only && type.width <= 32 &&
                (plan_.gathers || !usage.is_read))
                continue;
            plan_.free_outputs[leaf.variable] = false;
            is_dropped[leaf.variable] = !is_fixed && !usage.is_read && !is_read[leaf.variable];
        }
        for (Index i = 0; i < inputs_.leaves.size(); ++i) {
            const Leaf& leaf = inputs_.leaves[i];
            if (is_needed(leaf.variable) && (!seam_.can_split(i) || loads_.usage[leaf.variable].is_irregular))
                plan_.free_inputs[leaf.variable] = false;
        }
        keep_sample_shading();
        while (spread_fixed(is_dropped)) {
        }
        for (Index i = 0; i < is_dropped.size(); ++i) {
            if (is_dropped[i]) plan_.dropped.push_back(outputs_.variables[i].ref);
        }
    }

    /// These make the pipeline invalid, so they go even if the rest stays as it is.
    void drop_unmatched() {
        for (Index i = 0; i < inputs_.leaves.size(); ++i) {
            const Index variable = inputs_.leaves[i].variable;
            if (seam_.sources[i] == kNoLeaf && !is_needed(variable))
                consumer_.module.global(inputs_.variables[variable].ref).is_kept = false;
        }
    }

    bool is_needed(Index input) const {
        return loads_.usage[input].is_read || inputs_.variables[input].is_fixed;
    }

    /// Drivers run a shader for each sample if it so much as declares such an input.
    void keep_sample_shading() {
        if (consumer_.model != ExecutionModel::Fragment) return;
        for (Index i = 0; i < inputs_.leaves.size(); ++i) {
            if ((inputs_.leaves[i].qualifiers & kSample) == 0 || seam_.sources[i] == kNoLeaf) continue;
            plan_.free_inputs[inputs_.leaves[i].variable] = false;
            return;
        }
    }

    /// What matches a variable that stays, or shares a location with it, stays too. Says whether any was
    /// added.
    bool spread_fixed(std::vector<bool>& is_dropped) {
        bool added = false;
        const auto fix_output = [&](Index variable) {
            added |= plan_.free_outputs[variable] || is_dropped[variable];
            plan_.free_outputs[variable] = is_dropped[variable] = false;
        };
        const auto stays = [&](Index variable) {
            return !plan_.free_outputs[variable] && !is_dropped[variable];
        };
        for (Index i = 0; i < inputs_.leaves.size(); ++i) {
            const Index input = inputs_.leaves[i].variable;
            if (seam_.sources[i] == kNoLeaf) {
                if (!plan_.free_inputs[input]) take(inputs_.leaves[i]);
                continue;
            }
            const Index output = outputs_.leaves[seam_.sources[i]].variable;
            if (!plan_.free_inputs[input]) fix_output(output);
            if (!plan_.free_inputs[input] || !stays(output) || !is_needed(input)) continue;
            plan_.free_inputs[input] = false;
            added = true;
        }
        for (const Leaf& leaf : outputs_.leaves) {
            if (stays(leaf.variable)) added |= take(leaf);
            if (taken_.contains(leaf.location) && plan_.free_outputs[leaf.variable])
                fix_output(leaf.variable);
        }
        return added;
    }

    bool take(const Leaf& leaf) {
        if (leaf.components > kLanes) taken_.insert(leaf.location + 1);
        return taken_.insert(leaf.location).second;
    }

    Class class_of(Qualifiers input, Qualifiers output, const Type& type) const {
        if (consumer_.model != ExecutionModel::Fragment) input &= static_cast<Qualifiers>(~kInterpolation);
        if ((input & kFlat) != 0) input &= static_cast<Qualifiers>(~(kNoPerspective | kCentroid));
        // Sample needs a capability, which the producer has only if it says so itself.
        const auto shared = static_cast<Qualifiers>(input & ~(kRelaxed | kInvariant | kSample));
        return {static_cast<Qualifiers>(input & ~kInvariant),
                static_cast<Qualifiers>(shared | (output & (kRelaxed | (input & kSample)))), type.width};
    }

    Index add_channel(Piece& piece, Channel channel) {
        piece.channels.push_back(static_cast<Index>(plan_.channels.size()));
        plan_.channels.push_back(channel);
        return piece.channels.back();
    }

    void make_pieces() {
        const std::vector<std::vector<Write>> writes = find_writes(producer_, stores_);
        plan_.channel_of_input.assign(inputs_.lane_count(), kNoChannel);
        for (Index i = 0; i < inputs_.leaves.size(); ++i) {
            const Leaf& in = inputs_.leaves[i];
            const Index source = seam_.sources[i];
            if (read_[i] == 0 || !plan_.free_inputs[in.variable] || source == kNoLeaf) continue;
            const Leaf& out = outputs_.leaves[source];
            const Type scalar = consumer_.module.type(consumer_.module.lane_type(in.type));
            Piece& piece = pieces_.emplace_back(Piece{class_of(in.qualifiers, out.qualifiers, scalar),
                                                      scalar,
                                                      {},
                                                      outputs_.variables[out.variable].vertices,
                                                      inputs_.variables[in.variable].vertices,
                                                      (out.qualifiers & kInvariant) != 0});
            for (Index lane = 0; lane < in.lanes; ++lane) {
                if ((read_[i] >> lane & 1) == 0) continue;
                const Index twin = find_twin(piece, writes[kLanes * source + lane], writes);
                plan_.channel_of_input[kLanes * i + lane] =
                    twin != kNoChannel ? twin : add_channel(piece, {false, source, lane});
            }
            if (piece.channels.empty()) pieces_.pop_back();
        }
        for (Index i = 0; motion_ && i < motion_->results.size(); ++i) {
            const Motion::Result& result = motion_->results[i];
            Module& module = consumer_.module;
            const Type scalar =
                module.type(module.lane_type(module.functions[consumer_.entry()][result.index].type));
            Piece& piece =
                pieces_.emplace_back(Piece{class_of(result.qualifiers, 0, scalar), scalar, {}, {}, {}});
            for (Index lane = 0; lane < kLanes; ++lane)
                plan_.results[result.index].push_back(
                    (result.lanes >> lane & 1) != 0 ? add_channel(piece, {true, i, lane}) : kNoChannel);
        }
    }

    Index find_twin(const Piece& piece, const std::vector<Write>& own,
                    const std::vector<std::vector<Write>>& writes) const {
        for (const Piece& other : pieces_) {
            if (other.kind != piece.kind || !is_same_scalar(other.scalar, piece.scalar) ||
                other.is_invariant != piece.is_invariant)
                continue;
            for (const Index number : other.channels) {
                if (writes[kLanes * plan_.channels[number].number + plan_.channels[number].lane] == own)
                    return number;
            }
        }
        return kNoChannel;
    }

    /// Returns how many locations are taken in all.
    Index place_pieces() {
        std::ranges::stable_sort(pieces_, std::greater(),
                                 [](const Piece& piece) { return piece.channels.size(); });
        Index location = 0;
        auto count = static_cast<Index>(taken_.size());
        while (!pieces_.empty()) {
            const Piece first = pieces_[0];
            // Types are mixed by passing their bits, which takes all 32 of them.
            const bool mixes =
                first.kind.width == 32 && ((first.kind.input | first.kind.output) & kRelaxed) == 0;
            const auto rest = std::stable_partition(pieces_.begin(), pieces_.end(), [&](const Piece& each) {
                return each.kind == first.kind && (mixes || is_same_scalar(each.scalar, first.scalar));
            });
            for (const std::vector<Piece>& bin : fill_locations({pieces_.begin(), rest})) {
                while (taken_.contains(location)) ++location;
                add_slots(bin, location++);
                ++count;
            }
            pieces_.erase(pieces_.begin(), rest);
        }
        return count;
    }

    /// First fit, from the longest down. Pieces are cut, and types mixed, only if that saves a location.
    std::vector<std::vector<Piece>> fill_locations(std::span<const Piece> pieces) const {
        std::vector<std::vector<Piece>> bins;
        std::vector<std::size_t> sizes;
        std::size_t total = 0;
        for (const Piece& piece : pieces) {
            std::size_t at = 0;
            while (at < bins.size() && (sizes[at] + piece.channels.size() > kLanes ||
                                        !is_same_scalar(bins[at][0].scalar, piece.scalar)))
                ++at;
            bins.resize(std::max(bins.size(), at + 1));
            sizes.resize(bins.size());
            bins[at].push_back(piece);
            sizes[at] += piece.channels.size();
            total += piece.channels.size();
        }
        const std::size_t fewest = (total + kLanes - 1) / kLanes;
        if (!plan_.gathers || bins.size() == fewest) return bins;
        bins.assign(fewest, {});
        std::size_t filled = 0;
        for (const Piece& piece : pieces) {
            for (const Index channel : piece.channels) {
                bins[filled++ / kLanes].emplace_back(piece).channels = {channel};
            }
        }
        return bins;
    }

    void add_slots(const std::vector<Piece>& bin, Index location) {
        Index component = 0;
        for (const Piece& piece : bin) {
            if (component == 0 || !plan_.gathers)
                plan_.slots.emplace_back(Slot{piece, location, component}).held.channels.clear();
            Piece& held = plan_.slots.back().held;
            held.is_invariant |= piece.is_invariant;
            if (!is_same_scalar(held.scalar, piece.scalar))
                held.scalar = consumer_.module.type(consumer_.module.int_type(false));
            for (const Index number : piece.channels) {
                plan_.channels[number].slot = static_cast<Index>(plan_.slots.size() - 1);
                plan_.channels[number].slot_lane = static_cast<Index>(held.channels.size());
                held.channels.push_back(number);
                ++component;
            }
        }
    }

    /// Whether either side declares more lanes than are passed.
    bool has_spare_lanes() const {
        const auto count = [](const Interface& side, const std::vector<bool>& is_free) {
            std::size_t lanes = 0;
            for (const Leaf& leaf : side.leaves) lanes += is_free[leaf.variable] ? leaf.lanes : 0;
            return lanes;
        };
        return std::max(count(outputs_, plan_.free_outputs), count(inputs_, plan_.free_inputs)) >
               plan_.channels.size();
    }

    void explain(bool changes, const std::vector<LaneMask>& read_before) {
        for (Index lane = 0; lane < outputs_.lane_count(); ++lane) {
            const Index leaf = lane / kLanes;
            const Variable& variable = outputs_.variables[outputs_.leaves[leaf].variable];
            const auto input =
                static_cast<Index>(std::ranges::find(seam_.sources, leaf) - seam_.sources.begin());
            const bool is_read =
                input < inputs_.leaves.size() && (read_before[input] >> lane % kLanes & 1) != 0;
            const Index number =
                is_read ? plan_.channel_of_input[kLanes * input + lane % kLanes] : kNoChannel;
            Fate& fate = seam_.fates[lane];
            if (!fate.text.empty()) continue;
            if (!changes) {
                fate.text = "stays as it is";
            } else if (!plan_.free_outputs[outputs_.leaves[leaf].variable] &&
                       std::ranges::count(plan_.dropped, variable.ref) == 0) {
                fate.text = "stays as it is, since its variable cannot be taken apart";
            } else if (number == kNoChannel) {
                fate = {is_read ? "is replaced by what the next stage computed from it"
                                : "is not read, and goes"};
            } else {
                const Channel& channel = plan_.channels[number];
                const Slot& slot = plan_.slots[channel.slot];
                const bool is_own = kLanes * channel.number + channel.lane == lane;
                fate.text =
                    (is_own ? "is now"
                            : "equals '" + producer_.name_of(outputs_, channel.number) + "', and is read") +
                    " at location " + std::to_string(slot.location);
                fate.component = "xyzw"[slot.component + channel.slot_lane];
            }
        }
    }

    Seam& seam_;
    Stage& producer_;
    Stage& consumer_;
    const Interface& outputs_;
    const Interface& inputs_;
    const Accesses stores_;
    const Accesses loads_;
    std::vector<LaneMask> read_;  ///< by the consumer's leaf
    std::set<Index> taken_;       ///< the locations of the variables that stay
    std::optional<Motion> motion_;
    std::vector<Piece> pieces_;
    Plan plan_;
};

}  // namespace

void pack(Seam& seam) { Packer(seam).run(); }

}  // namespace whittle::link

#include "check/shrink.hpp"

#include "check/blocks.hpp"
#include "check/values.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <deque>

namespace whittle::check {
namespace {

constexpr std::size_t kMostQuestions = 400;
/// A question runs both shaders on all the input, so a large input gets fewer.
constexpr std::size_t kMostBytesAsked = std::size_t{1} << 30;

struct Piece {
    std::uint8_t* at;
    std::uint8_t size;
    bool is_float;

    std::uint64_t get() const {
        std::uint64_t bits = 0;
        std::memcpy(&bits, at, size);
        return bits;
    }
    void set(std::uint64_t bits) const { std::memcpy(at, &bits, size); }
};

class Shrinker {
public:
    Shrinker(const Plan& plan, Case& input, const std::function<bool(const Case&)>& differs)
        : input_(input), differs_(differs) {
        add(plan.push, input.data.push);
        for (std::size_t i = 0; i < plan.contents.size(); ++i) add(plan.contents[i], input.data.resources[i]);
        std::size_t bytes = 1;
        for (const Bytes& resource : input.data.resources) bytes += resource.size();
        questions_ = static_cast<int>(std::min(kMostQuestions, kMostBytesAsked / bytes));
        for (auto& [key, port] : input.ports) {
            for (std::uint64_t& value : port.values)
                add(reinterpret_cast<std::uint8_t*>(&value), port.scalar);
        }
    }

    void drop_groups() {
        for (std::uint32_t& count : input_.data.groups) {
            // The least that still differs lies in [low, count].
            for (std::uint32_t low = 1; low < count;) {
                const std::uint32_t high = count;
                count = low + (high - low) / 2;
                if (ask()) continue;
                low = count + 1;
                count = high;
            }
        }
    }

    /// Halves, then quarters and so on, so that what is cut short is still the coarse part.
    void clear_values() {
        std::deque<std::span<const Piece>> open{pieces_};
        for (; !open.empty() && questions_ > 0; open.pop_front()) {
            const std::span<const Piece> part = open.front();
            std::vector<std::uint64_t> old;
            for (const Piece& piece : part) {
                old.push_back(piece.get());
                piece.set(0);
            }
            if (part.empty() || ask()) continue;
            for (std::size_t i = 0; i < part.size(); ++i) part[i].set(old[i]);
            if (part.size() > 1)
                open.insert(open.end(), {part.subspan(part.size() / 2), part.first(part.size() / 2)});
        }
    }

    void clear_bits() {
        for (const Piece& piece : pieces_) {
            for (std::uint64_t left = piece.is_float ? 0 : piece.get(); left != 0 && questions_ > 0;) {
                const std::uint64_t bit = std::bit_floor(left);
                left ^= bit;
                piece.set(piece.get() ^ bit);
                if (!ask()) piece.set(piece.get() ^ bit);
            }
        }
    }

private:
    /// With a step of 0 a loop may never end.
    void add(std::uint8_t* at, const Scalar& scalar) {
        const Piece piece{at, scalar.size, scalar.kind == workload::Channel::Float};
        if (scalar.role != LoopRole::Step && piece.get() != 0) pieces_.push_back(piece);
    }
    void add(const Contents& contents, Bytes& bytes) {
        for (const Scalar& scalar : contents.scalars) {
            if (!contents.is_given(scalar.offset)) add(&bytes[scalar.offset], scalar);
        }
    }
    bool ask() { return questions_-- > 0 && differs_(input_); }

    Case& input_;
    const std::function<bool(const Case&)>& differs_;
    std::vector<Piece> pieces_;
    int questions_ = 0;
};

}  // namespace

Case shrink(const Plan& plan, Case input, const std::function<bool(const Case&)>& differs) {
    Shrinker shrinker(plan, input, differs);
    if (plan.is_compute) shrinker.drop_groups();
    shrinker.clear_values();
    shrinker.clear_bits();
    if (plan.is_compute) shrinker.drop_groups();
    return input;
}

std::pair<std::vector<NamedValue>, std::size_t> nonzero_values(const Plan& plan, const Case& input,
                                                               std::size_t most) {
    std::vector<NamedValue> values;
    std::size_t count = 0;
    const auto add = [&](const Scalar& scalar, std::uint64_t bits, const auto& name) {
        if (bits != 0 && count++ < most) values.push_back({name(), show(scalar, bits)});
    };
    for (const Scalar& scalar : plan.push.scalars) {
        add(scalar, load_bits(input.data.push, scalar), [&] {
            return plan.push.name +
                   (plan.push.block ? path_to(*plan.push.block, scalar.offset).value_or("") : "");
        });
    }
    for (std::uint32_t i = 0; i < plan.contents.size(); ++i) {
        for (const Scalar& scalar : plan.contents[i].scalars) {
            add(scalar, load_bits(input.data.resources[i], scalar),
                [&] { return plan.contents[i].name + '.' + describe_place(plan, i, scalar.offset); });
        }
    }
    for (const auto& port : input.ports) {
        const std::vector<std::uint64_t>& all = port.second.values;
        for (std::size_t i = 0; i < all.size(); ++i) {
            add(port.second.scalar, all[i],
                [&] { return port.first + (all.size() > 1 ? " of invocation " + std::to_string(i) : ""); });
        }
    }
    return {values, count};
}

}  // namespace whittle::check

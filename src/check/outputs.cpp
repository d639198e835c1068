#include "check/outputs.hpp"

#include "check/values.hpp"

#include <fmt/core.h>

namespace whittle::check {
namespace {

using exec::Ending;
using exec::Port;
using Value = std::optional<std::uint64_t>;

/// Which port of one list stands for which of another. Those that share a key are matched in order.
struct Match {
    std::vector<std::pair<std::size_t, std::optional<std::size_t>>> pairs;
    std::vector<std::size_t> only_in_b;

    Match(std::span<const Port> a, std::span<const Port> b, bool takes_inputs) {
        const auto counts = [&](const Port& port) {
            return takes_inputs || port.storage == spirv::StorageClass::Output;
        };
        std::multimap<std::string_view, std::size_t> left;
        for (std::size_t i = 0; i < b.size(); ++i) {
            if (counts(b[i])) left.emplace(b[i].key, i);
        }
        for (std::size_t i = 0; i < a.size(); ++i) {
            if (!counts(a[i])) continue;
            const auto twin = left.lower_bound(a[i].key);
            const bool is_there = twin != left.end() && twin->first == a[i].key;
            pairs.emplace_back(i, is_there ? std::optional(twin->second) : std::nullopt);
            if (is_there) left.erase(twin);
        }
        for (const auto& [key, i] : left) only_in_b.push_back(i);
    }
};

class OutputComparer {
public:
    OutputComparer(const Outputs& a, const Outputs& b, double tolerance, Comparison& result)
        : a_(a), b_(b), tolerance_(tolerance), result_(result) {}

    void run() {
        // A dispatch that faults has no results.
        const std::vector<Ending>& endings = a_.invocations.endings;
        if (endings.empty() || b_.invocations.endings.size() != endings.size()) return;
        const auto count = static_cast<std::uint32_t>(endings.size());
        for (std::uint32_t lane = 0; lane < count && !result_.first; ++lane) compare_endings(lane);
        for (std::uint32_t lane = 0; lane < count && !result_.first; ++lane) {
            if (endings[lane] == Ending::Finished) compare_calls(lane);
        }
        const Match match(a_.ports, b_.ports, false);
        for (const auto& [i, twin] : match.pairs) {
            for (std::uint32_t lane = 0; lane < count && !result_.first; ++lane) {
                if (endings[lane] != Ending::Finished) continue;
                compare_values(a_.ports[i], a_.invocations.values[i][lane],
                               twin ? &b_.invocations.values[*twin][lane] : nullptr, lane);
            }
        }
        for (const std::size_t i : match.only_in_b) {
            for (std::uint32_t lane = 0; lane < count && !result_.first; ++lane) {
                if (endings[lane] == Ending::Finished)
                    refuse_extra(b_.ports[i], b_.invocations.values[i][lane], lane);
            }
        }
    }

private:
    void compare_endings(std::uint32_t lane) {
        static constexpr const char* kEndings[] = {"finished", "discarded", "a fault"};
        const Ending one = a_.invocations.endings[lane];
        const Ending other = b_.invocations.endings[lane];
        result_.wrote |= one == Ending::Discarded;
        if (one == other || one == Ending::Faulted) return;
        result_.first = {
            {},  "at its end", 0, "state", kEndings[static_cast<int>(one)], kEndings[static_cast<int>(other)],
            lane};
    }

    /// `y` is null if B has no such port.
    void compare_values(const Port& port, const Value& x, const Value* y, std::uint32_t lane) {
        if (!x) return;
        result_.wrote = true;
        const Scalar scalar = scalar_of(port);
        const Value other = y != nullptr ? *y : std::nullopt;
        if (other && (*x == *other || close(scalar, *x, *other, tolerance_, 1))) return;
        result_.first = {{},        port.key,         0,
                         port.name, show(scalar, *x), other ? show(scalar, *other) : "no defined value",
                         lane};
        result_.first->a_bits = *x;
        result_.first->size = scalar.size;
        result_.first->is_fault = !other && y != nullptr;
    }

    void refuse_extra(const Port& port, const Value& value, std::uint32_t lane) {
        if (value)
            result_.first = {{},  "at its end", 0, port.name, "no such output", show(scalar_of(port), *value),
                             lane};
    }

    static std::span<const exec::Call> calls_of(const Outputs& outputs, std::uint32_t lane) {
        const auto& calls = outputs.invocations.calls;
        std::span<const exec::Call> own;
        if (lane < calls.size()) own = calls[lane];
        // The last primitive ends by itself.
        while (!own.empty() &&
               (own.back().op == spirv::Op::EndPrimitive || own.back().op == spirv::Op::EndStreamPrimitive))
            own = own.first(own.size() - 1);
        return own;
    }

    void compare_calls(std::uint32_t lane) {
        const std::array both{calls_of(a_, lane), calls_of(b_, lane)};
        for (std::size_t i = 0; i < std::max(both[0].size(), both[1].size()); ++i) {
            const auto name = [&](std::size_t side) {
                return i < both[side].size() ? std::string("Op") + spirv::info(both[side][i].op).name
                                             : "none";
            };
            if (name(0) != name(1)) {
                result_.first = {{}, fmt::format("call {}", i + 1), 0, "instruction", name(0), name(1), lane};
            } else {
                compare_operands(both[0][i], both[1][i], lane);
                if (result_.first) result_.first->resource = fmt::format("call {} ({})", i + 1, name(0));
            }
            if (!result_.first) continue;
            result_.first->is_call = true;
            return;
        }
    }

    void compare_operands(const exec::Call& a, const exec::Call& b, std::uint32_t lane) {
        // An interlock shows nothing by itself.
        result_.wrote |=
            a.op != spirv::Op::BeginInvocationInterlockEXT && a.op != spirv::Op::EndInvocationInterlockEXT;
        const Match& match =
            matches_.try_emplace({a.ports.get(), b.ports.get()}, *a.ports, *b.ports, true).first->second;
        for (const auto& [i, twin] : match.pairs) {
            if (!result_.first)
                compare_values((*a.ports)[i], a.values[i], twin ? &b.values[*twin] : nullptr, lane);
        }
        for (const std::size_t i : match.only_in_b) {
            if (!result_.first) refuse_extra((*b.ports)[i], b.values[i], lane);
        }
    }

    const Outputs& a_;
    const Outputs& b_;
    double tolerance_;
    Comparison& result_;
    std::map<std::pair<const void*, const void*>, Match> matches_;  // by the ports of two calls
};

}  // namespace

Scalar scalar_of(const Port& port) {
    return {0, static_cast<std::uint8_t>(std::max(port.width / 8, 1)), port.kind, LoopRole::None};
}

void compare_outputs(const Outputs& a, const Outputs& b, double tolerance, Comparison& result) {
    OutputComparer(a, b, tolerance, result).run();
}

}  // namespace whittle::check

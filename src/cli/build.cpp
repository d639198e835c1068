#include "cli/stand_in.hpp"
#include "support/arguments.hpp"
#include "support/files.hpp"
#include "support/parallel.hpp"
#include "support/terminal.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstdio>

namespace whittle::cli {
namespace {

std::string counts_line(const std::string& name, std::size_t before, std::size_t after) {
    return name + ": " + std::to_string(before) + " -> " + std::to_string(after) + " instructions\n";
}

void print_counts(const std::vector<driver::Task>& tasks, const std::vector<driver::TaskResult>& results) {
    std::string text;
    std::size_t asked = 0;
    std::size_t before = 0;
    std::size_t after = 0;
    bool output_is_taken = false;
    for (std::size_t i = 0; i < tasks.size(); ++i) {
        output_is_taken |= tasks[i].output == kStandardStream || tasks[i].depfile == kStandardStream;
        if (!tasks[i].batch->count_instructions) continue;
        ++asked;
        if (!results[i].built) continue;
        text += counts_line(input_name(tasks[i].input.path), results[i].instructions_before,
                            results[i].instructions_after);
        before += results[i].instructions_before;
        after += results[i].instructions_after;
    }
    if (asked > 1) text += counts_line("total", before, after);
    if (output_is_taken) {
        std::fputs(text.c_str(), stderr);
    } else if (!text.empty()) {
        write_file(std::string(kStandardStream), text);
    }
}

/// What --print-after and --time-passes ask for. It goes to standard error, which no output takes.
void print_traces(const std::vector<driver::Task>& tasks, const std::vector<driver::TaskResult>& results) {
    std::optional<passes::Tally> tally;
    for (std::size_t i = 0; i < tasks.size(); ++i) {
        const passes::Watch& watch = tasks[i].batch->build.watch;
        const passes::Trace& trace = results[i].trace;
        if (watch.measures) (tally ? *tally : tally.emplace()) += trace.tally;
        const std::string name = input_name(tasks[i].input.path);
        if (!trace.printed.empty()) fmt::print(stderr, "; {}\n{}", name, trace.printed);
        for (std::size_t pass = 0; results[i].built && pass < passes::kPasses.size(); ++pass) {
            if (watch.prints_after[pass] && trace.tally.passes[pass].changes == 0)
                report({Severity::Note,
                        fmt::format("{} did not run, or changed nothing", passes::kPasses[pass].name), name});
        }
    }
    if (!tally) return;
    std::vector<std::pair<const char*, passes::Tally::Row>> rows{
        {"(read and write)", {0, 0, tally->other_time}}};
    passes::Tally::Seconds total = tally->other_time;
    for (std::size_t i = 0; i < passes::kPasses.size(); ++i) {
        if (tally->passes[i].runs + tally->passes[i].changes != 0)
            rows.emplace_back(passes::kPasses[i].name, tally->passes[i]);
        total += tally->passes[i].time;
    }
    std::ranges::stable_sort(rows, std::greater(), [](const auto& row) { return row.second.time; });
    fmt::print(stderr, "{:22} {:>10} {:>6} {:>8} {:>8}\n", "pass", "ms", "share", "runs", "changed");
    for (const auto& [name, row] : rows) {
        fmt::print(stderr, "{:22} {:10.3f} {:5.1f}% {:8} {:8}\n", name, 1e3 * row.time.count(),
                   total.count() > 0 ? 100 * row.time / total : 0, row.runs, row.changes);
    }
    fmt::print(stderr, "{:22} {:10.3f}\n", "total", 1e3 * total.count());
}

/// None for a blank line or a comment.
std::optional<driver::Batch> read_batch_line(BuildLine line, std::string_view text) {
    std::vector<std::string> arguments = split_arguments(text);
    if (arguments.empty()) return std::nullopt;
    const std::optional<Dialect> dialect = dialect_of(arguments[0]);
    if (dialect) arguments.erase(arguments.begin());
    if (!arguments.empty() && arguments[0] == "build" &&
        dialect.value_or(Dialect::Whittle) == Dialect::Whittle)
        arguments.erase(arguments.begin());
    if (std::ranges::count(arguments, "--help") + std::ranges::count(arguments, "-h") != 0)
        throw UsageError("a line cannot ask for help");
    std::optional<driver::Batch> batch =
        read_line(dialect.value_or(Dialect::Whittle), line, std::move(arguments));
    if (batch && std::ranges::count(batch->inputs, kStandardStream, &driver::BatchInput::path) != 0)
        throw UsageError("a line cannot read standard input");
    return batch;
}

/// Each line starts from `common`. Throws for the first that is wrong.
std::vector<driver::Batch> read_batch_file(const std::string& path, const BuildLine& common) {
    const std::string name = input_name(path);
    const std::string text = read_command_file(path);
    std::vector<std::string_view> lines;
    for (std::string_view rest = text; !rest.empty();) lines.push_back(take_line(rest));

    std::vector<std::unique_ptr<driver::Batch>> read(lines.size());
    parallel_for(lines.size(), common.threads, [&](std::size_t i) {
        const auto number = static_cast<std::uint32_t>(i + 1);
        try {
            std::optional<driver::Batch> batch = read_batch_line(common, lines[i]);
            if (!batch) return;
            batch->file = name;
            batch->line = number;
            read[i] = std::make_unique<driver::Batch>(std::move(*batch));
        } catch (const Error& error) {
            const std::string& other = error.diagnostic().file;
            throw UsageError(
                {Severity::Error, (other.empty() ? "" : other + ": ") + error.what(), name, number});
        }
    });
    std::vector<driver::Batch> batches;
    for (const auto& batch : read) {
        if (batch) batches.push_back(std::move(*batch));
    }
    return batches;
}

class Build : public Command {
public:
    void declare(Options& options) override {
        options.option("--batch", "FILE", "Run the command lines in this file, each with these options too",
                       batch_file_);
        line_.declare(options);
    }

    Exit run() override {
        if (batch_file_.empty()) return run_batches(std::vector{line_.finish()}, line_.threads);
        if (!line_.batch.inputs.empty() || !line_.batch.output.empty())
            throw UsageError("with --batch, the inputs and -o belong in its lines");
        return run_batches(read_batch_file(batch_file_, line_), line_.threads);
    }

private:
    BuildLine line_;
    std::string batch_file_;
};

}  // namespace

Exit run_batches(std::span<const driver::Batch> batches, unsigned threads) {
    const std::vector<driver::Task> tasks = driver::plan_tasks(batches, threads);
    const std::vector<driver::TaskResult> results = [&] {
        ProgressBar bar(tasks.size());
        return driver::run_tasks(tasks, threads, [&] { bar.advance(); });
    }();

    std::size_t failed = 0;
    for (const driver::TaskResult& result : results) {
        for (const Diagnostic& diagnostic : result.diagnostics) report(diagnostic);
        if (!result.printed.empty()) write_file(std::string(kStandardStream), result.printed);
        failed += result.built ? 0 : 1;
    }
    print_traces(tasks, results);
    print_counts(tasks, results);
    if (failed != 0 && tasks.size() > 1) {
        report({Severity::Note,
                std::to_string(failed) + " of " + std::to_string(tasks.size()) + " inputs failed",
                "whittle"});
    }
    const auto has_our_fault = [](const driver::TaskResult& result) {
        return std::ranges::any_of(result.diagnostics, is_internal);
    };
    if (failed != 0) return std::ranges::any_of(results, has_our_fault) ? Exit::NoVerdict : Exit::Failed;
    return std::ranges::any_of(results, &driver::TaskResult::has_no_verdict) ? Exit::NoVerdict : Exit::Done;
}

std::unique_ptr<Command> make_build() { return std::make_unique<Build>(); }

}  // namespace whittle::cli

// What one command line of `whittle build` asks for, and the tasks that come of one or many.
#pragma once

#include "driver/build.hpp"
#include "support/error.hpp"

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace whittle::driver {

/// The command line asks for something that cannot be. Commands exit with 2.
class UsageError : public Error {
public:
    using Error::Error;
};

enum class Warnings : std::uint8_t { Show, Hide, AreErrors };

/// What is made of an input. A later one overrides an earlier one, as in glslc.
enum class Product : std::uint8_t { Module, Assembly, Glsl, Preprocessed, Dependencies };

/// How a module is spelled.
enum class Format : std::uint8_t { Binary, Numbers, CList };

struct BatchInput {
    std::string path;
    std::optional<glsl::Stage> stage;
    std::string output_name{};  ///< in place of the one made from `path`
};

struct Batch {
    std::vector<BatchInput> inputs;
    BuildOptions build;
    std::string recipe;  ///< a file, whose choices are added to those
    Product product = Product::Module;
    Format format = Format::Binary;
    std::string output;      ///< for a single input
    std::string output_dir;  ///< with neither, outputs go to the current folder
    std::string header;      ///< the array's name, if the outputs are C headers
    bool write_depfile = false;
    std::string depfile;         ///< for a single input; otherwise the output's path and ".d"
    std::string depfile_target;  ///< otherwise the output's path
    Warnings warnings = Warnings::Show;
    bool count_instructions = false;
    bool explains = false;
    /// Called on what was built, before it is written. With Error the task fails. With Unsupported the output
    /// is written, but has no verdict.
    void (*check)(const BuildOptions&, const Input&, const spirv::Words&, Diagnostics&) = nullptr;
    /// If set, it is called for each task, to make its `Watch::search`.
    std::function<passes::Search()> make_search;
    /// Where the command line stands, if it is in a file.
    std::string file;
    std::uint32_t line = 0;
};

/// One input and where its outputs go.
struct Task {
    const Batch* batch = nullptr;
    BatchInput input;
    std::string output;
    std::string depfile;
    std::string target;  ///< of the rule in a depfile
    bool in_place = false;
    std::vector<std::string> written{};  ///< the identities of the output and the depfile
    std::vector<StageFile> siblings{};
};

/// One task for each distinct input of each batch. Throws UsageError if an output would land on another or on
/// an input. With 0 `threads`, here and below, all that are available are used.
std::vector<Task> plan_tasks(std::span<const Batch> batches, unsigned threads);

struct TaskResult {
    bool built = false;  ///< if not, the task's outputs are as they were
    bool has_no_verdict = false;
    Diagnostics diagnostics;
    std::string printed;  ///< for standard output
    passes::Trace trace;
    std::size_t instructions_before = 0;
    std::size_t instructions_after = 0;
};

/// The results are in the order of the tasks, and one that fails does not stop the others. `on_done` is
/// called after each, from its thread. Throws Error if an output folder cannot be made.
std::vector<TaskResult> run_tasks(const std::vector<Task>& tasks, unsigned threads,
                                  const std::function<void()>& on_done);

}  // namespace whittle::driver

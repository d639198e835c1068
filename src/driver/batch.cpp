#include "driver/batch.hpp"

#include "driver/depfile.hpp"
#include "driver/glsl_source.hpp"
#include "driver/host_code.hpp"
#include "driver/recipe.hpp"
#include "driver/uniform_header.hpp"
#include "support/files.hpp"
#include "support/parallel.hpp"
#include "support/paths.hpp"
#include "support/process.hpp"

#include <algorithm>
#include <new>
#include <numeric>
#include <set>

namespace whittle::driver {
namespace {

namespace fs = std::filesystem;
using Files = std::set<std::string>;

void apply(Warnings warnings, Diagnostics& diagnostics) {
    if (warnings == Warnings::Hide) {
        std::erase_if(diagnostics, [](const Diagnostic& each) { return each.severity != Severity::Error; });
    }
    for (Diagnostic& diagnostic : diagnostics) {
        if (warnings == Warnings::AreErrors && diagnostic.severity == Severity::Warning)
            diagnostic.severity = Severity::Error;
    }
}

/// What only shows once the input is read.
void refuse_to_replace_sources(const Task& task, const Input& input, const Files& written) {
    if (task.in_place && input.kind != InputKind::Binary)
        throw Error("the output would replace this source file");
    for (const std::string& include : input.includes) {
        if (written.contains(file_identity(include)))
            throw Error("an output would replace the include " + include);
    }
    const std::string& recipe = task.batch->recipe;
    if (!recipe.empty() && written.contains(file_identity(recipe)))
        throw Error("an output would replace the recipe " + recipe);
}

BuildOptions options_of(const Task& task) {
    BuildOptions options = task.batch->build;
    if (task.input.stage) options.input.glsl.stage = task.input.stage;
    options.input.siblings = task.siblings;
    return options;
}

std::string dependencies(const Task& task, const Input& input) {
    std::vector<std::string> sources = input.includes;
    if (task.input.path != kStandardStream) sources.insert(sources.begin(), task.input.path);
    if (!task.batch->recipe.empty()) sources.push_back(task.batch->recipe);
    const std::string& stated = task.batch->depfile_target;
    return depfile(stated.empty() ? escape_for_make(task.target) : stated, sources);
}

std::string spelled(const Batch& batch, const BuildOptions& options, const Input& input,
                    spirv::WordSpan words) {
    if (batch.product == Product::Assembly) return spirv::disassemble(words);
    if (batch.product == Product::Glsl) return glsl_source(words);
    if (!batch.header.empty()) {
        HostCode more = host_code(batch.header, input, options, words);
        more.host.insert(0, uniform_header(batch.header, {&words, 1}));
        return c_header(batch.header, words, more);
    }
    if (batch.format == Format::Numbers) return number_list(words) + '\n';
    if (batch.format == Format::CList) return '{' + number_list(words) + "}\n";
    return std::string(as_bytes(words));
}

void write_outputs(const Task& task, const Input& input, std::string_view bytes, TaskResult& result) {
    std::optional<StagedFile> output;
    if (task.output != kStandardStream) output.emplace(task.output, bytes);
    if (task.depfile == kStandardStream) {
        result.printed = dependencies(task, input);
    } else if (!task.depfile.empty()) {
        write_file(task.depfile, dependencies(task, input));
    }
    if (output) {
        output->commit();
    } else {
        result.printed += bytes;
    }
}

void explain(const Task& task, BuildOptions options, const Input& input, Diagnostics& diagnostics) {
    options.input.glsl.debug_info = true;
    OptimizeOptions& noting = options.optimize;
    noting.explain = true;
    noting.strip = false;
    Diagnostics said_before;
    const bool can_have_lines = input.kind == InputKind::Glsl && !file_identity(task.input.path).empty();
    const Input with_lines = can_have_lines ? load_input(task.input.path, options.input, said_before) : input;
    passes::Trace unwanted;
    for (Diagnostic& note : passes::optimize(edited(with_lines, options, said_before), noting,
                                             {.search = options.watch.search}, unwanted)
                                .diagnostics) {
        if (note.severity == Severity::Note) diagnostics.push_back(std::move(note));
    }
}

spirv::Words build_module(const Task& task, const BuildOptions& options, const Input& input,
                          TaskResult& result) {
    const Batch& batch = *task.batch;
    spirv::Words words = build(input, options, result.diagnostics, &result.trace);
    if (batch.explains) explain(task, options, input, result.diagnostics);
    try {
        if (batch.check != nullptr) batch.check(options, input, words, result.diagnostics);
    } catch (const Unsupported& reason) {
        result.has_no_verdict = true;
        result.diagnostics.push_back(
            {Severity::Warning, "not checked: " + reason.diagnostic().message, input.name});
    }
    if (batch.count_instructions) {
        result.instructions_before = spirv::count_body_instructions(input.words);
        result.instructions_after = spirv::count_body_instructions(words);
    }
    return words;
}

void build_task(const Task& task, const Files& written, TaskResult& result) {
    const Batch& batch = *task.batch;
    BuildOptions options = options_of(task);
    if (batch.make_search) options.watch.search = batch.make_search();
    const bool compiles = batch.product <= Product::Glsl;
    if (task.in_place) read_file(task.input.path, true);
    std::string bytes;
    const Input input = compiles
                            ? load_input(task.input.path, options.input, result.diagnostics)
                            : preprocess_input(task.input.path, options.input, bytes, result.diagnostics);
    refuse_to_replace_sources(task, input, written);
    if (compiles && !batch.recipe.empty()) {
        options.optimize =
            with_recipe(std::move(options.optimize),
                        read_recipe(read_file(batch.recipe), batch.recipe, input, result.diagnostics));
    }
    if (compiles) bytes = spelled(batch, options, input, build_module(task, options, input, result));
    if (batch.product == Product::Dependencies) bytes = dependencies(task, input);
    const auto is_warning = [](const Diagnostic& each) { return each.severity == Severity::Warning; };
    if (batch.warnings == Warnings::AreErrors && std::ranges::any_of(result.diagnostics, is_warning)) return;
    write_outputs(task, input, bytes, result);
    result.built = true;
}

TaskResult run_task(const Task& task, const Files& written) {
    TaskResult result;
    try {
        build_task(task, written, result);
    } catch (const Error& error) {
        result.diagnostics.push_back(error.diagnostic());
    } catch (const std::bad_alloc&) {
        result.diagnostics.push_back({Severity::Error, "out of memory", {}});
    } catch (const std::exception& error) {
        result.diagnostics.push_back({Severity::Error, std::string("internal error: ") + error.what(), {}});
    }
    for (Diagnostic& diagnostic : result.diagnostics) {
        if (diagnostic.file.empty()) diagnostic.file = input_name(task.input.path);
    }
    apply(task.batch->warnings, result.diagnostics);
    // Many lines may build one source, each with its own macros.
    if (!result.diagnostics.empty() && task.batch->line != 0)
        result.diagnostics.push_back({Severity::Note, "in this build", task.batch->file, task.batch->line});
    return result;
}

/// After a crash, the new worker skips what was built with nothing to say. Writes to a stream are counted
/// anew, so their tasks must run again.
bool need_not_run_again(const Task& task, const TaskResult& result) {
    const passes::Watch& watch = task.batch->build.watch;
    const bool wrote_files = !task.written[0].empty() && task.depfile.empty() == task.written[1].empty();
    const bool is_silent = result.diagnostics.empty() && result.printed.empty() && !result.has_no_verdict &&
                           result.instructions_before == 0 && !watch.measures && watch.prints_after.none();
    return result.built && is_silent && wrote_files;
}

}  // namespace

std::vector<TaskResult> run_tasks(const std::vector<Task>& tasks, unsigned threads,
                                  const std::function<void()>& on_done) {
    std::set<std::string> folders{""};
    Files written;
    for (const Task& task : tasks) {
        written.insert(task.written.begin(), task.written.end());
        if (folders.insert(task.batch->output_dir).second) make_folder(task.batch->output_dir);
    }
    written.erase("");

    // The largest go first, so that no thread is left alone with one at the end.
    std::vector<std::uintmax_t> sizes;
    sizes.reserve(tasks.size());
    for (const Task& task : tasks) {
        std::error_code unreadable;
        sizes.push_back(fs::file_size(to_path(task.input.path), unreadable));
    }
    std::vector<std::size_t> order(tasks.size());
    std::iota(order.begin(), order.end(), 0);
    std::stable_sort(order.begin(), order.end(),
                     [&](std::size_t a, std::size_t b) { return sizes[a] > sizes[b]; });

    std::vector<TaskResult> results(tasks.size());
    parallel_for(tasks.size(), threads, [&](std::size_t turn) {
        const Task& task = tasks[order[turn]];
        TaskResult& result = results[order[turn]];
        const std::string key = "built " + std::to_string(order[turn]);
        result.built = recall(key) != nullptr;
        if (!result.built) result = run_task(task, written);
        if (need_not_run_again(task, result)) remember(key);
        on_done();
    });
    return results;
}

}  // namespace whittle::driver

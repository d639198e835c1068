// From command lines to tasks whose files do not collide.
#include "driver/batch.hpp"
#include "driver/c_header.hpp"
#include "driver/program.hpp"
#include "support/files.hpp"
#include "support/parallel.hpp"
#include "support/paths.hpp"
#include "support/text.hpp"

#include <unordered_map>

namespace whittle::driver {
namespace {

[[noreturn]] void refuse(const Batch& batch, const std::string& cause) {
    throw UsageError({Severity::Error, cause, batch.file, batch.line});
}

bool only_preprocesses(const Batch& batch) { return batch.product >= Product::Preprocessed; }

std::string module_path(const Batch& batch, const BatchInput& input) {
    if (!batch.output.empty() && batch.product != Product::Dependencies) return batch.output;
    std::string name = input.output_name;
    if (name.empty()) {
        if (input.path == kStandardStream && !only_preprocesses(batch))
            refuse(batch, "standard input has no name to make an output's from: give -o");
        name = to_path(input.path).filename().string();
        if (!lower_case(name).ends_with(".spv")) name += ".spv";
        if (batch.product == Product::Assembly) name += "asm";
        if (batch.product == Product::Glsl) name.replace(name.size() - 3, 3, "glsl");
        if (!batch.header.empty()) name += ".h";
    }
    return (to_path(batch.output_dir) / to_path(name)).generic_string();
}

Task task_for(const Batch& batch, const BatchInput& input) {
    const std::string module = module_path(batch, input);
    Task task{&batch, input, module, {}, module};
    if (only_preprocesses(batch)) task.output = batch.output.empty() ? kStandardStream : batch.output;
    if (batch.product == Product::Dependencies) {
        if (!batch.depfile.empty()) task.output = batch.depfile;
    } else if (batch.write_depfile) {
        task.depfile = batch.depfile.empty() ? module + ".d" : batch.depfile;
    }
    return task;
}

void check_options(const Batch& batch) {
    const bool has_several = batch.inputs.size() > 1;
    if (!batch.output.empty() && !batch.output_dir.empty()) refuse(batch, "give -o or --out-dir, not both");
    if (has_several && !batch.output.empty()) refuse(batch, "-o takes one input: give --out-dir for several");
    if (has_several && !(batch.depfile.empty() && batch.depfile_target.empty()))
        refuse(batch, "-MF and -MT take one input: -MD alone writes a depfile beside each output");
    if (!batch.depfile_target.empty() && !batch.write_depfile && batch.product != Product::Dependencies)
        refuse(batch, "-MT needs -MD or -MF");
    if (batch.write_depfile && batch.output == kStandardStream && batch.product != Product::Dependencies &&
        (batch.depfile.empty() || batch.depfile == kStandardStream)) {
        refuse(batch, "with -o -, give the depfile's path with -MF");
    }
    if (batch.recipe == kStandardStream) refuse(batch, "--recipe needs a file");
    if (batch.check != nullptr && only_preprocesses(batch))
        refuse(batch, "-E and -M build nothing for --check");
    if (!batch.header.empty() && !is_c_name(batch.header))
        refuse(batch, "--header takes the name of a C array, and '" + batch.header + "' cannot be one");
    if (!batch.header.empty() && batch.format != Format::Binary)
        refuse(batch, "give --header or -mfmt, not both");
    if (batch.product == Product::Glsl && (!batch.header.empty() || batch.format != Format::Binary))
        refuse(batch, "--emit-glsl writes text, so it takes neither --header nor -mfmt");
    if (batch.product == Product::Glsl && batch.build.optimize.hoist)
        refuse(batch, "GLSL cannot hold the host's share of the work, so --emit-glsl cannot go with --hoist");
    if ((batch.product == Product::Assembly || batch.product == Product::Preprocessed) &&
        (!batch.header.empty() || batch.format != Format::Binary)) {
        refuse(batch, "-S and -E write text, so they take neither --header nor -mfmt");
    }
}

void add_tasks(const Batch& batch, std::vector<Task>& tasks) {
    const std::size_t first = tasks.size();
    for (const BatchInput& input : batch.inputs) tasks.push_back(task_for(batch, input));
    const glsl::Options& glsl = batch.build.input.glsl;
    if (!glsl.opengl) return;
    std::vector<StageFile> files;
    for (const BatchInput& input : batch.inputs)
        files.push_back({input.path, input.stage ? input.stage : glsl.stage});
    std::vector<std::vector<StageFile>> siblings = find_siblings(files);
    for (std::size_t i = 0; i < files.size(); ++i) tasks[first + i].siblings = std::move(siblings[i]);
}

struct Identities {
    std::string input, output, depfile;
};

/// Which task reads and writes each file.
class Claims {
public:
    Claims(const std::vector<Task>& tasks, const std::vector<Identities>& identities)
        : tasks_(tasks), identities_(identities) {
        for (std::size_t i = 0; i < tasks.size(); ++i) readers_.emplace(identities[i].input, i);
    }

    /// False if the same input, named before, has claimed the file already.
    bool claim(std::size_t i, const std::string& path, const std::string& identity, bool may_be_its_input) {
        if (identity.empty()) return true;
        const Task& task = tasks_[i];
        for (auto [reader, end] = readers_.equal_range(identity); reader != end; ++reader) {
            const Task& other = tasks_[reader->second];
            if (other.batch != task.batch) {
                refuse(*task.batch, path + " is the input of line " + std::to_string(other.batch->line) +
                                        ", and lines run in any order");
            }
            if (!may_be_its_input)
                refuse(*task.batch,
                       path + " would replace the input " + other.input.path + ": choose another output");
        }
        const auto [writer, is_new] = writers_.emplace(identity, i);
        if (is_new) return true;
        const Task& other = tasks_[writer->second];
        if (writer->second == i) refuse(*task.batch, "the output and the depfile are both " + path);
        if (other.batch != task.batch)
            refuse(*task.batch, "line " + std::to_string(other.batch->line) + " writes " + path + " too");
        if (identities_[writer->second].input == identities_[i].input &&
            other.input.stage == task.input.stage)
            return false;
        refuse(*task.batch,
               other.input.path + " and " + task.input.path + " would both be written to " + path);
    }

private:
    const std::vector<Task>& tasks_;
    const std::vector<Identities>& identities_;
    std::unordered_multimap<std::string, std::size_t> readers_;
    std::unordered_map<std::string, std::size_t> writers_;
};

}  // namespace

std::vector<Task> plan_tasks(std::span<const Batch> batches, unsigned threads) {
    std::vector<Task> wanted;
    for (const Batch& batch : batches) {
        check_options(batch);
        add_tasks(batch, wanted);
    }
    // Asking the file system about a small shader takes a fair part of the time to build it.
    std::vector<Identities> identities(wanted.size());
    parallel_for(wanted.size(), threads, [&](std::size_t i) {
        const Task& task = wanted[i];
        identities[i] = {file_identity(task.input.path), file_identity(task.output),
                         task.depfile.empty() ? "" : file_identity(task.depfile)};
    });

    Claims claims(wanted, identities);
    std::vector<Task> tasks;
    for (std::size_t i = 0; i < wanted.size(); ++i) {
        const Task& task = wanted[i];
        const Batch& batch = *task.batch;
        // Only -o can ask for a module to be optimized in place.
        const bool may_replace = !batch.output.empty() && batch.header.empty() &&
                                 batch.product == Product::Module && batch.format == Format::Binary;
        if (!claims.claim(i, task.output, identities[i].output, may_replace)) continue;
        claims.claim(i, task.depfile, identities[i].depfile, false);
        tasks.push_back(task);
        tasks.back().written = {identities[i].output, identities[i].depfile};
        tasks.back().in_place = !identities[i].output.empty() && identities[i].output == identities[i].input;
    }
    return tasks;
}

}  // namespace whittle::driver

// From command lines to jobs whose files do not collide.
#include "driver/batch.hpp"
#include "driver/c_header.hpp"
#include "driver/program.hpp"
#include "support/files.hpp"
#include "support/parallel.hpp"
#include "support/text.hpp"

#include <filesystem>
#include <unordered_map>

namespace whittle::driver {
namespace {

namespace fs = std::filesystem;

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
        name = fs::path(input.path).filename().string();
        if (!lower_case(name).ends_with(".spv")) name += ".spv";
        if (batch.product == Product::Assembly) name += "asm";
        if (!batch.header.empty()) name += ".h";
    }
    return (fs::path(batch.output_dir) / name).generic_string();
}

Job job_for(const Batch& batch, const BatchInput& input) {
    const std::string module = module_path(batch, input);
    Job job{&batch, input, module, {}, module};
    if (only_preprocesses(batch)) job.output = batch.output.empty() ? kStandardStream : batch.output;
    if (batch.product == Product::Dependencies) {
        if (!batch.depfile.empty()) job.output = batch.depfile;
    } else if (batch.write_depfile) {
        job.depfile = batch.depfile.empty() ? module + ".d" : batch.depfile;
    }
    return job;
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
    if (batch.check != nullptr && only_preprocesses(batch))
        refuse(batch, "-E and -M build nothing for --check");
    if (!batch.header.empty() && !is_c_name(batch.header))
        refuse(batch, "--header takes the name of a C array, and '" + batch.header + "' cannot be one");
    if (!batch.header.empty() && batch.format != Format::Binary)
        refuse(batch, "give --header or -mfmt, not both");
    if ((batch.product == Product::Assembly || batch.product == Product::Preprocessed) &&
        (!batch.header.empty() || batch.format != Format::Binary)) {
        refuse(batch, "-S and -E write text, so they take neither --header nor -mfmt");
    }
}

void add_jobs(const Batch& batch, std::vector<Job>& jobs) {
    const std::size_t first = jobs.size();
    for (const BatchInput& input : batch.inputs) jobs.push_back(job_for(batch, input));
    const glsl::Options& glsl = batch.build.input.glsl;
    if (!glsl.opengl) return;
    std::vector<StageFile> files;
    for (const BatchInput& input : batch.inputs)
        files.push_back({input.path, input.stage ? input.stage : glsl.stage});
    std::vector<std::vector<StageFile>> siblings = find_siblings(files);
    for (std::size_t i = 0; i < files.size(); ++i) jobs[first + i].siblings = std::move(siblings[i]);
}

struct Identities {
    std::string input, output, depfile;
};

/// Which job reads and writes each file.
class Claims {
public:
    Claims(const std::vector<Job>& jobs, const std::vector<Identities>& identities)
        : jobs_(jobs), identities_(identities) {
        for (std::size_t i = 0; i < jobs.size(); ++i) readers_.emplace(identities[i].input, i);
    }

    /// False if the same input, named before, has claimed the file already.
    bool claim(std::size_t i, const std::string& path, const std::string& identity, bool may_be_its_input) {
        if (identity.empty()) return true;
        const Job& job = jobs_[i];
        for (auto [reader, end] = readers_.equal_range(identity); reader != end; ++reader) {
            const Job& other = jobs_[reader->second];
            if (other.batch != job.batch) {
                refuse(*job.batch, path + " is the input of line " + std::to_string(other.batch->line) +
                                       ", and lines run in any order");
            }
            if (!may_be_its_input)
                refuse(*job.batch,
                       path + " would replace the input " + other.input.path + ": choose another output");
        }
        const auto [writer, is_new] = writers_.emplace(identity, i);
        if (is_new) return true;
        const Job& other = jobs_[writer->second];
        if (writer->second == i) refuse(*job.batch, "the output and the depfile are both " + path);
        if (other.batch != job.batch)
            refuse(*job.batch, "line " + std::to_string(other.batch->line) + " writes " + path + " too");
        if (identities_[writer->second].input == identities_[i].input && other.input.stage == job.input.stage)
            return false;
        refuse(*job.batch, other.input.path + " and " + job.input.path + " would both be written to " + path);
    }

private:
    const std::vector<Job>& jobs_;
    const std::vector<Identities>& identities_;
    std::unordered_multimap<std::string, std::size_t> readers_;
    std::unordered_map<std::string, std::size_t> writers_;
};

}  // namespace

std::vector<Job> plan_jobs(std::span<const Batch> batches, unsigned threads) {
    std::vector<Job> wanted;
    for (const Batch& batch : batches) {
        check_options(batch);
        add_jobs(batch, wanted);
    }
    // Asking the file system about a small shader takes a fair part of the time to build it.
    std::vector<Identities> identities(wanted.size());
    parallel_for(wanted.size(), threads, [&](std::size_t i) {
        const Job& job = wanted[i];
        identities[i] = {file_identity(job.input.path), file_identity(job.output),
                         job.depfile.empty() ? "" : file_identity(job.depfile)};
    });

    Claims claims(wanted, identities);
    std::vector<Job> jobs;
    for (std::size_t i = 0; i < wanted.size(); ++i) {
        const Job& job = wanted[i];
        const Batch& batch = *job.batch;
        // Only -o can ask for a module to be optimized in place.
        const bool may_replace = !batch.output.empty() && batch.header.empty() &&
                                 batch.product == Product::Module && batch.format == Format::Binary;
        if (!claims.claim(i, job.output, identities[i].output, may_replace)) continue;
        claims.claim(i, job.depfile, identities[i].depfile, false);
        jobs.push_back(job);
        jobs.back().written = {identities[i].output, identities[i].depfile};
        jobs.back().in_place = !identities[i].output.empty() && identities[i].output == identities[i].input;
    }
    return jobs;
}

}  // namespace whittle::driver

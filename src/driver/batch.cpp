#include "driver/batch.hpp"

#include "driver/depfile.hpp"
#include "driver/job_header.hpp"
#include "support/files.hpp"
#include "support/parallel.hpp"
#include "support/text.hpp"

#include <algorithm>
#include <filesystem>
#include <new>
#include <numeric>
#include <unordered_map>

namespace whittle::driver {
namespace {

namespace fs = std::filesystem;

std::string output_path(const Batch& batch, const std::string& input) {
    if (!batch.output.empty()) return batch.output;
    if (input == kStandardStream)
        throw UsageError("standard input has no name to make an output's from: give -o");
    std::string name = fs::path(input).filename().string();
    if (!lower_case(name).ends_with(".spv")) name += ".spv";
    if (!batch.header.empty()) name += ".h";
    return (fs::path(batch.output_dir) / name).generic_string();
}

void check_options(const Batch& batch) {
    if (!batch.output.empty() && !batch.output_dir.empty())
        throw UsageError("give -o or --out-dir, not both");
    if (batch.inputs.size() > 1 && !batch.output.empty())
        throw UsageError("-o takes one input: give --out-dir for several");
    if (batch.inputs.size() > 1 && !(batch.depfile.empty() && batch.depfile_target.empty())) {
        throw UsageError("-MF and -MT take one input: -MD alone writes a depfile beside each output");
    }
    if (!batch.depfile_target.empty() && !batch.write_depfile) throw UsageError("-MT needs -MD or -MF");
    if (batch.write_depfile && batch.output == kStandardStream &&
        (batch.depfile.empty() || batch.depfile == kStandardStream)) {
        throw UsageError("with -o -, give the depfile's path with -MF");
    }
    if (!batch.header.empty() && !is_c_name(batch.header)) {
        throw UsageError("--header takes the name of a C array, and '" + batch.header + "' cannot be one");
    }
}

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
void refuse_to_replace_sources(const Job& job, const Input& input) {
    if (job.in_place && input.kind != InputKind::Binary)
        throw Error("the output would replace this source file");
    if (input.includes.empty()) return;
    const std::string output = file_identity(job.output);
    const std::string depfile = job.depfile.empty() ? "" : file_identity(job.depfile);
    for (const std::string& include : input.includes) {
        const std::string identity = file_identity(include);
        if (identity == output || identity == depfile)
            throw Error("an output would replace the include " + include);
    }
}

InputOptions input_options(const Batch& batch, const Job& job) {
    InputOptions options = batch.build.input;
    if (job.input.stage) options.glsl.stage = job.input.stage;
    return options;
}

void write_outputs(const Batch& batch, const Job& job, const Input& input, spirv::WordSpan words) {
    BuildOptions options = batch.build;
    options.input = input_options(batch, job);
    const std::string header =
        batch.header.empty() ? ""
                             : c_header(batch.header, words, job_header(batch.header, input, options, words));
    StagedFile output(job.output, batch.header.empty() ? as_bytes(words) : header);
    if (!job.depfile.empty()) {
        std::vector<std::string> sources = input.includes;
        if (job.input.path != kStandardStream) sources.insert(sources.begin(), job.input.path);
        write_file(job.depfile,
                   depfile(batch.depfile_target.empty() ? escape_for_make(job.output) : batch.depfile_target,
                           sources));
    }
    output.commit();
}

void explain(const Batch& batch, const Job& job, InputOptions options, const Input& input,
             Diagnostics& diagnostics) {
    options.glsl.debug_info = true;
    OptimizeOptions noting = batch.build.optimize;
    noting.explain = true;
    noting.strip = false;
    Diagnostics said_before;
    const bool can_have_lines = input.kind == InputKind::Glsl && !file_identity(job.input.path).empty();
    for (Diagnostic& note :
         optimize(can_have_lines ? load_input(job.input.path, options, said_before).words : input.words,
                  noting)
             .diagnostics) {
        if (note.severity == Severity::Note) diagnostics.push_back(std::move(note));
    }
}

void build_job(const Batch& batch, const Job& job, JobResult& result) {
    const Input input = load_input(job.input.path, input_options(batch, job), result.diagnostics);
    refuse_to_replace_sources(job, input);
    const spirv::Words words = build(input, batch.build, result.diagnostics);
    if (batch.explains) explain(batch, job, input_options(batch, job), input, result.diagnostics);
    try {
        if (batch.check) batch.check(input, words, result.diagnostics);
    } catch (const Unsupported& reason) {
        result.has_no_verdict = true;
        result.diagnostics.push_back(
            {Severity::Warning, "not checked: " + reason.diagnostic().message, input.name});
    }
    const auto is_warning = [](const Diagnostic& each) { return each.severity == Severity::Warning; };
    if (batch.warnings == Warnings::AreErrors &&
        std::any_of(result.diagnostics.begin(), result.diagnostics.end(), is_warning)) {
        return;
    }
    if (batch.count_instructions) {
        result.instructions_before = spirv::count_body_instructions(input.words);
        result.instructions_after = spirv::count_body_instructions(words);
    }
    write_outputs(batch, job, input, words);
    result.built = true;
}

JobResult run_job(const Batch& batch, const Job& job) {
    JobResult result;
    try {
        build_job(batch, job, result);
    } catch (const Error& error) {
        result.diagnostics.push_back(error.diagnostic());
    } catch (const std::bad_alloc&) {
        result.diagnostics.push_back({Severity::Error, "out of memory", {}});
    } catch (const std::exception& error) {
        result.diagnostics.push_back({Severity::Error, std::string("internal error: ") + error.what(), {}});
    }
    for (Diagnostic& diagnostic : result.diagnostics) {
        if (diagnostic.file.empty()) diagnostic.file = input_name(job.input.path);
    }
    apply(batch.warnings, result.diagnostics);
    return result;
}

}  // namespace

std::vector<Job> plan_jobs(const Batch& batch) {
    check_options(batch);
    // Asking the file system about a small shader takes a fair part of the time to build it.
    struct Identities {
        std::string input, output, depfile;
    };
    std::vector<Job> wanted(batch.inputs.size());
    std::vector<Identities> identities(wanted.size());
    parallel_for(wanted.size(), batch.threads, [&](std::size_t i) {
        Job& job = wanted[i] = {batch.inputs[i], output_path(batch, batch.inputs[i].path), {}};
        if (batch.write_depfile) job.depfile = batch.depfile.empty() ? job.output + ".d" : batch.depfile;
        identities[i] = {file_identity(job.input.path), file_identity(job.output),
                         batch.write_depfile ? file_identity(job.depfile) : ""};
    });
    std::unordered_map<std::string, const std::string*> inputs;
    for (std::size_t i = 0; i < wanted.size(); ++i)
        inputs.emplace(identities[i].input, &batch.inputs[i].path);

    std::vector<Job> jobs;
    std::unordered_map<std::string, std::size_t> writers;
    for (std::size_t i = 0; i < wanted.size(); ++i) {
        Job& job = wanted[i];
        // False if the same input, named before, has claimed the file already.
        const auto claim = [&](const std::string& path, const std::string& identity, bool may_be_input) {
            if (identity.empty()) return true;
            if (const auto input = inputs.find(identity); input != inputs.end()) {
                if (!may_be_input) {
                    throw UsageError(path + " would replace the input " + *input->second +
                                     ": choose another output");
                }
                job.in_place = true;
            }
            const auto [writer, is_new] = writers.emplace(identity, i);
            if (is_new) return true;
            const std::size_t other = writer->second;
            if (other == i) throw UsageError("the output and the depfile are both " + path);
            if (identities[other].input == identities[i].input &&
                batch.inputs[other].stage == job.input.stage)
                return false;
            throw UsageError(batch.inputs[other].path + " and " + job.input.path +
                             " would both be written to " + path);
        };
        // Only -o can ask for a module to be optimized in place.
        if (!claim(job.output, identities[i].output, !batch.output.empty() && batch.header.empty())) continue;
        claim(job.depfile, identities[i].depfile, false);
        jobs.push_back(std::move(job));
    }
    return jobs;
}

std::vector<JobResult> run_jobs(const Batch& batch, const std::vector<Job>& jobs,
                                const std::function<void()>& on_done) {
    if (!batch.output_dir.empty()) make_folder(batch.output_dir);

    // The largest go first, so that no thread is left alone with one at the end.
    std::vector<std::uintmax_t> sizes;
    sizes.reserve(jobs.size());
    for (const Job& job : jobs) {
        std::error_code unreadable;
        sizes.push_back(fs::file_size(job.input.path, unreadable));
    }
    std::vector<std::size_t> order(jobs.size());
    std::iota(order.begin(), order.end(), 0);
    std::stable_sort(order.begin(), order.end(),
                     [&](std::size_t a, std::size_t b) { return sizes[a] > sizes[b]; });

    std::vector<JobResult> results(jobs.size());
    parallel_for(jobs.size(), batch.threads, [&](std::size_t turn) {
        results[order[turn]] = run_job(batch, jobs[order[turn]]);
        on_done();
    });
    return results;
}

}  // namespace whittle::driver

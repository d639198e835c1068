#include "kernel_run/astc_batch.hpp"

#include "astc/reference.hpp"
#include "kernel_run/astc_device.hpp"
#include "kernel_run/astc_pieces.hpp"
#include "media/bc_error.hpp"
#include "support/files.hpp"
#include "support/parallel.hpp"
#include "support/paths.hpp"
#include "support/png.hpp"
#include "support/text.hpp"

#include <mutex>

namespace whittle::astc {
namespace {

namespace fs = std::filesystem;
using kernels::Processor;

constexpr const char* kExtensions[] = {"png", "ktx2", "raw", "dds"};
constexpr std::size_t kDevicePiece = std::size_t{32} << 20, kThreadPiece = std::size_t{1} << 18;

std::string extension_of(const fs::path& path) {
    const std::string dotted = lower_case(path.extension().string());
    return dotted.empty() ? dotted : dotted.substr(1);
}

std::vector<FileTask> plan_folder(const Batch& batch, FileKind kind) {
    if (batch.output == kStandardStream)
        throw std::invalid_argument("the output of a folder must be a folder");
    std::vector<FileTask> tasks;
    std::error_code error;
    for (fs::recursive_directory_iterator at(to_path(batch.input), error), end; !error && at != end;
         at.increment(error)) {
        std::error_code ignored;
        if (at->is_directory(ignored)) {
            if (fs::equivalent(at->path(), to_path(batch.output), ignored)) at.disable_recursion_pending();
            continue;
        }
        const std::string extension = extension_of(at->path());
        const bool is_resource_fork = at->path().filename().string().starts_with("._");
        if (is_resource_fork || (extension != "astc" && extension != "ktx" && extension != "ktx2")) continue;
        fs::path output = to_path(batch.output) / at->path().lexically_relative(to_path(batch.input));
        output.replace_extension(kExtensions[static_cast<std::size_t>(kind)]);
        tasks.push_back({at->path().string(), output.string(), kind, true});
    }
    if (error) throw Error({Severity::Error, "cannot read the folder: " + error.message(), batch.input});
    if (tasks.empty())
        throw Error({Severity::Error, "the folder has no .astc, .ktx or .ktx2 file", batch.input});
    std::ranges::sort(tasks, {}, &FileTask::input);
    return tasks;
}

/// Whether an encoder made them in the HDR profile: some are HDR, and none is illegal.
bool are_hdr(std::string_view blocks, Footprint footprint) {
    constexpr std::uint32_t kHdrModes = 0xC88C;
    bool has_hdr = false;
    for (std::size_t at = 0; at < blocks.size(); at += kBlockSize) {
        const Bits bits(reinterpret_cast<const std::uint8_t*>(&blocks[at]));
        if (const std::optional<Header> header = read_header(bits, footprint)) {
            for (std::uint32_t i = 0; i < header->partitions; ++i)
                has_hdr |= bit(kHdrModes, header->endpoint_modes[i]) != 0;
        } else if (bits.get(0, 9) == 0x1FC) {
            has_hdr |= bits.get(9, 1) != 0;
        } else {
            return false;
        }
    }
    return has_hdr;
}

/// In each run of `count` parts of `size` bytes, puts the parts in the opposite order.
void reverse_parts(std::string& texels, std::size_t size, std::size_t count) {
    for (char* run = texels.data(); run != texels.data() + texels.size(); run += size * count) {
        for (std::size_t i = 0; i < count / 2; ++i)
            std::swap_ranges(run + i * size, run + (i + 1) * size, run + (count - 1 - i) * size);
    }
}

/// Applies what the metadata says to the first level, for a file that has none.
void make_plain(media::Texture& texture) {
    std::string& texels = texture.levels[0];
    const media::Shape& shape = texture.shape;
    const std::size_t size = element_size(target_of({0, 0, texture.profile, texture.target}));
    if (shape.right_first) reverse_parts(texels, size, shape.width);
    if (shape.bottom_first) reverse_parts(texels, size * shape.width, shape.height);
    if (shape.back_first) reverse_parts(texels, size * shape.width * shape.height, std::max(shape.depth, 1U));
    if (texture.swizzle == "rgba") return;
    // A texel's channels, and then 0 and 1.
    std::string choices =
        std::string(size + size / 4, '\0') + (size == 4 ? std::string("\xFF") : std::string("\0\x3C", 2));
    for (std::size_t at = 0; at < texels.size(); at += size) {
        texels.copy(choices.data(), size, at);
        for (std::size_t c = 0; c < 4; ++c)
            choices.copy(&texels[at + c * size / 4], size / 4,
                         std::string_view("rgba01").find(texture.swizzle[c]) * size / 4);
    }
}

class Converter {
public:
    Converter(const Batch& batch, unsigned threads) : batch_(batch), threads_(threads) {
        if (batch.processor == Processor::Cpu) return;
        try {
            gpu_.emplace(batch.device);
            if (batch.processor == Processor::Vulkan || !gpu_->is_software()) decoder_.emplace(*gpu_);
        } catch (const Unsupported&) {
            if (batch.processor == Processor::Vulkan) throw;
        }
    }

    /// Returns what there is to report.
    std::string convert(const FileTask& task) {
        media::AstcTexture texture = media::read_astc(read_file(task.input), input_name(task.input));
        const bool has_levels = task.kind == FileKind::Ktx2 || task.kind == FileKind::Dds;
        if (batch_.level || !has_levels) keep_one_level(texture, batch_.level.value_or(0));
        choose_format(texture, task.kind);

        media::Texture texels{texture.shape, texture.profile, std::vector<std::string>(texture.levels.size()),
                              texture.swizzle, texture.target};
        media::BcError error;
        for (std::size_t i = 0; i < texels.levels.size(); ++i) {
            decode(texture, i, texels.levels[i]);
            if (is_bc(texture.target)) error += error_of(texture, i, texels.levels[i]);
        }
        std::string& first = texels.levels[0];
        if (!has_levels) make_plain(texels);
        const std::string bytes =
            task.kind == FileKind::Ktx2  ? media::ktx2_file(texels)
            : task.kind == FileKind::Dds ? media::dds_file(texels)
            : task.kind == FileKind::Png
                ? encode_png_fast(first, texels.shape.width, texels.profile == WHITTLE_ASTC_SRGB)
                : std::move(first);
        if (task.makes_folder) make_folder(to_path(task.output).parent_path().string());
        write_file(task.output, bytes);
        return is_bc(texture.target) ? error.report(texture.target) : "";
    }

private:
    void choose_format(media::AstcTexture& texture, FileKind kind) const {
        texture.target = batch_.target;
        texture.profile = batch_.profile.value_or(texture.profile);
        if (!batch_.profile && texture.may_be_hdr &&
            are_hdr(texture.levels[0], footprint_of(texture.format()))) {
            if (!has_halves(texture.target))
                throw Error(
                    "it has HDR blocks: give --hdr (whose BC target is bc6h), or --ldr to decode them as "
                    "magenta");
            texture.profile = WHITTLE_ASTC_HDR;
        }
        kernels::require(check(texture.format()));
        if (texture.profile == WHITTLE_ASTC_HDR && kind == FileKind::Png)
            throw Error("the texture is HDR, which PNG cannot hold; write KTX2 or raw");
        const bool can_turn = kind != FileKind::Dds && !is_bc(texture.target);
        const bool can_swizzle = can_turn && texture.target != WHITTLE_ASTC_RGB9E5;
        if (kind != FileKind::Ktx2 && ((!can_turn && !texture.shape.is_plainly_ordered()) ||
                                       (!can_swizzle && texture.swizzle != "rgba")))
            throw Error("the output cannot hold its KTXorientation or KTXswizzle; write KTX2");
        if (kind == FileKind::Dds && texture.shape.depth != 0 &&
            texture.shape.layers * texture.shape.faces > 1)
            throw Error("DDS cannot hold an array of 3D textures; write KTX2");
    }

    /// Against the exact decode, a piece at a time.
    media::BcError error_of(const media::AstcTexture& texture, std::size_t index, std::string& blocks) const {
        whittle_astc_format exact = texture.format();
        exact.target = has_halves(texture.target) ? WHITTLE_ASTC_FLOAT16 : WHITTLE_ASTC_NATIVE;
        const std::vector<Piece> pieces = cut(texture, index, blocks, kThreadPiece);
        std::vector<media::BcError> errors(pieces.size());
        parallel_for(pieces.size(), threads_, [&](std::size_t i) {
            const auto& [level, from, made] = pieces[i];
            const std::size_t images = std::size_t{level.layers} * level.depth;
            const std::size_t size = std::size_t{level.width} * level.height * element_size(exact.target);
            std::string texels(size * images, '\0');
            kernels::require(whittle_astc_decode(exact, &level, 1, from.data(), from.size(), texels.data(),
                                                 texels.size()));
            for (std::size_t image = 0; image < images; ++image) {
                errors[i].add({&made[made.size() / images * image], made.size() / images},
                              {&texels[size * image], size}, level.width, level.height, texture.target);
            }
        });
        media::BcError sum;
        for (const media::BcError& each : errors) sum += each;
        return sum;
    }

    static void keep_one_level(media::AstcTexture& texture, std::uint32_t level) {
        if (level >= texture.levels.size())
            throw Error("there is no level " + std::to_string(level) + "; the last is " +
                        std::to_string(texture.levels.size() - 1));
        std::swap(texture.levels[0], texture.levels[level]);
        texture.levels.resize(1);
        media::Shape& shape = texture.shape;
        shape.width = shape.width_at(level);
        shape.height = shape.height_at(level);
        if (shape.depth != 0) shape.depth = std::max(shape.depth >> level, 1U);
    }

    void decode(const media::AstcTexture& texture, std::size_t index, std::string& texels) {
        if (gpu_ && decoder_) {
            try {
                for (const Piece& piece : cut(texture, index, texels, kDevicePiece)) {
                    const std::lock_guard lock(device_mutex_);
                    const kernels::Buffer blocks = gpu_->upload(piece.blocks);
                    const kernels::Buffer out = gpu_->device_buffer(piece.texels.size());
                    decoder_->record(texture.format(), {&piece.level, 1}, blocks, &out);
                    gpu_->download(out, piece.texels);
                }
                return;
            } catch (const Unsupported&) {
                if (batch_.processor == Processor::Vulkan) throw;
            }
        }
        const std::vector<Piece> pieces = cut(texture, index, texels, kThreadPiece);
        parallel_for(pieces.size(), threads_, [&](std::size_t i) {
            const Piece& piece = pieces[i];
            kernels::require(whittle_astc_decode(texture.format(), &piece.level, 1, piece.blocks.data(),
                                                 piece.blocks.size(), piece.texels.data(),
                                                 piece.texels.size()));
        });
    }

    const Batch& batch_;
    unsigned threads_;  ///< for one file
    std::mutex device_mutex_;
    std::optional<kernels::Gpu> gpu_;
    std::optional<DeviceDecoder> decoder_;
};

}  // namespace

std::optional<FileKind> file_kind(const std::string& extension) {
    const auto* found = std::ranges::find(kExtensions, lower_case(extension));
    if (found == std::end(kExtensions)) return std::nullopt;
    return static_cast<FileKind>(found - kExtensions);
}

std::vector<FileTask> plan_files(const Batch& batch) {
    const bool is_hdr = batch.profile == WHITTLE_ASTC_HDR;
    std::error_code ignored;
    const bool is_folder = batch.input != kStandardStream && fs::is_directory(to_path(batch.input), ignored);
    std::optional<FileKind> kind = batch.kind;
    if (!kind)
        kind = !is_folder ? file_kind(extension_of(to_path(batch.output)))
               : is_hdr || batch.target != WHITTLE_ASTC_NATIVE ? FileKind::Ktx2
                                                               : FileKind::Png;
    if (!kind) {
        if (batch.input != kStandardStream && !fs::exists(to_path(batch.input), ignored))
            read_file(batch.input);
        throw std::invalid_argument("'" + batch.output +
                                    "' does not end in .png, .ktx2, .dds or .raw; give --format");
    }
    if (is_hdr && kind == FileKind::Png)
        throw std::invalid_argument("PNG cannot hold HDR; write KTX2 or raw");
    if (batch.target != WHITTLE_ASTC_NATIVE && kind == FileKind::Png)
        throw std::invalid_argument("PNG cannot hold what --to makes; write KTX2, DDS or raw");
    if (const whittle_result result = check({4, 4, batch.profile.value_or(WHITTLE_ASTC_LDR), batch.target});
        kernels::failed(result))
        throw std::invalid_argument(result.cause);
    std::vector<FileTask> tasks =
        is_folder ? plan_folder(batch, *kind) : std::vector<FileTask>{{batch.input, batch.output, *kind}};

    std::map<std::string, std::string> taken;
    for (const FileTask& task : tasks) taken.emplace(file_identity(task.input), "the input " + task.input);
    for (const FileTask& task : tasks) {
        const auto [other, is_new] = taken.emplace(file_identity(task.output), "that of " + task.input);
        if (!is_new && !other->first.empty())
            throw std::invalid_argument("the output of " + task.input + " would replace " + other->second);
    }
    return tasks;
}

BatchResult decode_files(const Batch& batch, const std::vector<FileTask>& tasks,
                         const std::function<void()>& on_done) {
    const unsigned threads = batch.threads != 0 ? batch.threads : available_threads();
    Converter converter(
        batch, static_cast<unsigned>(kernels::divide_up(threads, std::max<std::size_t>(tasks.size(), 1))));
    std::vector<BatchResult> results(tasks.size());
    parallel_for(tasks.size(), threads, [&](std::size_t i) {
        const auto fail = [&](Diagnostic error, bool is_unsupported) {
            if (error.file.empty()) error.file = input_name(tasks[i].input);
            results[i] = {{error}, 1, is_unsupported ? 1U : 0U};
        };
        try {
            const std::string report = converter.convert(tasks[i]);
            if (!report.empty())
                results[i].diagnostics = {{Severity::Note, report, input_name(tasks[i].input)}};
        } catch (const Unsupported& error) {
            fail(error.diagnostic(), true);
        } catch (const Error& error) {
            fail(error.diagnostic(), false);
        } catch (const std::bad_alloc&) {
            fail({Severity::Error, "out of memory", {}}, false);
        }
        on_done();
    });
    BatchResult all;
    for (const BatchResult& result : results) {
        all.diagnostics.insert(all.diagnostics.end(), result.diagnostics.begin(), result.diagnostics.end());
        all.failed += result.failed;
        all.unsupported += result.unsupported;
    }
    return all;
}

}  // namespace whittle::astc

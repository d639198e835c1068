#include "host.hpp"

#include "support/error.hpp"
#include "support/files.hpp"

#include <dlfcn.h>
#include <fmt/core.h>

#include <barrier>
#include <cstring>
#include <sstream>
#include <thread>

namespace whittle::amdgpu {
namespace {

using Words = std::vector<std::uint32_t>;

// A buffer's descriptor is its address, its size, and a word that is not used. An access beyond it goes to a
// place that holds 0.
constexpr const char* kPrelude = R"(
@on_barrier = global ptr null
define internal ptr @place(<4 x i32> %buffer, i32 %offset, i32 %size, ptr %nowhere) {
  store i64 0, ptr %nowhere
  %pair = bitcast <4 x i32> %buffer to <2 x i64>
  %address = extractelement <2 x i64> %pair, i32 0
  %base = inttoptr i64 %address to ptr
  %bytes = extractelement <4 x i32> %buffer, i32 2
  %end = call i32 @llvm.uadd.sat.i32(i32 %offset, i32 %size)
  %inside = icmp ule i32 %end, %bytes
  %at = getelementptr i8, ptr %base, i32 %offset
  %result = select i1 %inside, ptr %at, ptr %nowhere
  ret ptr %result
}
)";

void replace_all(std::string& text, std::string_view from, std::string_view to) {
    for (std::size_t at = text.find(from); at != std::string::npos; at = text.find(from, at + to.size()))
        text.replace(at, from.size(), to);
}

/// `name` follows "llvm.amdgcn.".
std::string model_of(const std::string& name) {
    const std::string type = name.substr(name.rfind('.') + 1);
    if (name == "s.barrier")
        return "define void @model.s.barrier() {\n %wait = load ptr, ptr @on_barrier\n call void %wait()\n "
               "ret void\n}\n";
    if (name == "sqrt.f32" || name == "rsq.f32") {
        return fmt::format(
            "define float @model.{}(float %x) {{\n %root = call float @llvm.sqrt.f32(float %x)\n %rsq = fdiv "
            "float 1.0, %root\n ret float {}\n}}\n",
            name, name[0] == 's' ? "%root" : "%rsq");
    }
    const auto access = [&](const std::string& result, const std::string& first, const char* last,
                            const std::string& body) {
        return fmt::format(
            "define {} @model.{}({}<4 x i32> %buffer, i32 %offset, {}) {{\n %nowhere = alloca i64\n"
            " %at = call ptr @place(<4 x i32> %buffer, i32 %offset, i32 {}, ptr %nowhere)\n {}\n ret "
            "{}\n}}\n",
            result, name, first, last, std::stoi(type.substr(1)) / 8, body,
            result == "void" ? result : result + " %old");
    };
    constexpr const char* kRaw = "i32 %more, i32 %policy";
    if (name.starts_with("s.buffer.load") || name.starts_with("raw.buffer.load"))
        return access(type, "", name[0] == 's' ? "i32 %policy" : kRaw,
                      fmt::format("%old = load {}, ptr %at, align 1", type));
    if (name.starts_with("raw.buffer.store"))
        return access("void", type + " %new, ", kRaw, fmt::format("store {} %new, ptr %at, align 1", type));
    if (name.starts_with("raw.buffer.atomic.cmpswap")) {
        return access(type, type + " %new, " + type + " %expected, ", kRaw,
                      fmt::format("%both = cmpxchg ptr %at, {0} %expected, {0} %new seq_cst seq_cst\n %old = "
                                  "extractvalue {{{0}, i1}} %both, 0",
                                  type));
    }
    constexpr std::string_view kAtomic = "raw.buffer.atomic.";
    if (!name.starts_with(kAtomic)) throw Error("there is no model of " + name);
    std::string op = name.substr(kAtomic.size(), name.rfind('.') - kAtomic.size());
    op = op == "swap" ? "xchg" : op == "smin" || op == "smax" ? op.substr(1) : op;
    return access(type, type + " %new, ", kRaw,
                  fmt::format("%old = atomicrmw {} ptr %at, {} %new seq_cst", op, type));
}

/// A function that calls the shader with the contents of two files of registers.
std::string entry_of(const Lowered& lowered) {
    std::string loads;
    std::string arguments;
    for (const Argument& argument : lowered.arguments) {
        if (!argument.first_register) continue;
        const char file = argument.is_vector_register ? 'v' : 's';
        loads += fmt::format(
            " %at.{0}{1} = getelementptr i32, ptr %{0}, i32 {1}\n %{0}{1} = load {2}, ptr %at.{0}{1}, align "
            "4\n",
            file, *argument.first_register, argument.type);
        arguments += fmt::format("{}{} %{}{}", arguments.empty() ? "" : ", ", argument.type, file,
                                 *argument.first_register);
    }
    return "define void @entry(ptr %s, ptr %v) {\n" + loads + " call void @shader(" + arguments +
           ")\n ret void\n}\n";
}

std::string for_host(const std::string& ir, const Lowered& lowered) {
    constexpr std::string_view kIntrinsic = "@llvm.amdgcn.";
    std::string text = kPrelude + entry_of(lowered);
    std::istringstream lines(ir);
    for (std::string line; std::getline(lines, line);) {
        const std::size_t name = line.find(kIntrinsic);
        if (line.starts_with("declare") && name != std::string::npos) {
            text += model_of(
                line.substr(name + kIntrinsic.size(), line.find('(', name) - name - kIntrinsic.size()));
        } else if (!line.starts_with("target") && !line.starts_with("source_filename")) {
            text += line + '\n';
        }
    }
    replace_all(text, kIntrinsic, "@model.");
    replace_all(text, "\"target-cpu\"", "\"made-for\"");
    replace_all(text, "amdgpu_cs void @main", "internal void @shader");
    for (const char* word : {", addrspace(5)", " addrspace(5)", " addrspace(4)", " addrspace(3)", " inreg"})
        replace_all(text, word, "");
    return text;
}

std::barrier<>* workgroup = nullptr;

void put_address(std::uint32_t* to, const void* address) { std::memcpy(to, &address, sizeof address); }

}  // namespace

HostProgram::HostProgram(Lowered lowered, const Llvm& llvm) : lowered_(std::move(lowered)) {
    const std::string object = folder_.path("shader.o");
    const std::string library = folder_.path("shader.so");
    write_file(object, llvm.run("llc", "-O0 -filetype=obj -relocation-model=pic",
                                for_host(llvm.clean_up(lowered_.ir), lowered_)));
    run_shell(quote_for_shell(WHITTLE_C_COMPILER) + " -shared -o " + quote_for_shell(library) + ' ' +
                  quote_for_shell(object) + " -lm",
              {"LC_ALL", "C"}, std::nullopt, folder_.path("log"));
    library_ = dlopen(library.c_str(), RTLD_NOW | RTLD_LOCAL);
    if (library_ == nullptr)
        throw Error("cannot link or load the host's code: " + read_file(folder_.path("log")));
    void (*const wait)() = [] { workgroup->arrive_and_wait(); };
    std::memcpy(dlsym(library_, "on_barrier"), &wait, sizeof wait);
}

HostProgram::~HostProgram() { dlclose(library_); }

void HostProgram::dispatch(const exec::Resources& resources, workload::Extent groups) const {
    alignas(16) std::array<std::uint32_t, 256> table{};
    Words scalars(64);
    std::map<std::string, unsigned> registers;
    for (const Argument& argument : lowered_.arguments) {
        registers[argument.kind] = argument.first_register.value_or(0);
        std::uint32_t* place = argument.table_offset ? &table.at(*argument.table_offset / 4)
                                                     : &scalars.at(registers[argument.kind]);
        if (argument.kind == "table") put_address(place, table.data());
        for (std::uint32_t i = 0; argument.type == kBufferType && i < argument.count.value_or(1);
             ++i, place += argument.size()) {
            const std::span<std::uint8_t> bytes =
                argument.set_and_binding ? resources.bindings.at(*argument.set_and_binding).at(i).memory.bytes
                                         : resources.push_constants;
            put_address(place, bytes.data());
            place[2] = static_cast<std::uint32_t>(bytes.size());
        }
    }
    const auto set = [&](Words& file, const std::string& name, workload::Extent values) {
        for (std::size_t axis = 0; axis < 3 && registers.contains(name + "xyz"[axis]); ++axis)
            file[registers.at(name + "xyz"[axis])] = values[axis];
    };
    const auto place_of = [](std::uint32_t n, const workload::Extent& size) {
        return workload::Extent{n % size[0], n / size[0] % size[1], n / size[0] / size[1]};
    };
    const auto entry =
        reinterpret_cast<void (*)(const std::uint32_t*, const std::uint32_t*)>(dlsym(library_, "entry"));
    const workload::Extent& size = lowered_.group_size;
    set(scalars, "group_count_", groups);
    for (std::uint32_t group = 0; group < groups[0] * groups[1] * groups[2]; ++group) {
        set(scalars, "group_id_", place_of(group, groups));
        std::barrier<> barrier(size[0] * size[1] * size[2]);
        workgroup = &barrier;
        std::vector<std::jthread> threads;
        for (std::uint32_t lane = 0; lane < size[0] * size[1] * size[2]; ++lane) {
            const workload::Extent id = place_of(lane, size);
            Words vectors{id[0] | id[1] << 10 | id[2] << 20, 0, 0};
            set(vectors, "local_id_", id);
            threads.emplace_back([&, vectors] {
                entry(scalars.data(), vectors.data());
                barrier.arrive_and_drop();
            });
        }
    }
}

}  // namespace whittle::amdgpu

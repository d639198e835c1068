// What the writers of a module's globals and of its functions share.
#pragma once

#include "ir/module.hpp"
#include "ir/write.hpp"
#include "spirv/binary.hpp"

namespace whittle::ir {

/// A global is written if and only if something has asked for its id.
class WriteContext {
public:
    WriteContext(Module& source, EmptyArms arms) : module(source), empty_arms(arms) {}

    std::uint32_t fresh_id() { return bound++; }
    std::uint32_t id(Ref global) {
        if (!global.is_global()) malformed("a value is used where it is not defined");
        if (global.index() >= ids_.size()) ids_.resize(module.global_count());
        std::uint32_t& entry = ids_[global.index()];
        if (entry == 0) {
            entry = fresh_id();
            pending.push_back(global);
        }
        return entry;
    }
    bool is_used(Ref global) const {
        return global.is_global() && global.index() < ids_.size() && ids_[global.index()] != 0;
    }
    std::uint32_t glsl_set();
    void write_annotation(spirv::Words& out, const Annotation& annotation, std::uint32_t target);

    Module& module;
    EmptyArms empty_arms;
    std::uint32_t bound = 1;
    std::vector<Ref> pending;  ///< used, but not yet looked into
    /// Of the values in functions.
    spirv::Words names;
    spirv::Words decorations;

private:
    std::vector<std::uint32_t> ids_;
};

/// Appends one instruction; its word count is filled in when this goes out of scope.
class InstructionWriter {
public:
    InstructionWriter(spirv::Words& out, Op op) : out_(out), first_(out.size()) {
        out.push_back(spirv::info(op).opcode);
    }
    InstructionWriter(const InstructionWriter&) = delete;
    InstructionWriter& operator=(const InstructionWriter&) = delete;
    ~InstructionWriter() { out_[first_] |= static_cast<std::uint32_t>(out_.size() - first_) << 16; }

    InstructionWriter& operator<<(std::uint32_t word) {
        out_.push_back(word);
        return *this;
    }
    /// A number of `type`, as OpConstant and OpSwitch take it.
    void number(const Module& module, Ref type, std::uint64_t bits);

private:
    spirv::Words& out_;
    std::size_t first_;
};

spirv::Words write_function(WriteContext& context, const Function& function);

}  // namespace whittle::ir

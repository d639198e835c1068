#include "glsl/debug_places.hpp"

#include "spirv/debug_info.hpp"
#include "spirv/editor.hpp"
#include "spirv/source_text.hpp"

namespace whittle::glsl {
namespace {

using spirv::Id;
using spirv::Instruction;
using spirv::Op;

using namespace spirv::debug;

/// The word that holds a declaration's source, before its line and its column. 0 for other instructions.
std::size_t place_of(std::uint32_t instruction) {
    switch (instruction) {
    case kLexicalBlock: return 5;
    case kTypedef:
    case kTypeEnum:
    case kTypeComposite:
    case kTypeMember:
    case kGlobalVariable:
    case kFunctionDeclaration:
    case kFunction:
    case kLocalVariable: return 7;
    default: return 0;
    }
}

struct File {
    std::vector<Instruction> parts;  ///< the DebugSource, and those that continue it
    std::string text;
    std::vector<std::string> lines;
};

class Mender {
public:
    explicit Mender(spirv::WordSpan words) : editor_(words) {
        Id set = 0;
        File* latest = nullptr;
        for (const Instruction inst : editor_.binary()) {
            if (inst.op == Op::String) strings_[inst.word(1)] = inst;
            if (inst.op == Op::ExtInstImport && inst.string(2).starts_with("NonSemantic.Shader.DebugInfo"))
                set = inst.word(1);
            if ((inst.op != Op::ExtInst && inst.op != Op::ExtInstWithForwardRefsKHR) || inst.word(3) != set)
                continue;
            const bool has_text = inst.word(4) == kSource && inst.words.size() > 6;
            if (has_text) latest = &files_[inst.word(2)];
            if (latest != nullptr && (has_text || inst.word(4) == kSourceContinued)) {
                latest->parts.push_back(inst);
                latest->text += strings_.at(inst.words.back()).string(2);
            }
            if (inst.word(4) == kLine) lines_.push_back(inst);
            if (place_of(inst.word(4)) != 0) declarations_.push_back(inst);
        }
        for (auto& [id, file] : files_) file.lines = spirv::split_lines(file.text);
    }

    spirv::Words run() {
        for (const Instruction& line : lines_) {
            const Id source = line.word(5);
            if (!has(source, line.word(6), line.word(8)) || !has(source, line.word(7), line.word(9)))
                drop_text(source);
        }
        for (const Instruction& declaration : declarations_) mend(declaration);
        // Files with equal text share their strings.
        for (const auto& [id, file] : files_) {
            for (const Instruction& part : file.parts) unused_.erase(part.words.back());
        }
        for (const Id text : unused_) editor_.replace(strings_.at(text));
        return editor_.write();
    }

private:
    std::uint32_t number(Id constant) const { return editor_.definition(constant).word(3); }

    /// Both count from 1, and 0 is no place. A column may be just past the end of its line.
    bool has(Id source, Id line, Id column) const {
        const auto file = files_.find(source);
        if (file == files_.end() || number(line) == 0) return true;
        const std::vector<std::string>& lines = file->second.lines;
        return number(line) <= lines.size() &&
               (column == 0 || number(column) <= lines[number(line) - 1].size() + 1);
    }

    void drop_text(Id source) {
        const std::vector<Instruction>& parts = files_.at(source).parts;
        for (const Instruction& part : parts) {
            editor_.replace(part);
            unused_.insert(part.words.back());
        }
        spirv::append_instruction(editor_.replace(parts[0]), Op::ExtInst, parts[0].words.subspan(1, 5));
        files_.erase(source);
    }

    void mend(const Instruction& declaration) {
        const std::size_t at = place_of(declaration.word(4));
        const Id line = declaration.word(at + 1);
        if (has(declaration.word(at), line, declaration.word(at + 2))) return;
        // The module's own 0 may come too late.
        if (zero_ == 0) {
            const Instruction& type = editor_.definition(editor_.definition(line).word(1));
            spirv::emit(editor_.before(*editor_.binary().at(type.offset + type.words.size())), Op::Constant,
                        type.word(1), zero_ = editor_.fresh(), 0);
        }
        spirv::Words& mended = editor_.replace(declaration);
        mended.assign(declaration.words.begin(), declaration.words.end());
        mended[at + 2] = zero_;
        if (!has(declaration.word(at), line, 0)) mended[at + 1] = zero_;
    }

    spirv::Editor editor_;
    std::map<Id, File> files_;  ///< by DebugSource, if it has text
    std::vector<Instruction> lines_, declarations_;
    std::map<Id, Instruction> strings_;
    std::set<Id> unused_;  ///< strings
    Id zero_ = 0;
};

}  // namespace

spirv::Words mend_debug_places(spirv::WordSpan words) { return Mender(words).run(); }

}  // namespace whittle::glsl

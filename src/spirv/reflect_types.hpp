// Turns a module's type declarations into the trees that reflection shows.
#pragma once

#include "spirv/declarations.hpp"
#include "spirv/reflect.hpp"

namespace whittle::spirv::reflection {

class TypeReader {
public:
    explicit TypeReader(const Declarations& module) : module_(module) {}

    /// A variable or a member, whose type `user` names.
    Field field(Subject subject, std::uint32_t type_id, const Instruction& user);
    Type type(std::uint32_t id, const Instruction& user, Subject owner = {});

    /// Pointees are numbered as they are met, so their order is canonical only if that of the calls is. While
    /// this is off, every pointer has pointee 0.
    void number_pointees(bool on) { numbering_ = on; }
    /// The types that the numbers stand for.
    std::vector<Type> pointees();

private:
    void read_number(const Instruction& inst, Type& type) const;
    void read_vector_or_matrix(const Instruction& inst, Subject owner, Type& type);
    void read_array(const Instruction& inst, Subject owner, Type& type);
    void read_struct(const Instruction& inst, Type& type);
    void read_image(const Instruction& inst, Type& type);
    void read_pointer(const Instruction& inst, Type& type);
    void spend(std::size_t bytes);

    const Declarations& module_;
    std::vector<Instruction> pointers_;
    std::unordered_map<std::uint32_t, std::uint32_t> pointee_numbers_;
    bool numbering_ = true;
    std::size_t depth_ = 0;
    std::size_t spent_ = 0;
};

/// A text that differs for two fields whenever their reflection does, pointees aside. It breaks ties in
/// sorting.
std::string signature(const Field& field);

}  // namespace whittle::spirv::reflection

set(generated ${PROJECT_BINARY_DIR}/generated/spirv)
add_custom_command(
    OUTPUT ${generated}/enums.gen.hpp ${generated}/tables.gen.inc
    COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/generate_grammar.py
            ${WHITTLE_GRAMMAR_DIR} ${CMAKE_CURRENT_SOURCE_DIR}/overlay.json ${generated}
    DEPENDS generate_grammar.py overlay.json ${WHITTLE_GRAMMAR_DIR}/spirv.core.grammar.json
    COMMENT "Generating the SPIR-V grammar tables")
add_custom_target(whittle-grammar DEPENDS ${generated}/enums.gen.hpp)

# Words, instructions and their editor. It needs no Khronos library, so neither does the optimizer.
whittle_layer(spirv
    SOURCES
        binary.cpp
        coverage.cpp
        declarations.cpp
        edit.cpp
        editor.cpp
        evaluate.cpp
        fingerprint.cpp
        grammar.cpp
        host_program.cpp
        operands.cpp
        precise.cpp
        ${generated}/enums.gen.hpp
    PUBLIC whittle_support)
add_dependencies(whittle_spirv whittle-grammar)
target_include_directories(whittle_spirv PUBLIC ${PROJECT_BINARY_DIR}/generated)

# A module's interface, and the records that add to it.
whittle_layer(interface SOURCES opengl_records.cpp reflect.cpp reflect_types.cpp subroutines.cpp PUBLIC whittle_spirv)

if(WHITTLE_PROGRAM)
    # The same with its JSON.
    whittle_layer(reflect SOURCES reflect_json.cpp PUBLIC whittle_interface PRIVATE nlohmann_json::nlohmann_json)

    # Text and validation, through SPIRV-Tools.
    whittle_layer(spirv_tools
        SOURCES coverage_rules.cpp flow_rules.cpp members.cpp novelty.cpp source_text.cpp target.cpp text.cpp
                validate.cpp
        PUBLIC whittle_spirv whittle_system
        PRIVATE SPIRV-Tools whittle_reflect)
endif()

// One dispatch or draw, with all that it needs.
#pragma once

#include "workload/workload.hpp"

namespace whittle::workload {

struct Job {
    Layout layout;
    Pipeline pipeline;                  ///< its stages have no words
    std::vector<spirv::Words> modules;  ///< of each stage; valid
    Data data;
};

}  // namespace whittle::workload

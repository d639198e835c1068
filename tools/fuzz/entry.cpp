#include "fuzz.hpp"
#include "support/error.hpp"

#include <cstdint>

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    try {
        whittle::fuzz({reinterpret_cast<const char*>(data), size});
    } catch (const whittle::Error& error) {
        whittle::require(!error.diagnostic().message.empty(), "a refusal has a cause");
    }
    return 0;
}

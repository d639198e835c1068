#include "glsl/predefined.hpp"

#include "support/text.hpp"

#include <map>
#include <mutex>

namespace whittle::glsl {

std::optional<std::string> predefined_value(
    const std::string& version, std::string_view name, const std::string& settings,
    const std::function<std::string(const std::string&)>& preprocess) {
    constexpr std::string_view kMarker = "whittleValue";
    static std::mutex mutex;
    static std::map<std::string, std::optional<std::string>> answers;
    const std::string question = version + '\n' + std::string(kMarker) + ' ' + std::string(name) + '\n';
    if (const std::lock_guard lock(mutex); answers.contains(settings + question))
        return answers[settings + question];

    const std::string output = preprocess(question);
    std::optional<std::string> answer;
    if (const std::size_t at = output.rfind(kMarker); at != std::string::npos) {
        const std::string_view value = trim(std::string_view(output).substr(at + kMarker.size()));
        if (!value.empty() && value != name) answer = value;
    }
    const std::lock_guard lock(mutex);
    return answers[settings + question] = answer;
}

}  // namespace whittle::glsl

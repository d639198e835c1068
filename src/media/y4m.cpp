#include "media/y4m.hpp"

#include "support/error.hpp"
#include "support/text.hpp"

#include <algorithm>

namespace whittle::media {
namespace {

/// What follows C in a header, and its format. The first of a format is the one that is written.
using Chroma = std::pair<std::string_view, std::string_view>;
constexpr Chroma kChromas[] = {{"420jpeg", "i420"},  {"420", "i420"},   {"420mpeg2", "i420"},
                               {"420paldv", "i420"}, {"422", "i422"},   {"444", "i444"},
                               {"mono", "gray"},     {"420p10", "i010"}};

void read_field(std::string_view field, Y4mHeader& header) {
    const std::string value(field.substr(1, 40));
    if (field[0] == 'W' || field[0] == 'H') {
        (field[0] == 'W' ? header.width : header.height) = parse_number<std::uint16_t>(value).value_or(0);
    } else if (field[0] == 'F') {
        header.rate = value;
    } else if (field[0] == 'C') {
        const Chroma* found = std::ranges::find(kChromas, value, &Chroma::first);
        if (found == std::end(kChromas))
            throw Unsupported("the Y4M's format is C" + value +
                              ", and only 420, 422, 444, mono and 420p10 are read");
        header.format = found->second;
        if (value == "420mpeg2" || value == "420paldv") header.sitings[0] = vic::Siting::First;
        if (value == "420paldv") header.sitings[1] = vic::Siting::First;
    } else if (field == "XCOLORRANGE=FULL") {
        header.is_full_range = true;
    }
}

}  // namespace

Y4mHeader read_y4m(std::string_view bytes, std::vector<std::size_t>& starts) {
    std::string_view rest = bytes;
    std::string_view line = take_line(rest);
    if (!take_prefix(line, kY4mMagic)) throw Error("not a Y4M: it does not start with YUV4MPEG2");
    Y4mHeader header;
    while (!(line = trim(line)).empty()) {
        const std::string_view field = line.substr(0, line.find(' '));
        read_field(field, header);
        line.remove_prefix(field.size());
    }
    if (header.width == 0 || header.height == 0)
        throw Error("the Y4M's header lacks a valid width or height");

    const vic::Format& format = *vic::format_named(header.format);
    std::size_t size = 0;
    for (std::size_t i = 0; i < format.planes; ++i)
        size += std::size_t{format.row_size(i, header.width)} * format.row_count(i, header.height);
    do {
        const std::string frame = "frame " + std::to_string(starts.size()) + " of the Y4M";
        if (!take_line(rest).starts_with("FRAME")) throw Error(frame + " does not start with FRAME");
        if (rest.size() < size) throw Error(frame + " is cut short");
        starts.push_back(bytes.size() - rest.size());
        rest.remove_prefix(size);
    } while (!trim(rest).empty());
    return header;
}

std::string_view y4m_format(const vic::Format& format) {
    const auto sampling = [](const vic::Format& each) {
        return std::array{each.fields[1].bits, each.fields[1].shift_x, each.fields[1].shift_y};
    };
    const Chroma* found = std::ranges::find(kChromas, sampling(format), [&](const Chroma& each) {
        return sampling(*vic::format_named(each.second));
    });
    return format.is_yuv && found != std::end(kChromas) ? found->second : "";
}

std::string y4m_header(const Y4mHeader& header) {
    std::string_view chroma = std::ranges::find(kChromas, header.format, &Chroma::second)->first;
    if (header.format == "i420" && header.sitings[0] == vic::Siting::First)
        chroma = header.sitings[1] == vic::Siting::First ? "420paldv" : "420mpeg2";
    return std::string(kY4mMagic) + " W" + std::to_string(header.width) + " H" +
           std::to_string(header.height) + " F" + header.rate + " Ip A1:1 C" + std::string(chroma) +
           " XCOLORRANGE=" + (header.is_full_range ? "FULL\n" : "LIMITED\n");
}

}  // namespace whittle::media

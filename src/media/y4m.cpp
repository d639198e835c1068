#include "media/y4m.hpp"

#include "support/error.hpp"
#include "support/text.hpp"

#include <algorithm>

namespace whittle::media {
namespace {

void read_field(std::string_view field, Y4mHeader& header) {
    const std::string value(field.substr(1, 40));
    if (field[0] == 'W' || field[0] == 'H') {
        (field[0] == 'W' ? header.width : header.height) = parse_number<std::uint16_t>(value).value_or(0);
    } else if (field[0] == 'F') {
        header.rate = value;
    } else if (field[0] == 'I' && value != "p" && value != "?") {
        throw Unsupported("the Y4M is interlaced, and only progressive frames are read");
    } else if (field[0] == 'C' && value != "420" && value != "420jpeg" && value != "420mpeg2" &&
               value != "420paldv") {
        throw Unsupported("the Y4M's format is C" + value + ", and only 8-bit 4:2:0 is read");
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

    const std::size_t size = std::size_t{header.width} * header.height +
                             std::size_t{(header.width + 1) / 2} * ((header.height + 1) / 2) * 2;
    do {
        const std::string frame = "frame " + std::to_string(starts.size()) + " of the Y4M";
        if (!take_line(rest).starts_with("FRAME")) throw Error(frame + " does not start with FRAME");
        if (rest.size() < size) throw Error(frame + " is cut short");
        starts.push_back(bytes.size() - rest.size());
        rest.remove_prefix(size);
    } while (!trim(rest).empty());
    return header;
}

std::string y4m_header(const Y4mHeader& header) {
    return std::string(kY4mMagic) + " W" + std::to_string(header.width) + " H" +
           std::to_string(header.height) + " F" + header.rate +
           " Ip A1:1 C420jpeg XCOLORRANGE=" + (header.is_full_range ? "FULL\n" : "LIMITED\n");
}

}  // namespace whittle::media

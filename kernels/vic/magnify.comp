// The VIC compositor for one 4:2:0 slot whose filters are not bicubic, and which is not made smaller.
//
// It walks as scale.comp does. But all taps of its four columns are then in two words of a row, so it loads only
// those, and it does so a row before it needs them.
#version 450
#extension GL_GOOGLE_include_directive : require
#extension GL_EXT_control_flow_attributes : require

#define TAPS 2u
#define SINGLE
#include "walk.glsl"

// The five luma samples, or the three of chroma, that hold the taps of four columns.
struct Window {
    uvec2 words;      // of the first sample and of the last, in a row
    uint shift;       // of the first in its word
    uvec4 shares[3];  // by column. Of chroma: each sample's weight. Of luma: see luma_sums.
};

Window window_of(uint s, uint left, bool is_chroma, uint size) {
    Sampling axis = job.layers[s].across;
    Box shown = job.layers[s].shown;
    ivec4 positions = ivec4((is_chroma ? axis.chroma_origin : axis.origin) +
                            clamp(left + uvec4(0u, 1u, 2u, 3u), shown.left, shown.right - 1u) * axis.step);
    uvec4 t = uvec4(positions >> 8 & (axis.taps == 1u ? 0 : 255));
    uvec4 taps[2] = {uvec4(clamp(positions >> 16, axis.first, axis.last) >> int(is_chroma)),
                     uvec4(clamp((positions >> 16) + 1, axis.first, axis.last) >> int(is_chroma))};
    uint first = min(taps[0].x, taps[0].w);
    uint last = max(taps[1].x, taps[1].w);
    ASSUME(last - first < (is_chroma ? 3u : 5u));
    Plane plane = job.layers[s].planes[uint(is_chroma)];
    Window window = Window(uvec2(column_of(plane, first * size), column_of(plane, last * size)) / 4u,
                           first * size % 4u * 8u,
                           uvec4[3](uvec4(0u), uvec4(0u), uvec4(0u)));
    EACH_TAP(k, 2u) EACH_COLUMN(i) {
        uint at = taps[k][i] - first;
        uint weight = k == 0u ? 256u - t[i] : t[i];
        uint share = is_chroma ? at : at % 2u + at / 4u * 2u;
        if (!is_chroma && at < 2u) weight <<= 16;
        EACH_TAP(n, 3u) window.shares[n][i] += share == n ? weight : 0u;
    }
    return window;
}

uvec2 load_words(uint source, uint row, Window window) {
    return uvec2(source_word(source, row + window.words.x), source_word(source, row + window.words.y));
}

// Four bytes from the first sample on, and then the rest. A byte past the last sample may be any other.
uvec2 aligned(uvec2 words, Window window) {
    return uvec2((words.x >> window.shift) + words.y * (0x80000000u >> window.shift << 1), words.y >> window.shift);
}

// A product's high half has the sum for two samples: the first and third, or the second and fourth.
uvec4 luma_sums(uvec2 words, Window window) {
    uvec2 bytes = aligned(words, window);
    return ((bytes.x & 0xFF00FFu) * window.shares[0] + (bytes.x >> 8 & 0xFF00FFu) * window.shares[1] >> 16) +
           (bytes.y & 255u) * window.shares[2];
}

// Nothing may read or move the words at once, or the invocation would wait for them here.
void load_chroma(uint s, int y, Window window, inout uvec4 words) {
    words.xy = load_words(1u, source_row(s, 1u, y), window);
    if (job.layers[s].plane_count == 3u) words.zw = load_words(2u, source_row(s, 2u, y), window);
}

// Those of the second chroma byte are in the high halves.
uvec4 chroma_sums(uint s, uvec4 words, Window window) {
    uvec2 bytes = aligned(words.xy, window);
    uvec3 pairs = uvec3(bytes.x & 0xFFFFu, bytes.x >> 16, bytes.y & 0xFFFFu);
    pairs += (pairs & 0xFF00u) * 255u;
    [[dont_flatten]] if (job.layers[s].plane_count == 3u)
        pairs = unpacked(bytes.x).xyz + unpacked(aligned(words.zw, window).x).xyz * 0x10000u;
    return pairs.x * window.shares[0] + pairs.y * window.shares[1] + pairs.z * window.shares[2];
}

void paint(uint s, Box block, bool is_first, bool hides) {
    Sampling down = job.layers[s].down;
    Box shown = job.layers[s].shown;
    Conversion c = job.layers[s].conversion;
    ASSUME(job.layers[s].plane_count >= 2u && abs(int(down.step)) <= 0x10000);
    Window luma_window = window_of(s, block.left, false, 1u);
    Window chroma_window = window_of(s, block.left, true, 4u - job.layers[s].plane_count);
    bool goes_up = int(down.step) < 0;
    uint start = clamp(goes_up ? block.bottom - 1u : block.top, shown.top, shown.bottom - 1u);

    // The row whose words are loaded, and the sums of the two above it.
    int next = taps_at(down, start, false).first;
    int next_chroma = taps_at(down, start, true).first;
    uvec2 luma_words = load_words(0u, source_row(s, 0u, next), luma_window);
    uvec4 chroma_words = uvec4(0u);
    load_chroma(s, next_chroma, chroma_window, chroma_words);
    uvec4 luma[2] = {uvec4(0u), uvec4(0u)}, first[2] = luma, second[2] = luma;

    Pen pen = pen_at(block.left);
    [[dont_unroll]] for (uint done = 0u; done < block.bottom - block.top; ++done) {
        uint y = goes_up ? block.bottom - 1u - done : block.top + done;
        uint nearest = clamp(y, shown.top, shown.bottom - 1u);
        Taps taps = taps_at(down, nearest, false);
        Taps chroma = taps_at(down, nearest, true);
        [[dont_unroll]] while (next < taps.first + 2) {
            luma[0] = luma[1];
            luma[1] = luma_sums(luma_words, luma_window);
            luma_words = load_words(0u, source_row(s, 0u, ++next), luma_window);
        }
        [[dont_unroll]] while (next_chroma < chroma.first + 2) {
            uvec4 sums = chroma_sums(s, chroma_words, chroma_window);
            load_chroma(s, ++next_chroma, chroma_window, chroma_words);
            first = uvec4[2](first[1], sums & 0xFFFFu);
            second = uvec4[2](second[1], sums >> 16);
        }
        ivec4 l = ivec4(luma[0] * taps.weights.x + 32768u + luma[1] * taps.weights.y >> 16);
        ivec4 u = ivec4(first[0] * chroma.weights.x + 32768u + first[1] * chroma.weights.y >> 16);
        ivec4 v = ivec4(second[0] * chroma.weights.x + 32768u + second[1] * chroma.weights.y >> 16);
        uvec4 above;
        EACH_COLUMN(i) above[i] = finished(c, outer_terms(c, u[i], v[i]), l[i]);
        finish_row(s, pen, y, above, is_first, hides, done % 2u != 0u);
    }
}

// Filters that let the sampler do part of the sum. whittle has this file built in, and any GLSL compiler takes it.
// The sampler must filter linearly, with normalized coordinates. Each filter reads level 0, and the sampler's
// address mode decides the edges. docs/filters.md gives their errors.
#ifndef WHITTLE_FILTER_GLSL
#define WHITTLE_FILTER_GLSL

// The cubic B-spline: 16 texels in 4 fetches. `size` is that of the image, in texels.
vec4 whittle_bspline(sampler2D image, vec2 uv, vec2 size) {
    vec2 at = uv * size - 0.5, f = fract(at), s = 1.0 - f, centre = at - f + 0.5;
    // The weights of the outer texels, and of the pairs that they are in.
    vec2 first = s * s * s * (1.0 / 6.0), last = f * f * f * (1.0 / 6.0);
    vec2 low = first + 2.0 / 3.0 - f * f * (1.0 - 0.5 * f), high = 1.0 - low;
    vec2 texel = 1.0 / size, a = (centre - first / low) * texel, b = (centre + 1.0 + last / high) * texel;
    return low.y * (low.x * textureLod(image, a, 0.0) + high.x * textureLod(image, vec2(b.x, a.y), 0.0)) +
           high.y * (low.x * textureLod(image, vec2(a.x, b.y), 0.0) + high.x * textureLod(image, b, 0.0));
}

// Catmull-Rom: 16 texels in 8 fetches. The two texels in the middle of each side have negative weights. Four
// fetches add all 16 as if none had, and four more take those eight away twice.
vec4 whittle_catmull_rom(sampler2D image, vec2 uv, vec2 size) {
    vec2 at = uv * size - 0.5, f = fract(at), s = 1.0 - f, centre = at - f + 0.5, bulge = 0.5 * f * s;
    // Along an axis the weights are -s * bulge, s * (rise - bulge), f * (fall - bulge) and -f * bulge.
    vec2 rise = 0.5 + s * (2.5 - 2.0 * s), fall = 0.5 + f * (2.5 - 2.0 * f);
    vec2 low = s * rise, high = f * fall, inner = 1.0 + bulge, texel = 1.0 / size;
    vec2 a = (centre - bulge / rise) * texel, b = (centre + 1.0 + bulge / fall) * texel;
    vec4 sum = low.y * (low.x * textureLod(image, a, 0.0) + high.x * textureLod(image, vec2(b.x, a.y), 0.0)) +
               high.y * (low.x * textureLod(image, vec2(a.x, b.y), 0.0) + high.x * textureLod(image, b, 0.0));

    vec2 middle = (centre + f * (fall - bulge) / inner) * texel;
    vec2 before = (centre - 1.0) * texel, after = (centre + 2.0) * texel, sides = 2.0 * bulge * inner.yx;
    sum -= sides.x * (s.x * textureLod(image, vec2(before.x, middle.y), 0.0) +
                      f.x * textureLod(image, vec2(after.x, middle.y), 0.0));
    return sum - sides.y * (s.y * textureLod(image, vec2(middle.x, before.y), 0.0) +
                            f.y * textureLod(image, vec2(middle.x, after.y), 0.0));
}

// One pass of a Gaussian blur: 2 * radius + 1 texels in radius + 1 fetches. `uv` is the centre of a texel, and
// `texel` the way to the next along one axis. `sigma` is in texels, and above 0.
vec4 whittle_gaussian(sampler2D image, vec2 uv, vec2 texel, float sigma, int radius) {
    float falloff = -0.5 / (sigma * sigma), total = exp(falloff * float(radius * radius));
    vec4 sum = total * textureLod(image, uv + float(radius) * texel, 0.0);
    for (int i = -radius; i < radius; i += 2) {
        float second = exp(falloff * float((i + 1) * (i + 1))), pair = exp(falloff * float(i * i)) + second;
        sum += pair * textureLod(image, uv + (float(i) + second / max(pair, 1e-30)) * texel, 0.0);
        total += pair;
    }
    return sum * (1.0 / total);
}

// One pass of a box blur, in the same way.
vec4 whittle_box(sampler2D image, vec2 uv, vec2 texel, int radius) {
    vec4 sum = 0.5 * textureLod(image, uv + float(radius) * texel, 0.0);
    for (int i = -radius; i < radius; i += 2) sum += textureLod(image, uv + (float(i) + 0.5) * texel, 0.0);
    return sum * (2.0 / float(2 * radius + 1));
}

#endif

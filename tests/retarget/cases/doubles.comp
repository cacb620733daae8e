#version 450
// Doubles in every kind of memory. `precise` keeps the original from fusing, and the matrices hold small integers.
layout(local_size_x = 8) in;
layout(binding = 0) buffer Inputs { ivec4 words[]; };
layout(binding = 1) buffer Outputs { dvec3 sums[16]; dmat3x2 turns[16]; dvec4 scalars[16]; vec2 singles[16]; ivec4 whole[16]; };
shared dvec2 kept[8];

void main() {
    uint i = gl_GlobalInvocationID.x, own = gl_LocalInvocationID.x;
    ivec4 w = words[i];
    precise dvec3 v = dvec3(w.xyz) * 0.001lf + 0.1lf;
    v[w.w & 1] -= 1e9lf;
    kept[own] = v.xy;
    barrier();
    precise dvec3 sum = v * v.zxy - dvec3(kept[7 - own], double(uint(w.w)));
    sums[i] = sum;

    dmat2 m = dmat2(1, w.x >> 28, 0, 2);
    m[1][w.y & 1] *= 2.0lf;
    turns[i] = inverse(m) * outerProduct(dvec2(w.zw >> 27), dvec3(w.xyz >> 29)) + 100.0lf;
    int exponent;
    scalars[i] = dvec4(determinant(m), frexp(v.x, exponent), ldexp(v.y, w.z >> 24), clamp(fract(v.z), 0.25lf, 0.75lf));
    singles[i] = vec2(v.xz) + float(sqrt(double(w.x >> 8) * double(w.x >> 8)));
    // Without AVX-512, lavapipe rounds only doubles below 2^24, so the original would be wrong.
    whole[i] = ivec4(floor(v.x * 0.0009765625lf), roundEven(v.y * 0.0009765625lf), exponent, int(v.x < v.z) + int(sign(v.y)) + int(unpackDouble2x32(v.z).x));
}

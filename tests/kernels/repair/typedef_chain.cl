// A typedef of a typedef, both used rightly too.
__constant uint table[8] = {3u, 14u, 15u, 92u, 65u, 35u, 89u, 79u};
typedef __constant uint *words;
typedef words row;
__kernel void run(__global const uint *in, __global uint *out) {
  uint i = get_global_id(0);
  row t = table, p = in + i;
  out[i] = p[1] + t[i & 7u];
}

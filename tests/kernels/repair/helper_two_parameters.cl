// Each pair of spaces needs its own copy.
__constant uint table[8] = {3u, 14u, 15u, 92u, 65u, 35u, 89u, 79u};
uint dot2(__constant uint *a, __constant uint *b) { return a[0] * b[0] + a[1] * b[1] + a[0]; }
__kernel void run(__global const uint *in, __global uint *out) {
  uint i = get_global_id(0);
  out[i] = dot2(in + i, table) + 3u * dot2(table, in + i) + 5u * dot2(in, in + i);
}

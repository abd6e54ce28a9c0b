// A copy keeps the live branch, and the line number of the original.
__constant uint table[8] = {3u, 14u, 15u, 92u, 65u, 35u, 89u, 79u};
#define GAIN 3u
uint scaled(__constant uint *p) {
#if GAIN > 2
  return p[1] * GAIN + __LINE__;
#else
  return p[0];
#endif
}
__kernel void run(__global const uint *in, __global uint *out) {
  uint i = get_global_id(0);
  out[i] = scaled(in + i) + scaled(table) + __LINE__;
}

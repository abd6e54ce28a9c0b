// A macro means something else where the copy goes.
__constant uint table[8] = {3u, 14u, 15u, 92u, 65u, 35u, 89u, 79u};
#define K 2u
uint twice(__constant uint *p) {
  uint s = p[0] * K;
#undef K
#define K 9u
  return s + K;
}
__kernel void run(__global const uint *in, __global uint *out) {
  uint i = get_global_id(0);
  out[i] = twice(in + i) + twice(table) * K;
}

// A macro calls a helper with either space.
__constant uint table[8] = {3u, 14u, 15u, 92u, 65u, 35u, 89u, 79u};
uint second(__constant uint *p) { return p[1]; }
#define SECOND(...) second(__VA_ARGS__)
__kernel void run(__global const uint *in, __global uint *out) {
  uint i = get_global_id(0);
  out[i] = SECOND(in + i) - SECOND(table);
}

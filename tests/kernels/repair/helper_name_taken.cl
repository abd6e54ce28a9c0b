// The obvious name for the copy is in use.
__constant uint table[8] = {3u, 14u, 15u, 92u, 65u, 35u, 89u, 79u};
uint head(__constant uint *p) { return p[0]; }
__kernel void run(__global const uint *in, __global uint *out) {
  uint i = get_global_id(0);
  uint head_global = 11u;
  out[i] = head(in + i) + head(table) + head_global;
}

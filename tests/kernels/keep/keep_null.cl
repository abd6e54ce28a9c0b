// Null pointer constants have no space.
__constant uint table[8] = {3u, 14u, 15u, 92u, 65u, 35u, 89u, 79u};
__kernel void run(__global const uint *in, __global uint *out) {
  uint i = get_global_id(0);
  __constant uint *p = 0;
  __global const uint *q = (void *)0;
  p = table;
  q = in;
  out[i] = p[i & 7u] + q[i];
}

// An unqualified pointer into a table.
__constant uint table[8] = {3u, 14u, 15u, 92u, 65u, 35u, 89u, 79u};
__kernel void run(__global const uint *in, __global uint *out) {
  uint i = get_global_id(0);
  const uint *p = &table[i & 3u];
  out[i] = p[1] + in[i];
}

// An inner name hides a global parameter.
__constant uint table[8] = {3u, 14u, 15u, 92u, 65u, 35u, 89u, 79u};
__kernel void run(__global const uint *in, __global uint *out) {
  uint i = get_global_id(0);
  uint s = in[i];
  for (__constant uint *in = table; s & 1u; s++) { __constant uint *p = in; s += p[1]; }
  out[i] = s;
}

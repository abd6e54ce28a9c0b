// Members of members, with braces left out.
__constant uint table[8] = {3u, 14u, 15u, 92u, 65u, 35u, 89u, 79u};
struct span { __constant uint *data; uint length; };
struct job { uint id; struct span input, gains; };
__kernel void run(__global const uint *in, __global uint *out) {
  uint i = get_global_id(0);
  struct job j = {7u, in + i, 2u, table, 8u};
  out[i] = j.id + j.input.data[j.input.length] * j.gains.data[1];
}

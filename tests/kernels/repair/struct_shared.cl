// One struct type holds each space in turn.
__constant uint table[8] = {3u, 14u, 15u, 92u, 65u, 35u, 89u, 79u};
typedef struct { __constant uint *data; uint step; } view;
uint at(view v, uint k) { return v.data[k * v.step]; }
__kernel void run(__global const uint *in, __global uint *out) {
  uint i = get_global_id(0);
  view t = {table, 2u};
  view g = {.step = 3u, .data = in + i};
  out[i] = at(t, i & 3u) + at(g, 2u);
}

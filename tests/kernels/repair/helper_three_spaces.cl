// One helper gets constant, global, local and private memory.
__constant uint table[8] = {3u, 14u, 15u, 92u, 65u, 35u, 89u, 79u};
static inline uint pair(__constant uint *p) { return p[0] * 7u + p[1]; }
__kernel void run(__global const uint *in, __global uint *out) {
  uint i = get_global_id(0);
  __local uint tile[128];
  uint l = get_local_id(0), mine[2] = {i, 5u};
  tile[2u * l] = in[i];
  tile[2u * l + 1u] = i;
  out[i] = pair(table) + pair(in + i) + pair(tile + 2u * l) + pair(mine);
}

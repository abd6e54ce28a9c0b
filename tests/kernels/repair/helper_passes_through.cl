// The space of the result follows that of the argument.
__constant uint table[8] = {3u, 14u, 15u, 92u, 65u, 35u, 89u, 79u};
__constant uint *skip(__constant uint *p, uint n) { return p + n; }
__kernel void run(__global const uint *in, __global uint *out) {
  uint i = get_global_id(0);
  __constant uint *a = skip(in, i);
  __constant uint *b = skip(table, i & 3u);
  out[i] = *a + *skip(b, 1u);
}

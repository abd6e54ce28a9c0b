// Declarators that share a qualifier need different ones.
__constant uint table[8] = {3u, 14u, 15u, 92u, 65u, 35u, 89u, 79u};
__kernel void run(__global const uint *in, __global uint *out) {
  uint i = get_global_id(0);
  __constant uint *a = in + i, *b = table, *c = a + 1;
  out[i] = *a + b[i & 7u] * *c;
}

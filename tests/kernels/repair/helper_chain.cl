// Both spaces go down a chain of helpers, declared before they are defined.
__constant uint table[8] = {3u, 14u, 15u, 92u, 65u, 35u, 89u, 79u};
uint inner(__constant uint *p, uint k);
uint outer(__constant uint *p) {
  // A comment must not swallow the copy.
  uint s = 0;
#pragma unroll
  for (uint k = 0; k < 3u; k++) s = s * 5u + inner(p + 1, k);
  return s;
}
uint inner(__constant uint *p, uint k) { __constant uint *q = p + k; return *q; }
__kernel void run(__global const uint *in, __global uint *out) {
  uint i = get_global_id(0);
  out[i] = outer(in + i) ^ outer(table);
}

// The typedef qualifies the element, and also declares data.
typedef __constant uint word;
word gains[2] = {5u, 6u};
__kernel void run(__global const uint *in, __global uint *out) {
  uint i = get_global_id(0);
  word *p = in + i;
  word *g = gains;
  out[i] = p[1] * g[i & 1u];
}

// Qualifiers in unusual places.
__kernel void run(__global const uint *in, __global uint *out) {
  uint i = get_global_id(0);
  uint __constant *const restrict p = in + i;
  out[i] = (p, p + 1)[0];
}

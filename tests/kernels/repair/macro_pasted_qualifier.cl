// The qualifier is made by pasting.
#define SPACE(kind) __##kind
__kernel void run(__global const uint *in, __global uint *out) {
  uint i = get_global_id(0);
  SPACE(constant) uint *p = in + i;
  out[i] = p[1];
}

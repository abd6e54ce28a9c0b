// A macro has already mended the qualifier.
#define SPACE __constant
#undef SPACE
#define SPACE __global const
__kernel void run(__global const uint *in, __global uint *out) {
  uint i = get_global_id(0);
  SPACE uint *p = in + i;
  out[i] = p[1];
}

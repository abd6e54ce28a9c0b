// The type is a macro, which must not gain the qualifier.
#define WORD uint
__kernel void run(__global const uint *in, __global uint *out) {
  uint i = get_global_id(0);
  WORD k = 2u;
  const WORD *p = in + i;
  WORD *o = out + i;
  *o = p[k];
}

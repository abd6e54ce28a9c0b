// The qualifier is an argument, used twice.
#define LOAD2(space, base) (((space uint *)(base))[0] + ((space uint *)(base))[1])
__kernel void run(__global const uint *in, __global uint *out) {
  uint i = get_global_id(0);
  out[i] = LOAD2(__constant, in + i);
}

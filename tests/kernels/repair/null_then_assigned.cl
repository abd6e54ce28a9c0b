// The pointer starts as a null pointer of the wrong space.
__kernel void run(__global const uint *in, __global uint *out) {
  uint i = get_global_id(0);
  __constant uint *p = (__constant uint *)0;
  p = in + i;
  out[i] = p[1];
}

// Two pointers in the head of a loop.
__kernel void run(__global const uint *in, __global uint *out) {
  uint i = get_global_id(0);
  uint s = 0;
  for (__constant uint *p = in + i, *end = p + 4; s < 4u && end; s++) out[i] += p[s];
}

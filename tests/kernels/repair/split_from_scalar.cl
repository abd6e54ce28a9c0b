// A qualifier for the pointer must not reach the integer beside it.
__kernel void run(__global const uint *in, __global uint *out) {
  uint i = get_global_id(0);
  uint step = 3u, *o = out + i, last = step + 1u;
  *o = in[i * step] + last;
}

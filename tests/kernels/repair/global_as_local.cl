// A local pointer into global memory, written through.
__kernel void run(__global const uint *in, __global uint *out) {
  uint i = get_global_id(0);
  __local uint *o = out;
  o[i] = in[i] * 3u;
}

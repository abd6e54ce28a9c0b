__kernel void run(__global const uint *in, __global uint *out) {
  uint i = get_global_id(0);
  out[i] = in[i] + in[i + 1] + in[i] + 12 + 5 + 12 + 3;
}

// A parameter written as an array.
uint ends(__constant uint v[4]) { return v[0] - v[3]; }
__kernel void run(__global const uint *in, __global uint *out) {
  uint i = get_global_id(0);
  out[i] = ends(in + i);
}

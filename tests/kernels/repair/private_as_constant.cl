// A constant pointer to a private array.
__kernel void run(__global const uint *in, __global uint *out) {
  uint i = get_global_id(0);
  uint mine[2] = {in[i], i};
  __constant uint *p = mine;
  out[i] = p[0] - p[1];
}

// The elements of an array are the pointers.
__kernel void run(__global const uint *in, __global uint *out) {
  uint i = get_global_id(0);
  __constant uint *rows[2] = {in + i, in + 64 + i};
  __constant uint *second = rows[1];
  out[i] = rows[0][1] - second[2];
}

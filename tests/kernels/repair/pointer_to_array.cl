// A pointer to rows of fixed length.
__kernel void run(__global const uint *in, __global uint *out) {
  uint i = get_global_id(0);
  __constant uint (*rows)[4] = (__constant uint (*)[4])in;
  __constant uint *row = rows[i];
  out[i] = row[1] + rows[1][2];
}

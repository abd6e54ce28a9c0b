// __local variables in helpers two calls deep, and in blocks where they hide other names.
#define GROUP 64
uint mirrored(uint value);
uint leader(void) {
  __local uint first;
  if (get_local_id(0) == 0) first = 5;
  barrier(CLK_LOCAL_MEM_FENCE);
  return first;
}
uint twice(uint value) { return mirrored(mirrored(value) + leader()); }
uint mirrored(uint value) {
  const int rows = 2;
  __local uint *row, tile[rows][GROUP] __attribute__((aligned(16))), sizes[3];
  uint me = get_local_id(0), far = get_local_size(0) - 1 - me;
  row = tile[1];
  barrier(CLK_LOCAL_MEM_FENCE);
  row[far] = value;
  barrier(CLK_LOCAL_MEM_FENCE);
  return row[me] + sizeof sizes;
}
__kernel void run(__global const uint *in, __global uint *out) {
  uint i = get_global_id(0), me = get_local_id(0), tile = 3;
#pragma unroll
  for (int round = 0; round < 2; round++) {
    __local uint tile[GROUP];
    tile[me] = in[i + round];
    out[i] += tile[me];
  }
  out[i] += twice(in[i]) + tile;
}

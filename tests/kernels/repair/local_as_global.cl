// A global pointer into local memory.
__kernel void run(__global const uint *in, __global uint *out) {
  uint i = get_global_id(0);
  __local uint tile[64];
  __global uint *mine = tile + get_local_id(0);
  *mine = in[i];
  out[i] = *mine + 1u;
}

// A constant pointer that is written through further on: const must not be added.
void put(__constant uint *o, uint v) { *o = v; }
__kernel void run(__global const uint *in, __global uint *out) {
  uint i = get_global_id(0);
  __constant uint *base = out;
  __constant uint *mine = base + i;
  put(mine, in[i] + 2u);
}

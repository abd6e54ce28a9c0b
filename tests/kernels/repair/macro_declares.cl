// A macro with parameters declares pointers, rightly once and wrongly once.
__constant uint table[8] = {3u, 14u, 15u, 92u, 65u, 35u, 89u, 79u};
#define T uint
#define VIEW(name, base) __constant T *name = (base) + 1
__kernel void run(__global const uint *in, __global uint *out) {
  uint i = get_global_id(0);
  VIEW(t, table);
  VIEW(p,
       in + i);
  out[i] = p[1] + t[i & 3u] + __LINE__;
}

// A reserved name guards valid code.
#ifndef __TABLE_H__
#define __TABLE_H__
__constant uint table[8] = {3u, 14u, 15u, 92u, 65u, 35u, 89u, 79u};
#endif
__kernel void run(__global const uint *in, __global uint *out) {
  uint i = get_global_id(0);
  __constant uint *p = table;
  out[i] = p[i & 7u] + in[i];
}

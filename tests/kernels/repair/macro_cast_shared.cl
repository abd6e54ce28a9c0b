// A cast in a macro that is nested in another.
__constant uint table[8] = {3u, 14u, 15u, 92u, 65u, 35u, 89u, 79u};
#define AT(p, k) (*((__constant uint *)(p) + (k)))
#define BOTH(a, b) (AT(a, 1) * 3u + AT(b, 2))
__kernel void run(__global const uint *in, __global uint *out) {
  uint i = get_global_id(0);
  out[i] = BOTH(in + i, table) ^ BOTH(table, table);
}

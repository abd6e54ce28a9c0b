// Members share their names with parameters, and with each other.
__constant uint table[8] = {3u, 14u, 15u, 92u, 65u, 35u, 89u, 79u};
struct a { __constant uint *in; };
struct b { __global const uint *in; };
__kernel void run(__global const uint *in, __global uint *out) {
  uint i = get_global_id(0);
  struct a x = {table};
  struct b y = {in};
  __constant uint *p = x.in;
  out[i] = p[1] + y.in[i];
}

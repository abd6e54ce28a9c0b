// A macro defines the helper that must be copied.
__constant uint table[8] = {3u, 14u, 15u, 92u, 65u, 35u, 89u, 79u};
#define DEFINE_SUM(name, n) \
  uint name##_sum(__constant uint *p) { \
    return p[0] + p[n]; \
  }
DEFINE_SUM(near, 1)
DEFINE_SUM(far, 5)
__kernel void run(__global const uint *in, __global uint *out) {
  uint i = get_global_id(0);
  out[i] = near_sum(in + i) * near_sum(table) + far_sum(table);
}

// A generator reuses its weights pointer for biases that really are constant.
__constant uint table[8] = {3u, 14u, 15u, 92u, 65u, 35u, 89u, 79u};
__kernel void run(__global const uint *in, __global uint *out) {
  uint i = get_global_id(0);
  __constant uint *weights_cache;
  __constant uint *filters_loc = in + i;
  uint r = 0;
  for (uint s = 0; s < 3u; s++) {
    weights_cache = filters_loc;
    r += weights_cache[1] * (s + 2u);
    filters_loc += 4;
  }
  weights_cache = table + (i & 3u);
  out[i] = r + weights_cache[2];
}

// The kernel is declared through macros, as LiteRT writes it.
#define MAIN_FUNCTION __kernel void run
#define GLOBAL_ID_0 get_global_id(0)
#define FLT uint
__constant uint table[8] = {3u, 14u, 15u, 92u, 65u, 35u, 89u, 79u};
MAIN_FUNCTION(__global const FLT* weights_buffer, __global FLT* dst_buffer) {
  int X = GLOBAL_ID_0;
  __constant FLT* weights_cache;
  __constant FLT* biases = table;
  __constant FLT* filters_loc = weights_buffer + X * 4;
  FLT r = (FLT)(0);
  for (int ky = 0; ky < 3; ++ky) {
    weights_cache = filters_loc;
    r += weights_cache[0] * biases[ky];
    filters_loc += 2;
  }
  weights_cache = weights_buffer + 7;
  dst_buffer[X] = r + weights_cache[X];
}

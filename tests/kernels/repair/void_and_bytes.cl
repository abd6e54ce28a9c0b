// The pointer passes through void and char.
__kernel void run(__global const uint *in, __global uint *out) {
  uint i = get_global_id(0);
  __constant void *raw = in;
  __constant uint *p = (__constant uint *)((__constant char *)raw + 4u * i);
  out[i] = p[1];
}

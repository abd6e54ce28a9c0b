// The pointer is set through a parameter.
void seek(__constant uint **cursor, __global const uint *base, uint k) { *cursor = base + k; }
__kernel void run(__global const uint *in, __global uint *out) {
  uint i = get_global_id(0);
  __constant uint *p;
  seek(&p, in, i);
  out[i] = p[2];
}

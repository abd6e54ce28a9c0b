__kernel void run(__global const uint *in, __global uint *out) {
  uint i = get_global_id(0);
  uint4 f = convert_uint4(as_uchar4(in[i] & 0x3F3F3F3F)), a = (i & 1 ? f : f.zwxy) + f;
  a.lo = f.hi;
  uint4 wide = (3 * f + a) * (uint4)(1, 3, 5, 7);
  out[i] = wide.x + wide.y + wide.z + wide.w;
}

// Float vectors given to half vectors in every place that converts, and one the other way round.
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
typedef struct { int tag; half2 pair; } tagged;
half4 doubled(half4 value) { return convert_float4(value) * 2; }
__kernel void run(__global const uint *in, __global uint *out) {
  uint i = get_global_id(0);
  float4 f = convert_float4(as_uchar4(in[i] & 0x3F3F3F3F));
  tagged t = {1, f.xy};
  half4 a, b = (half4)(f), c = (half4)(f.zw, t.pair);
  a = i & 1 ? f : c;
  a += f;
  a.lo = f.hi;
  float4 wide = doubled(f) + a + b;
  out[i] = (uint)dot(wide, (float4)(1, 3, 5, 7));
}

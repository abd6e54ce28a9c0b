// Clspv crashes on each of these for vectors, and loses the sum to a NaN. Arguments have side effects, and calls are nested.
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
float3 larger(float3 a, float3 b) { return maxmag(a, b); }
__kernel void run(__global const uint *in, __global uint *out) {
  uint i = get_global_id(0), next = i;
  float4 a = convert_float4(as_char4(in[i + 1])), whole;
  float4 b = minmag(a, fdim(convert_float4(as_char4(in[next++])), 8));
  half2 c = fdim(convert_half2(a.xy), convert_half2(a.zw));
  float4 part = fract(a / 4, &whole);
  float sum = dot(b + 4 * part + 2 * whole, (float4)(1, 2, 3, 4)) + larger(a.xyz, a.wzy).z + c.x + 2 * c.y;
  out[i] = (int)maxmag(sum, as_float(in[i] | 0x7FC00000)) + next;
}

// Ambiguous calls of several built-ins, nested and in macros.
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#define LIMIT 1000
#define SATURATE(x) min(max(x, 0), LIMIT)
__kernel void run(__global const uint *in, __global uint *out) {
  uint i = get_global_id(0), word = in[i];
  const int shift = 7;
  uchar byte = word;
  short low = word >> 4;
  half h = (half)(byte & 15) - 8;
  half4 pixel = convert_half4(as_uchar4(word));
  half4 bright = select(pixel, (half4)0, convert_float4(pixel) < 128.0f);
  uint sum = SATURATE(word >> 21) + SATURATE(low) + rotate(word, shift) + mul_hi(word, 12345);
  sum += clamp(byte, 16, 235) + mad24(i, 3, 1) + min(get_global_id(0), 40);
  sum += (uint)clamp(h, 0.0f, 6.0f) + (uint)max((float)low, 0) + (uint)floor(byte);
  sum += (uint)select(h, (half)9, word & 0x10000) * (h > 0) + (uint)(bright.x + bright.w);
  out[i] = sum;
}

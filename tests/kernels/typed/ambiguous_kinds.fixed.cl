#pragma OPENCL EXTENSION cl_khr_fp16 : enable
__kernel void run(__global const uint *in, __global uint *out) {
  uint i = get_global_id(0), word = in[i];
  uchar byte = word;
  short low = word >> 4;
  int h = (byte & 15) - 8;
  uint sum = (word >> 21 < 1000 ? word >> 21 : 1000) + (low < 0 ? 0 : low < 1000 ? low : 1000);
  sum += (word << 7 | word >> 25) + (uint)((ulong)word * 12345 >> 32);
  sum += (byte < 16 ? 16 : byte > 235 ? 235 : byte) + i * 3 + 1 + (i < 40 ? i : 40);
  sum += (h < 0 ? 0 : h > 6 ? 6 : h) + (low > 0 ? low : 0) + byte;
  sum += (h <= 0 ? 0 : word & 0x10000 ? 9 : h) + (byte < 128 ? 0 : byte) + (word >> 24 < 128 ? 0 : word >> 24);
  out[i] = sum;
}

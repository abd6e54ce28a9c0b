kernel void run(global const uint *in, global uint *out) {
  size_t id = get_global_id(0);
  volatile short bits[8];
  for (int i = 0; i < 8; i++) bits[i] = 0x6400 | (in[id * 8 + i] & 0x3ff);
  uint3 values = convert_uint3(vload_half3(1, (private half *)bits + 1));
  out[id] = values.x + 3 * values.y + 5 * values.z;
}

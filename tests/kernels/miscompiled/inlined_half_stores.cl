kernel void run(global const uint *in, global uint *out) {
  size_t id = get_global_id(0);
  volatile short bits[4];
  for (int i = 0; i < 4; i++) bits[i] = 0;
  vstore_half3(convert_float3(vload3(id, in) & 0x3ff), 0, (private half *)bits + 1);
  for (int i = 0; i < 4; i++) out[id] = out[id] * 31 + bits[i];
}

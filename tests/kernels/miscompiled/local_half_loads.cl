kernel __attribute__((reqd_work_group_size(64, 1, 1))) void run(global const uint *in, global uint *out) {
  volatile local short bits[64];
  size_t id = get_local_id(0);
  bits[id] = 0x6400 | (in[id] & 0x3ff);
  barrier(CLK_LOCAL_MEM_FENCE);
  uint16 values = convert_uint16(vload_half16(1, (local half *)bits + 1));
  out[id] = values.s0 + 3 * values.s7 + 5 * values.s8 + id * values.sf;
}

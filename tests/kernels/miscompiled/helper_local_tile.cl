uint sum(local const uint2 *row, int first, int count) {
  uint total = 0;
  for (int i = 0; i < count; i++) total = total * 3 + row[first * 4 + i].x + 5 * row[first * 4 + i].y;
  return total;
}
kernel __attribute__((reqd_work_group_size(64, 1, 1))) void run(global const uint *in, global uint *out) {
  local uint2 tile[64];
  int id = get_local_id(0), count = out[id] + 2;
  tile[id] = vload2(id, in);
  barrier(CLK_LOCAL_MEM_FENCE);
  out[id] = sum(tile + 8, id & 3, count) + 7 * sum(tile + 8, id >> 4, count);
}

constant uint2 table[12] = {(uint2)(1, 2),   (uint2)(3, 5),   (uint2)(7, 11),  (uint2)(13, 17),
                            (uint2)(19, 23), (uint2)(29, 31), (uint2)(37, 41), (uint2)(43, 47),
                            (uint2)(53, 59), (uint2)(61, 67), (uint2)(71, 73), (uint2)(79, 83)};
uint sum(constant uint2 *row, int first, int count) {
  uint total = 0;
  for (int i = 0; i < count; i++) total = total * 3 + row[first * 2 + i].x + 5 * row[first * 2 + i].y;
  return total;
}
kernel void run(global const uint *in, global uint *out) {
  size_t id = get_global_id(0);
  out[id] = sum(table + 4, in[id] & 3, out[id] + 2);
}

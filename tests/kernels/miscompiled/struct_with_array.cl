typedef struct { uint values[4]; uint scale; } block;
kernel void run(global const block *in, global uint *out) {
  int id = get_global_id(0);
  block copy = in[id];
  out[id] = copy.scale + 3 * copy.values[1] + 5 * copy.values[id & 3];
}

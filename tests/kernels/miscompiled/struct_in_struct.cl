typedef struct { uint a, b, c; } inner;
typedef struct { inner first, second; } outer;
kernel void run(global const outer *in, global uint *out) {
  int id = get_global_id(0);
  out[id] = in[id].first.a + 3 * in[id].first.b + 5 * in[id].second.a + 7 * in[id].second.c;
}

// The struct is named before it is defined, and passed by address.
typedef struct cursor cursor;
struct cursor { uint taken; __constant uint *next; };
uint take(cursor *c) { return c->next[c->taken++]; }
__kernel void run(__global const uint *in, __global uint *out) {
  uint i = get_global_id(0);
  cursor c = {0u, in + i};
  uint first = take(&c);
  out[i] = first * 3u + take(&c);
}

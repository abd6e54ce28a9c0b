// Program-scope const tables, reached through pointers and a helper that also gets a buffer.
typedef struct { uint scale, shift[2]; } stage;
static const uint primes[4] = {2, 3, 5, 7}, spare = 11;
const stage stages[] = {{3, {1, 2}}, {5, {3, 4}}};
uint second(const uint *values) { return values[1]; }
__kernel void run(__global const uint *in, __global uint *out) {
  uint i = get_global_id(0);
  const uint *prime = primes + i % 3;
  const stage *chosen = &stages[i & 1];
  out[i] = *prime * chosen->scale + second(prime) + second(chosen->shift) + second(in + i) + spare;
}

__constant uint primes[4] = {2, 3, 5, 7};
__kernel void run(__global const uint *in, __global uint *out) {
  uint i = get_global_id(0);
  out[i] = primes[i % 3] * (i & 1 ? 5 : 3) + primes[i % 3 + 1] + (i & 1 ? 4 : 2) + in[i + 1] + 11;
}

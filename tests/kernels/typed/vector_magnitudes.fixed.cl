int above(int a, int b) { return a > b ? a - b : 0; }
__kernel void run(__global const uint *in, __global uint *out) {
  uint i = get_global_id(0);
  int a[4], sum = 0;
  for (int k = 0; k < 4; k++) {
    int x = a[k] = (char)(in[i + 1] >> 8 * k), y = above((char)(in[i] >> 8 * k), 8);
    int smaller = abs(x) < abs(y) ? x : abs(y) < abs(x) ? y : min(x, y);
    sum += (smaller + (x & 3) + 2 * (x >> 2)) * (k + 1);
  }
  sum += abs(a[2]) > abs(a[1]) ? a[2] : abs(a[1]) > abs(a[2]) ? a[1] : max(a[1], a[2]);
  out[i] = sum + above(a[0], a[2]) + 2 * above(a[1], a[3]) + i + 1;
}

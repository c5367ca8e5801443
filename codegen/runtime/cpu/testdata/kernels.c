#include <stdint.h>

enum { SCRATCH = 100 };

/* Adds one to each block's counter, by way of scratch that no other thread may be using. */
void count(void **args, int64_t first, int64_t end, volatile int64_t *scratch) {
  int32_t *counters = args[0];
  for (int64_t block = first; block < end; block++) {
    for (int i = 0; i < SCRATCH; i++) scratch[i] = block;
    counters[block] += scratch[0] == block && (uintptr_t)scratch % 64 == 0;
  }
}

void copy(void **args, int64_t first, int64_t end, void *scratch) {
  for (int64_t block = first; block < end; block++) ((int32_t *)args[1])[block] = ((int32_t *)args[0])[block];
}

/* Ends only once two threads are in it at the same time. */
void meet(void **args, int64_t first, int64_t end, void *scratch) {
  _Atomic int32_t *arrived = args[0];
  for (++*arrived; *arrived < 2;) {}
}

void nothing(void **args, int64_t first, int64_t end, void *scratch) {}

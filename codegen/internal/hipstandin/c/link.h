/* The link to the program `gpus`, which holds the GPUs' memory and runs their kernels. See ../main.go. */
#include <stddef.h>
#include <stdint.h>

enum operation { ALLOC, FREE, WRITE, READ, LOAD, FIND, LAUNCH };
enum outcome { DONE, INVALID, EXHAUSTED, UNREADABLE, MISSING, BLOCK_TOO_LARGE, FAULTED };

struct request { uint64_t operation, gpu, words[8], length; };
struct reply { uint64_t outcome, value, length; };

/* Sends the request with its payload, and puts any bytes of the reply in answer. */
struct reply ask_gpus(struct request request, const void *payload, void *answer);

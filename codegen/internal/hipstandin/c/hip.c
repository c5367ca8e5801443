/* A stand-in for libamdhip64, compiled on AMD's header so that signatures, constants and
   offsets are AMD's. It aborts on a call that breaks HIP's rules. STANDIN_GPUS lists its GPUs. */
#include <assert.h>
#include <elf.h>
#include <hip/hip_runtime_api.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "link.h"

enum { MAX_GPUS = 16, NAME_ROOM = 256, UNITS = 8 };
static const size_t MEMORY = 16ul << 30;

static _Thread_local int current;
/* A fault shows only when the GPU is next waited for; under STANDIN_STICKY, at every wait from then on. */
static atomic_int faulted[MAX_GPUS];

/* Returns the number of GPUs, and gives the architecture of one. */
static int gpus(int wanted, char *arch) {
  char *list = strdup(getenv("STANDIN_GPUS") ?: "gfx942:sramecc+:xnack-"), *rest, *name;
  int count = 0;
  for (name = strtok_r(list, ",", &rest); name && count < MAX_GPUS; name = strtok_r(NULL, ",", &rest))
    if (count++ == wanted) snprintf(arch, NAME_ROOM, "%s", name);
  free(list);
  return count;
}
static void must_exist(int gpu) { assert(gpu >= 0 && gpu < gpus(-1, NULL)); }

/* A handle belongs to the GPU that was current when it was made. */
enum kind { STREAM = 1, EVENT, MODULE, KERNEL };
struct object { enum kind kind; int gpu, waited; uint64_t id; size_t size; const void *image; char *copy; struct object *module; double ms; };

static void *create(struct object fields) { fields.gpu = current; return memcpy(malloc(sizeof fields), &fields, sizeof fields); }
static struct object *as(enum kind kind, void *handle) { struct object *o = handle; assert(o->kind == kind && o->gpu == current); return o; }
static hipError_t destroy(enum kind kind, void *handle) { as(kind, handle)->kind = 0; return hipSuccess; }
static void check_stream(hipStream_t stream) { if (stream) as(STREAM, stream); }

static hipError_t ask(struct request request, const void *payload, void *answer, uint64_t *value) {
  static const hipError_t statuses[] = {
      [DONE] = hipSuccess, [INVALID] = hipErrorInvalidValue, [EXHAUSTED] = hipErrorOutOfMemory, [UNREADABLE] = hipErrorNoBinaryForGpu,
      [MISSING] = hipErrorNotFound, [BLOCK_TOO_LARGE] = hipErrorLaunchFailure, [FAULTED] = hipSuccess};
  request.gpu = current;
  struct reply reply = ask_gpus(request, payload, answer);
  if (reply.outcome == FAULTED) faulted[current] = 1;
  if (value) *value = reply.value;
  return statuses[reply.outcome];
}

#define NAME(status) case status: return #status;
const char *hipGetErrorName(hipError_t status) {
  switch (status) {
    NAME(hipErrorInvalidValue) NAME(hipErrorOutOfMemory) NAME(hipErrorNoBinaryForGpu) NAME(hipErrorNotFound) NAME(hipErrorNoDevice)
    NAME(hipErrorLaunchFailure) NAME(hipErrorIllegalAddress) NAME(hipErrorInvalidConfiguration)
    default: return "hipErrorUnknown";
  }
}
const char *hipGetErrorString(hipError_t status) { return hipGetErrorName(status); }

hipError_t hipRuntimeGetVersion(int *version) { *version = POSED_VERSION; return hipSuccess; }
hipError_t hipInit(unsigned flags) { assert(!flags); must_exist(0); return hipSuccess; }
hipError_t hipGetDeviceCount(int *count) { return (*count = gpus(-1, NULL)) ? hipSuccess : hipErrorNoDevice; }
hipError_t hipGetDevice(int *gpu) { *gpu = current; return hipSuccess; }
hipError_t hipSetDevice(int gpu) { must_exist(current = gpu); return hipSuccess; }
hipError_t hipDeviceGetName(char *name, int room, hipDevice_t gpu) { must_exist(gpu); snprintf(name, room, "Simulated stand-in %d", gpu); return hipSuccess; }
hipError_t hipDeviceGetAttribute(int *value, hipDeviceAttribute_t attribute, int gpu) {
  must_exist(gpu);
  assert(attribute == hipDeviceAttributeMultiprocessorCount);
  *value = UNITS;
  return hipSuccess;
}

/* A header has one of the two layouts of the properties. The other's size and offset are from the other's header. */
static hipError_t describe(void *properties, int gpu, size_t size, size_t arch_offset) {
  must_exist(gpu);
  memset(properties, 'x', size);
  gpus(gpu, (char *)properties + arch_offset);
  return hipSuccess;
}
#define HEADERS_LAYOUT sizeof(hipDeviceProp_t), offsetof(hipDeviceProp_t, gcnArchName)
#if HIP_VERSION_MAJOR < 6
#define OLD_LAYOUT HEADERS_LAYOUT
#define NEW_LAYOUT 1472, 1160
#else
#define OLD_LAYOUT 792, 396
#define NEW_LAYOUT HEADERS_LAYOUT
#undef hipGetDeviceProperties
#endif
hipError_t hipGetDeviceProperties(hipDeviceProp_t *properties, int gpu) { return describe(properties, gpu, OLD_LAYOUT); }
#if POSED_VERSION >= 60000000
hipError_t hipGetDevicePropertiesR0600(hipDeviceProp_t *properties, int gpu) { return describe(properties, gpu, NEW_LAYOUT); }
#endif

hipError_t hipMemGetInfo(size_t *available, size_t *total) { *available = *total = MEMORY; return hipSuccess; }
hipError_t hipMalloc(void **p, size_t n) { return n > MEMORY ? hipErrorOutOfMemory : ask((struct request){ALLOC, .words = {n}}, NULL, NULL, (uint64_t *)p); }
hipError_t hipFree(void *p) { return ask((struct request){FREE, .words = {(uint64_t)p}}, NULL, NULL, NULL); }
/* The source became const in ROCm 7. */
#if HIP_VERSION_MAJOR < 7
typedef void *source;
#else
typedef const void *source;
#endif
hipError_t hipMemcpyHtoDAsync(hipDeviceptr_t to, source from, size_t n, hipStream_t stream) {
  check_stream(stream);
  return ask((struct request){WRITE, .words = {(uint64_t)to}, .length = n}, from, NULL, NULL);
}
hipError_t hipMemcpyDtoHAsync(void *to, hipDeviceptr_t from, size_t n, hipStream_t stream) {
  check_stream(stream);
  return ask((struct request){READ, .words = {(uint64_t)from, n}}, NULL, to, NULL);
}
hipError_t hipMemsetD8Async(hipDeviceptr_t to, unsigned char value, size_t n, hipStream_t stream) {
  void *bytes = memset(malloc(n), value, n);
  hipError_t status = hipMemcpyHtoDAsync(to, bytes, n, stream);
  free(bytes);
  return status;
}

static hipError_t wait_for_gpu(void) { return (getenv("STANDIN_STICKY") ? faulted[current] : atomic_exchange(&faulted[current], 0)) ? hipErrorIllegalAddress : hipSuccess; }
hipError_t hipStreamCreateWithFlags(hipStream_t *stream, unsigned flags) { assert(flags == hipStreamDefault); *stream = create((struct object){STREAM}); return hipSuccess; }
hipError_t hipStreamSynchronize(hipStream_t stream) { check_stream(stream); return wait_for_gpu(); }
hipError_t hipStreamDestroy(hipStream_t stream) { return destroy(STREAM, stream); }
hipError_t hipEventCreateWithFlags(hipEvent_t *event, unsigned flags) { assert(flags == hipEventDefault); *event = create((struct object){EVENT}); return hipSuccess; }
hipError_t hipEventRecord(hipEvent_t event, hipStream_t stream) {
  struct timespec now;
  check_stream(stream);
  clock_gettime(CLOCK_MONOTONIC, &now);
  as(EVENT, event)->ms = now.tv_sec * 1e3 + now.tv_nsec / 1e6;
  as(EVENT, event)->waited = 0;
  return hipSuccess;
}
hipError_t hipEventSynchronize(hipEvent_t event) { as(EVENT, event)->waited = 1; return wait_for_gpu(); }
hipError_t hipEventElapsedTime(float *ms, hipEvent_t start, hipEvent_t stop) {
  assert(as(EVENT, stop)->waited);
  *ms = as(EVENT, stop)->ms - as(EVENT, start)->ms;
  return hipSuccess;
}
hipError_t hipEventDestroy(hipEvent_t event) { return destroy(EVENT, event); }

hipError_t hipModuleLoadData(hipModule_t *module, const void *image) {
  const Elf64_Ehdr *header = image;
  struct object m = {MODULE, .image = image, .size = header->e_shoff + header->e_shnum * header->e_shentsize};
  /* The payload is the GPU's architecture, in NAME_ROOM bytes, and then the image. */
  m.copy = calloc(1, NAME_ROOM + m.size);
  gpus(current, m.copy);
  memcpy(m.copy + NAME_ROOM, image, m.size);
  uint64_t newest_version = POSED_VERSION < 50600000 ? 4 : POSED_VERSION < 60300000 ? 5 : 6;
  hipError_t status = ask((struct request){LOAD, .words = {NAME_ROOM, newest_version}, .length = NAME_ROOM + m.size}, m.copy, NULL, &m.id);
  *module = create(m);
  return status;
}
hipError_t hipModuleUnload(hipModule_t module) {
  struct object *m = as(MODULE, module);
  assert(!memcmp(m->image, m->copy + NAME_ROOM, m->size) && "the image must outlive the module");
  free(m->copy);
  return destroy(MODULE, module);
}
hipError_t hipModuleGetFunction(hipFunction_t *kernel, hipModule_t module, const char *name) {
  struct object k = {KERNEL, .module = as(MODULE, module)};
  hipError_t status = ask((struct request){FIND, .words = {k.module->id}, .length = strlen(name)}, name, NULL, &k.id);
  *kernel = create(k);
  return status;
}

hipError_t hipModuleLaunchKernel(hipFunction_t kernel, unsigned gx, unsigned gy, unsigned gz, unsigned bx, unsigned by, unsigned bz,
                                 unsigned shared, hipStream_t stream, void **params, void **extra) {
  struct object *k = as(KERNEL, kernel);
  as(MODULE, k->module);
  check_stream(stream);
  assert(!params && extra[0] == HIP_LAUNCH_PARAM_BUFFER_POINTER && extra[2] == HIP_LAUNCH_PARAM_BUFFER_SIZE && extra[4] == HIP_LAUNCH_PARAM_END);
  uint64_t items[] = {(uint64_t)gx * bx, (uint64_t)gy * by, (uint64_t)gz * bz};
  for (int d = 0; d < 3; d++)
    if (!items[d] || items[d] > UINT32_MAX || gy > UINT16_MAX || gz > UINT16_MAX) return hipErrorInvalidConfiguration;
  return ask((struct request){LAUNCH, .words = {k->id, gx, gy, gz, bx, by, bz, shared}, .length = *(size_t *)extra[3]}, extra[1], NULL, NULL);
}

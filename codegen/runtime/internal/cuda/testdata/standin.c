/* A stand-in for libcuda that runs no kernel. It aborts on a call that breaks the driver's
   rules, and appends what reaches the GPU to the file that STANDIN_TRACE names.
   A kernel's name spells its parameters: p for a pointer, m for a tensor map. */
#include <assert.h>
#include <cuda.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum kind { CONTEXT = 1, MODULE, KERNEL, STREAM, EVENT, GRAPH, INSTANCE };
struct object { enum kind kind; int flags, capturing, launches, shared, clock; char *text; };

static struct object context = {CONTEXT};
static _Thread_local int depth;
static atomic_int alive, compiling, gpu_clock, faulted;

static int setting(const char *name, int otherwise) { return getenv(name) ? atoi(getenv(name)) : otherwise; }
static void *create(enum kind kind) { assert(depth); struct object *o = calloc(1, sizeof *o); o->kind = kind; alive += kind != KERNEL; return o; }
static struct object *as(enum kind kind, void *handle) { struct object *o = handle; assert(depth && o->kind == kind); return o; }
static CUresult destroy(enum kind kind, void *handle) { as(kind, handle)->kind = 0; alive--; return 0; }

#define TRACE(...) do { FILE *f = fopen(getenv("STANDIN_TRACE"), "a"); fprintf(f, __VA_ARGS__); fclose(f); } while (0)
#define TRACE_LIST(name, list, n) do { TRACE(" " name); for (unsigned i = 0; i < (n); i++) TRACE(" %ld", (long)list[i]); } while (0)
#define NAME(status) case status: *text = #status; return 0;

CUresult cuGetErrorName(CUresult status, const char **text) {
  switch (status) {
    NAME(CUDA_ERROR_INVALID_VALUE) NAME(CUDA_ERROR_OUT_OF_MEMORY) NAME(CUDA_ERROR_INVALID_PTX)
    NAME(CUDA_ERROR_NOT_FOUND) NAME(CUDA_ERROR_ILLEGAL_ADDRESS)
    default: *text = NULL; return CUDA_ERROR_INVALID_VALUE;
  }
}
CUresult cuGetErrorString(CUresult status, const char **text) { *text = "in words"; return 0; }

CUresult cuDriverGetVersion(int *version) { *version = setting("STANDIN_VERSION", 13000); return 0; }
CUresult cuInit(unsigned flags) { assert(!flags); return setting("STANDIN_GPUS", 2) ? 0 : CUDA_ERROR_NO_DEVICE; }
CUresult cuDeviceGetCount(int *count) { *count = setting("STANDIN_GPUS", 2); return 0; }
CUresult cuDeviceGet(CUdevice *device, int ordinal) { *device = 10 + ordinal; return 0; }
CUresult cuDeviceGetName(char *name, int room, CUdevice device) { snprintf(name, room, "Stand-in %d", device - 10); return 0; }
CUresult cuDeviceGetAttribute(int *value, CUdevice_attribute attribute, CUdevice device) {
  assert(device >= 10);
  switch (attribute) {
    case CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT: *value = 132; return 0;
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR: *value = setting("STANDIN_CAPABILITY", 90) / 10; return 0;
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR: *value = setting("STANDIN_CAPABILITY", 90) % 10; return 0;
    default: abort();
  }
}

CUresult cuDevicePrimaryCtxRetain(CUcontext *c, CUdevice device) { assert(device >= 10); *c = (void *)&context; faulted = 0; return 0; }
CUresult cuDevicePrimaryCtxRelease(CUdevice device) { assert(device >= 10 && !depth && !alive); return 0; }
CUresult cuCtxPushCurrent(CUcontext c) { assert(!depth++); as(CONTEXT, c); return 0; }
CUresult cuCtxPopCurrent(CUcontext *c) { assert(depth--); *c = (void *)&context; return 0; }

/* An allocation is a page-aligned block whose first word is its size; the data start 256 bytes in. */
enum { PAGE = 4096, HEAD = 256 };
static int inside(CUdeviceptr p, size_t bytes, CUstream s) { as(STREAM, s); return p % PAGE - HEAD + bytes <= *(size_t *)(p - p % PAGE); }
CUresult cuMemGetInfo(size_t *available, size_t *total) { assert(depth); *available = PAGE - HEAD, *total = 80ul << 30; return 0; }
CUresult cuMemAlloc(CUdeviceptr *p, size_t bytes) {
  assert(depth && bytes);
  if (bytes > PAGE - HEAD) return CUDA_ERROR_OUT_OF_MEMORY;
  size_t *block = aligned_alloc(PAGE, PAGE);
  *block = bytes, *p = (CUdeviceptr)block + HEAD, alive++;
  return 0;
}
CUresult cuMemFree(CUdeviceptr p) { assert(depth); free((void *)(p - HEAD)); alive--; return 0; }
#define ACCESS(p, work) { if (!inside(p, n, s)) return CUDA_ERROR_INVALID_VALUE; work; return 0; }
CUresult cuMemcpyHtoDAsync(CUdeviceptr to, const void *from, size_t n, CUstream s) ACCESS(to, memcpy((void *)to, from, n))
CUresult cuMemcpyDtoHAsync(void *to, CUdeviceptr from, size_t n, CUstream s) ACCESS(from, memcpy(to, (void *)from, n))
CUresult cuMemsetD8Async(CUdeviceptr to, unsigned char byte, size_t n, CUstream s) ACCESS(to, memset((void *)to, byte, n))

CUresult cuModuleLoadDataEx(CUmodule *module, const void *image, unsigned n, CUjit_option *options, void **values) {
  if (strstr(image, "bad")) {
    assert(n == 2 && options[0] == CU_JIT_ERROR_LOG_BUFFER && options[1] == CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES);
    values[1] = (void *)(size_t)snprintf(values[0], (size_t)values[1], "line 1; error: %s\n", (const char *)image);
    return CUDA_ERROR_INVALID_PTX;
  }
  /* Such a load ends only once four of them are under way. */
  if (strstr(image, "slow")) for (compiling++; compiling % 4;) usleep(100);
  as(MODULE, *module = create(MODULE))->text = strdup(image);
  return 0;
}
CUresult cuModuleUnload(CUmodule module) { return destroy(MODULE, module); }
CUresult cuModuleGetFunction(CUfunction *kernel, CUmodule module, const char *name) {
  if (!strstr(as(MODULE, module)->text, name)) return CUDA_ERROR_NOT_FOUND;
  as(KERNEL, *kernel = create(KERNEL))->text = strdup(name);
  return 0;
}
CUresult cuFuncSetAttribute(CUfunction kernel, CUfunction_attribute attribute, int value) {
  assert(attribute == CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES);
  as(KERNEL, kernel)->shared = value;
  return value > 227 << 10 ? CUDA_ERROR_INVALID_VALUE : 0;
}

static CUresult encode(CUtensorMap *map, CUtensorMapDataType type, cuuint32_t rank, void *base, const cuuint64_t *dims,
                       const cuuint64_t *strides, const cuuint32_t *steps, CUtensorMapInterleave interleave,
                       CUtensorMapSwizzle swizzle, CUtensorMapL2promotion promotion, CUtensorMapFloatOOBfill fill) {
  static const int bytes[] = {[CU_TENSOR_MAP_DATA_TYPE_UINT8] = 1, [CU_TENSOR_MAP_DATA_TYPE_UINT16] = 2,
                              [CU_TENSOR_MAP_DATA_TYPE_UINT32] = 4, [CU_TENSOR_MAP_DATA_TYPE_UINT64] = 8};
  static const int span[] = {[CU_TENSOR_MAP_SWIZZLE_NONE] = 0, [CU_TENSOR_MAP_SWIZZLE_32B] = 32,
                             [CU_TENSOR_MAP_SWIZZLE_64B] = 64, [CU_TENSOR_MAP_SWIZZLE_128B] = 128};
  assert(depth && (size_t)map % _Alignof(CUtensorMap) == 0 && strides && interleave == CU_TENSOR_MAP_INTERLEAVE_NONE);
  assert(promotion == CU_TENSOR_MAP_L2_PROMOTION_L2_128B && fill == CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE);
  TRACE_LIST("dims", dims, rank); TRACE_LIST("strides", strides, rank - 1); TRACE_LIST("steps", steps, rank);
  TRACE(" element %d swizzle %d\n", bytes[type], span[swizzle]);
  *map = (CUtensorMap){{(size_t)base, 0xffffff, [15] = rank}};
  return (size_t)base % 16 ? CUDA_ERROR_INVALID_VALUE : 0;
}
CUresult cuTensorMapEncodeTiled(CUtensorMap *map, CUtensorMapDataType type, cuuint32_t rank, void *base, const cuuint64_t *dims,
                                const cuuint64_t *strides, const cuuint32_t *box, const cuuint32_t *steps, CUtensorMapInterleave interleave,
                                CUtensorMapSwizzle swizzle, CUtensorMapL2promotion promotion, CUtensorMapFloatOOBfill fill) {
  TRACE("tiled"); TRACE_LIST("box", box, rank);
  return encode(map, type, rank, base, dims, strides, steps, interleave, swizzle, promotion, fill);
}
CUresult cuTensorMapEncodeIm2col(CUtensorMap *map, CUtensorMapDataType type, cuuint32_t rank, void *base, const cuuint64_t *dims,
                                 const cuuint64_t *strides, const int *lower, const int *upper, cuuint32_t channels, cuuint32_t pixels,
                                 const cuuint32_t *steps, CUtensorMapInterleave interleave, CUtensorMapSwizzle swizzle,
                                 CUtensorMapL2promotion promotion, CUtensorMapFloatOOBfill fill) {
  TRACE("im2col channels %u pixels %u", channels, pixels); TRACE_LIST("lower", lower, rank - 2); TRACE_LIST("upper", upper, rank - 2);
  return encode(map, type, rank, base, dims, strides, steps, interleave, swizzle, promotion, fill);
}

enum { CALLERS_STREAM = 0x77 };
CUresult cuLaunchKernelEx(const CUlaunchConfig *c, CUfunction f, void **params, void **extra) {
  struct object *kernel = as(KERNEL, f);
  assert(!extra && c->sharedMemBytes <= kernel->shared);
  TRACE("launch %s grid %u %u %u block %u %u %u shared %u", kernel->text,
        c->gridDimX, c->gridDimY, c->gridDimZ, c->blockDimX, c->blockDimY, c->blockDimZ, c->sharedMemBytes);
  for (unsigned i = 0; i < c->numAttrs; i++) {
    assert(c->attrs[i].id == CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION);
    TRACE(" overlap %d", c->attrs[i].value.programmaticStreamSerializationAllowed);
  }
  for (int i = 0; kernel->text[i]; i++) {
    const cuuint64_t *words = kernel->text[i] == 'x' ? NULL : params[i];
    if (kernel->text[i] == 'p') TRACE(" %#lx", words[0]);
    if (kernel->text[i] == 'm') TRACE(" map(%#lx %#lx %lu)", words[0], words[1], words[15]);
    faulted |= !words;
  }
  if (c->hStream == (void *)CALLERS_STREAM) TRACE(" on the caller's stream");
  else if (as(STREAM, c->hStream)->capturing) { TRACE(" captured"); as(STREAM, c->hStream)->launches++; }
  TRACE("\n");
  return 0;
}

CUresult cuStreamCreate(CUstream *s, unsigned flags) { as(STREAM, *s = create(STREAM))->flags = flags; return 0; }
CUresult cuStreamDestroy(CUstream s) { assert(!as(STREAM, s)->capturing); return destroy(STREAM, s); }
CUresult cuStreamSynchronize(CUstream s) {
  if (s == (void *)CALLERS_STREAM) TRACE("wait on the caller's stream\n");
  else assert(!as(STREAM, s)->capturing);
  return atomic_exchange(&faulted, 0) ? CUDA_ERROR_ILLEGAL_ADDRESS : 0;
}
CUresult cuStreamBeginCapture(CUstream s, CUstreamCaptureMode mode) {
  assert(mode == CU_STREAM_CAPTURE_MODE_THREAD_LOCAL && as(STREAM, s)->flags == CU_STREAM_NON_BLOCKING);
  as(STREAM, s)->capturing = gettid();
  return 0;
}
CUresult cuStreamEndCapture(CUstream s, CUgraph *graph) {
  assert(as(STREAM, s)->capturing == gettid());
  as(STREAM, s)->capturing = 0;
  as(GRAPH, *graph = create(GRAPH))->launches = as(STREAM, s)->launches;
  return 0;
}
CUresult cuGraphInstantiateWithFlags(CUgraphExec *instance, CUgraph graph, unsigned long long flags) {
  assert(!flags);
  as(INSTANCE, *instance = create(INSTANCE))->launches = as(GRAPH, graph)->launches;
  return 0;
}
/* Each kernel of a graph takes a quarter of a millisecond. */
CUresult cuGraphLaunch(CUgraphExec instance, CUstream s) { as(STREAM, s); gpu_clock += as(INSTANCE, instance)->launches; return 0; }
CUresult cuGraphDestroy(CUgraph graph) { return destroy(GRAPH, graph); }
CUresult cuGraphExecDestroy(CUgraphExec instance) { return destroy(INSTANCE, instance); }
CUresult cuEventCreate(CUevent *e, unsigned flags) { assert(flags == CU_EVENT_DEFAULT); *e = create(EVENT); return 0; }
CUresult cuEventDestroy(CUevent e) { return destroy(EVENT, e); }
CUresult cuEventRecord(CUevent e, CUstream s) { as(STREAM, s); as(EVENT, e)->clock = gpu_clock; as(EVENT, e)->flags = 0; return 0; }
CUresult cuEventSynchronize(CUevent e) { as(EVENT, e)->flags = 1; return 0; }
CUresult cuEventElapsedTime(float *ms, CUevent start, CUevent stop) {
  assert(as(EVENT, stop)->flags);
  *ms = (as(EVENT, stop)->clock - as(EVENT, start)->clock) / 4.0f;
  return 0;
}

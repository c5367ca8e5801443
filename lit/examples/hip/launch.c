/* Runs a function that convir compiled, with nothing but HIP and a JSON library.
 *
 *   convir compile conv.mlir --arch gfx942 --emit object -o conv.hsaco
 *   convir compile conv.mlir --arch gfx942 --emit launch -o conv.json
 *   cc -D__HIP_PLATFORM_AMD__ launch.c -lamdhip64 -ljansson -o launch
 *   ./launch conv.json conv.hsaco input.bin filter.bin result.bin
 *
 * There is a file for each argument of the plan's first function, and then for each result.
 * It holds the buffer's bytes, laid out by the strides that the plan gives. */
#include <err.h>
#include <hip/hip_runtime_api.h>
#include <jansson.h>
#include <stdio.h>
#include <stdlib.h>

#define HIP(call)                                                                \
  do {                                                                           \
    hipError_t status = call;                                                    \
    if (status != hipSuccess) errx(1, "%s: %s", #call, hipGetErrorName(status)); \
  } while (0)

#define UNPACK(json, ...)                                                           \
  do {                                                                              \
    json_error_t why;                                                               \
    if (json_unpack_ex(json, &why, 0, __VA_ARGS__)) errx(1, "plan: %s", why.text);  \
  } while (0)

static char *read_file(const char *path, long *size) {
  FILE *file = fopen(path, "rb");
  if (!file || fseek(file, 0, SEEK_END) || (*size = ftell(file)) < 0) err(1, "%s", path);
  rewind(file);
  char *data = malloc(*size);
  if (!data || fread(data, 1, *size, file) != (size_t)*size || fclose(file)) err(1, "%s", path);
  return data;
}

static json_int_t bytes_of(json_t *tensor) {
  json_int_t bytes;
  UNPACK(tensor, "{s:I}", "bytes", &bytes);
  return bytes;
}

static char *allocate(size_t bytes) {
  void *buffer = NULL;
  if (bytes) HIP(hipMalloc(&buffer, bytes));
  return buffer;
}

static char *upload(const char *path, json_int_t bytes, hipStream_t stream) {
  long size;
  char *data = read_file(path, &size), *buffer = allocate(bytes);
  if (size != bytes) errx(1, "%s has %ld bytes, but the argument has %lld", path, size, bytes);
  HIP(hipMemcpyHtoDAsync(buffer, data, bytes, stream));
  HIP(hipStreamSynchronize(stream));
  free(data);
  return buffer;
}

static void download(const char *path, char *buffer, size_t bytes, hipStream_t stream) {
  char *data = malloc(bytes);
  HIP(hipMemcpyDtoHAsync(data, buffer, bytes, stream));
  HIP(hipStreamSynchronize(stream)); /* a kernel's fault shows here */
  FILE *file = fopen(path, "wb");
  if (!file || fwrite(data, 1, bytes, file) != bytes || fclose(file)) err(1, "%s", path);
  free(data);
}

/* Every kernel argument is a pointer into one of the buffers, of which number -1 is the workspace. */
static void launch(hipModule_t module, json_t *step, char **buffers, hipStream_t stream) {
  const char *symbol;
  int grid[3], block[3], shared;
  json_t *arguments, *argument;
  UNPACK(step, "{s:s, s:[iii], s:[iii], s:i, s:o}", "symbol", &symbol, "grid", &grid[0], &grid[1], &grid[2],
         "block", &block[0], &block[1], &block[2], "shared_bytes", &shared, "arguments", &arguments);

  char *pointers[json_array_size(arguments)];
  size_t i, size = sizeof pointers;
  json_array_foreach(arguments, i, argument) {
    json_int_t buffer, offset;
    UNPACK(argument, "{s:I, s:I}", "buffer", &buffer, "offset", &offset);
    pointers[i] = buffers[buffer] + offset;
  }
  void *extra[] = {HIP_LAUNCH_PARAM_BUFFER_POINTER, pointers, HIP_LAUNCH_PARAM_BUFFER_SIZE, &size, HIP_LAUNCH_PARAM_END};
  hipFunction_t kernel;
  HIP(hipModuleGetFunction(&kernel, module, symbol));
  HIP(hipModuleLaunchKernel(kernel, grid[0], grid[1], grid[2], block[0], block[1], block[2], shared, stream, NULL, extra));
}

int main(int argc, char **argv) {
  if (argc < 3) errx(2, "usage: %s PLAN OBJECT ARGUMENT... RESULT...", argv[0]);
  json_error_t why;
  json_t *plan = json_load_file(argv[1], 0, &why), *arguments, *results, *launches, *item;
  json_int_t workspace;
  if (!plan) errx(1, "%s: %s", argv[1], why.text);
  UNPACK(plan, "{s:[{s:o, s:o, s:I, s:o}]}", "functions", "arguments", &arguments, "results", &results,
         "workspace_bytes", &workspace, "launches", &launches);
  size_t i, inputs = json_array_size(arguments), count = inputs + json_array_size(results);
  if ((size_t)argc != 3 + count) errx(2, "the function has %zu arguments and %zu results", inputs, count - inputs);
  char **paths = argv + 3;

  long size;
  hipModule_t module;
  hipStream_t stream;
  HIP(hipModuleLoadData(&module, read_file(argv[2], &size))); /* the image must outlive the module */
  HIP(hipStreamCreateWithFlags(&stream, hipStreamDefault));

  char *all[1 + count], **buffers = all + 1;
  buffers[-1] = allocate(workspace);
  json_array_foreach(arguments, i, item) buffers[i] = upload(paths[i], bytes_of(item), stream);
  json_array_foreach(results, i, item) buffers[inputs + i] = allocate(bytes_of(item));
  json_array_foreach(launches, i, item) launch(module, item, buffers, stream);
  json_array_foreach(results, i, item) download(paths[inputs + i], buffers[inputs + i], bytes_of(item), stream);
  HIP(hipModuleUnload(module));
  return 0;
}

// A stand-in for NVIDIA's driver, which gives the errors that its documentation lists. A launch leaves memory as it is.
//
// It appends what it is asked to the file `calls` in the working folder. FAKE_FAIL is a function, an error code, and how
// many of that function's first calls fail.
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { ERROR_LOG = 5, CAPABILITY_MAJOR = 75, FIRST_STICKY_ERROR = 700 };

static int sticky_error;

static int setting(const char *name, int otherwise) { return getenv(name) ? atoi(getenv(name)) : otherwise; }

static int called(const char *function, const char *detail) {
  FILE *calls = fopen("calls", "a+");
  char line[256], failing[64] = "";
  int earlier = 0, error = 0, times = 0;
  while (fgets(line, sizeof line, calls))
    earlier += strncmp(line, function, strlen(function)) == 0;
  fprintf(calls, "%s %d %s\n", function, getpid(), detail);
  fclose(calls);
  sscanf(getenv("FAKE_FAIL") ? getenv("FAKE_FAIL") : "", "%63s %d %d", failing, &error, &times);
  if (sticky_error || strcmp(failing, function) != 0 || earlier >= times)
    return sticky_error;
  if (error >= FIRST_STICKY_ERROR)
    sticky_error = error;
  return error;
}

int cuInit(unsigned flags) { return called("cuInit", getenv("CUDA_CACHE_DISABLE") ? "uncached" : "cached"); }
int cuDriverGetVersion(int *version) { return *version = setting("FAKE_VERSION", 12040), 0; }
int cuDeviceGetCount(int *count) { return *count = setting("FAKE_DEVICES", 1), 0; }
int cuDeviceGet(int *device, int number) { return *device = number, 0; }
int cuDeviceGetName(char *name, int length, int device) { return snprintf(name, length, "Fake %d", device), 0; }
int cuDevicePrimaryCtxRetain(void **context, int device) { return *context = &sticky_error, called("retain", ""); }
int cuCtxSetCurrent(void *context) { return 0; }
int cuMemAlloc_v2(void **buffer, size_t size) { return *buffer = calloc(size, 1), sticky_error; }
int cuMemFree_v2(void *buffer) { return free(buffer), sticky_error; }
int cuMemcpyDtoH_v2(void *to, void *from, size_t size) { return memcpy(to, from, size), called("download", ""); }
int cuModuleGetFunction(void **function, void *module, const char *name) { return *function = module, sticky_error; }
int cuModuleUnload(void *module) { return sticky_error; }
int cuLaunchKernel(void) { return called("launch", ""); }
int cuStreamQuery(void *stream) { return sticky_error; }

int cuDeviceGetAttribute(int *value, int attribute, int device) {
  int capability = setting("FAKE_CAPABILITY", 80);
  *value = attribute == CAPABILITY_MAJOR ? capability / 10 : capability % 10;
  return 0;
}

int cuMemcpyHtoD_v2(void *to, void *from, size_t size) {
  char detail[32];
  snprintf(detail, sizeof detail, "%zu bytes", size);
  memcpy(to, from, size);
  return called("upload", detail);
}

int cuModuleLoadDataEx(void **module, const char *ptx, unsigned count, int *options, void **values) {
  char version[16], target[16], detail[40];
  sscanf(strstr(ptx, ".version"), ".version %15s .target %15s", version, target);
  snprintf(detail, sizeof detail, "%s %s", target, version);
  int error = called("load", detail);
  for (unsigned i = 0; error && i < count; ++i)
    if (options[i] == ERROR_LOG)
      strcpy(values[i], "ptxas application ptx input, line 7; error   : Unknown symbol");
  *module = &sticky_error;
  return error;
}

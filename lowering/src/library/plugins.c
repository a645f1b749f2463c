// Registers plugins as `mlir-opt` does. REGISTER_ALL has a call of `load` for each.
#include <dlfcn.h>
#include <stdbool.h>
#include <stdint.h>

// `PassPluginLibraryInfo` and `DialectPluginLibraryInfo`. The callback of the first ignores the registry.
typedef struct {
  uint32_t apiVersion;
  const char *name, *version;
  void (*registerAll)(void *registry);
} Info;

static bool load(const char *path, const char *symbol, void *registry) {
  void *plugin = dlopen(path, RTLD_NOW | RTLD_NOLOAD);
  Info (*getInfo)(void) = plugin ? (Info(*)(void))dlsym(plugin, symbol) : 0;
  if (!getInfo)
    return false;
  Info info = getInfo();
  if (info.apiVersion != 1 || !info.registerAll)
    return false;
  info.registerAll(registry);
  return true;
}

bool plumbRegisterPlugins(void *registry) { return REGISTER_ALL; }

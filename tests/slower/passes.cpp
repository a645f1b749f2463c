// A build of MLIR whose passes cost more, and do the same. It stands in front of a library with the whole C API.
#include "mlir-c/IR.h"
#include "mlir-c/Pass.h"
#include <ctime>
#include <dlfcn.h>

[[maybe_unused]] static double seconds() {
  timespec now;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return now.tv_sec + now.tv_nsec / 1e9;
}

MlirLogicalResult mlirPassManagerRunOnOp(MlirPassManager manager, MlirOperation op) {
  static auto run = reinterpret_cast<decltype(&mlirPassManagerRunOnOp)>(dlsym(RTLD_NEXT, __func__));
#ifdef SHARE
  // By this share of their time.
  double start = seconds();
  MlirLogicalResult result = run(manager, op);
  for (double end = start + (seconds() - start) * (1 + SHARE); seconds() < end;)
    ;
  return result;
#else
  // By work that is the same in every run. It leaves the heap alone, whose state the other stages would notice.
  for (int turn = 0; turn < 40; ++turn)
    mlirOperationWalk(op, [](MlirOperation, void *) { return MlirWalkResultAdvance; }, nullptr, MlirWalkPreOrder);
  return run(manager, op);
#endif
}

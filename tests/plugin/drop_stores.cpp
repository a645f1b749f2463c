// A user's own pass, with a fault: it takes a store to a buffer that has just been allocated to be dead.
#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/Pass.h"
#include "mlir/Tools/Plugins/PassPlugin.h"

using namespace mlir;

namespace {
struct DropStores : PassWrapper<DropStores, OperationPass<ModuleOp>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(DropStores)
  StringRef getArgument() const override { return "drop-stores"; }

  void runOnOperation() override {
    auto is = [](Operation *op, StringRef name) { return op && op->getName().getStringRef() == name; };
    getOperation()->walk([&](Operation *op) {
      if (is(op, "memref.store") && is(op->getOperand(1).getDefiningOp(), "memref.alloc"))
        op->erase();
    });
  }
};
} // namespace

extern "C" PassPluginLibraryInfo mlirGetPassPluginInfo() {
  return {MLIR_PLUGIN_API_VERSION, "DropStores", "1", [] { PassRegistration<DropStores>(); }};
}

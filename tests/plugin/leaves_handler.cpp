// A pass that damages its process: it leaves a handler behind, of which the next diagnostic dies.
#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/Pass.h"
#include "mlir/Tools/Plugins/PassPlugin.h"

#include <csignal>

using namespace mlir;

namespace {
struct LeavesHandler : PassWrapper<LeavesHandler, OperationPass<ModuleOp>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(LeavesHandler)
  StringRef getArgument() const override { return "leaves-handler"; }

  void runOnOperation() override {
    getContext().getDiagEngine().registerHandler([](Diagnostic &) { std::raise(SIGSEGV); });
  }
};
} // namespace

extern "C" PassPluginLibraryInfo mlirGetPassPluginInfo() {
  return {MLIR_PLUGIN_API_VERSION, "LeavesHandler", "1", [] { PassRegistration<LeavesHandler>(); }};
}

// What the C API lacks: a hook on each rewrite pattern, and a way to tell afterwards which ops a pattern made.
// It is compiled against the toolchain's own headers if it has any, and linked with its C API.
#include "llvm/ADT/SmallString.h"
#include "mlir-c/BuiltinAttributes.h"
#include "mlir-c/IR.h"
#include "mlir/IR/Action.h"
#include "mlir/IR/BuiltinAttributes.h"
#include "mlir/IR/Operation.h"
#include <cstdio>
#include <cstdlib>
#include <new>

using namespace mlir;

namespace {
struct Text {
  const char *data;
  size_t length;
};

// Mirrored by `Action` in capi.rs.
struct Action {
  Text tag, description, opName;
  Operation *op;
  void (*perform)(void *);
  void *work;
};

Text text(StringRef ref) { return {ref.data(), ref.size()}; }

constexpr StringLiteral stampPrefix = "plumb:";

// Inlining and merging wrap an op's location in others.
StringRef stampOf(Operation *op) {
  StringRef found;
  if (!isa<FileLineColLoc, UnknownLoc>(op->getLoc()))
    op->getLoc()->walk([&](Location loc) {
      StringRef name = isa<NameLoc>(loc) ? cast<NameLoc>(loc).getName().getValue() : "";
      if (name.consume_front(stampPrefix))
        found = name;
      return found.empty() ? WalkResult::advance() : WalkResult::interrupt();
    });
  return found;
}

// As in `mlir-opt`, running out of memory ends the process on the spot. An exception would unwind into Rust.
const auto earlierHandler = std::set_new_handler([] {
  std::fputs("out of memory\n", stderr);
  std::abort();
});
} // namespace

extern "C" {

#ifdef PLUMB_LENT
// These headers and this LLVM are another version's. That LLVM must not be used for the translation.
int plumbLentLLVM;
#endif

// Hands every action to `hook`, which must perform it. A null hook removes the handler.
void plumbSetActionHook(MLIRContext *context, void (*hook)(const Action *, void *), void *user) {
  if (!hook)
    return context->registerActionHandler(nullptr);
  context->registerActionHandler([=](function_ref<void()> work, const tracing::Action &action) {
    SmallString<256> description;
    llvm::raw_svector_ostream stream(description);
    action.print(stream);
    Action seen{text(action.getTag()), text(description), text(""), nullptr,
                [](void *work) { (*static_cast<function_ref<void()> *>(work))(); }, &work};
    if (!action.getContextIRUnits().empty())
      seen.op = dyn_cast_if_present<Operation *>(action.getContextIRUnits().front());
    if (seen.op)
      seen.opName = text(seen.op->getName().getStringRef());
    hook(&seen, user);
  });
}

// Puts a name into the op's location, which the ops that replace it inherit.
void plumbStamp(Operation *op, Text name) {
  auto stamp = StringAttr::get(op->getContext(), stampPrefix + StringRef(name.data, name.length));
  op->setLoc(NameLoc::get(stamp, op->getLoc()));
}

// It changes with any edit of the IR, which tells that a pattern has been applied.
size_t plumbFingerprint(MlirOperation root) {
  size_t print = 0;
  auto visit = [](MlirOperation op, void *user) {
    size_t &print = *static_cast<size_t *>(user);
    auto add = [&](const void *pointer) { print = (print ^ reinterpret_cast<size_t>(pointer)) * 0x9e3779b97f4a7c15; };
    add(op.ptr);
    add(mlirOperationGetBlock(op).ptr);
    for (intptr_t i = 0, count = mlirOperationGetNumOperands(op); i < count; ++i)
      add(mlirOperationGetOperand(op, i).ptr);
    for (intptr_t i = 0, count = mlirOperationGetNumResults(op); i < count; ++i)
      add(mlirValueGetType(mlirOperationGetResult(op, i)).ptr);
    for (intptr_t i = 0, count = mlirOperationGetNumAttributes(op); i < count; ++i)
      add(mlirOperationGetAttribute(op, i).attribute.ptr);
    return MlirWalkResultAdvance;
  };
  mlirOperationWalk(root, visit, &print, MlirWalkPreOrder);
  return print;
}

// Shows each stamp as the attribute `mark`, or takes those attributes off again. How ops are linked differs between
// versions, so the C API does the walking.
void plumbShowStamps(MlirOperation root, MlirStringRef mark, bool show) {
  auto visit = [&](MlirOperation op) {
    StringRef name = stampOf(static_cast<Operation *>(op.ptr));
    if (name.empty())
      return;
    if (show)
      mlirOperationSetDiscardableAttributeByName(
          op, mark, mlirStringAttrGet(mlirOperationGetContext(op), {name.data(), name.size()}));
    else
      mlirOperationRemoveDiscardableAttributeByName(op, mark);
  };
  auto forward = [](MlirOperation op, void *user) {
    (*static_cast<decltype(visit) *>(user))(op);
    return MlirWalkResultAdvance;
  };
  mlirOperationWalk(root, forward, &visit, MlirWalkPreOrder);
}
}

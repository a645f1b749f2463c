// Logs each pattern that is tried, and each pattern or folder that is applied, the first time in a process.
//
// An action says only that a pattern is tried. So three of MLIR's functions are defined here once more. A shared MLIR
// calls its own functions through the PLT, and finds these first. In a static one its own win, and nothing is logged.
// They go by their mangled names, so a version with other parameters does not call them.
#ifdef PLUMB_OWN_HEADERS
#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/StringSet.h"
#include "mlir/IR/PatternMatch.h"
#include <dlfcn.h>

#define APPLY_PATTERNS                                                                                                 \
  "_ZN4mlir17PatternApplicator15matchAndRewriteEPNS_9OperationERNS_15PatternRewriterEN4llvm12function_refIFbRKNS_7Pa"  \
  "tternEEEENS6_IFvS9_EEENS6_IFNS5_13LogicalResultES9_EEE"
#define FOLD_WITH "_ZN4mlir9Operation4foldEN4llvm8ArrayRefINS_9AttributeEEERNS1_15SmallVectorImplINS_12OpFoldResultEEE"
#define FOLD "_ZN4mlir9Operation4foldERN4llvm15SmallVectorImplINS_12OpFoldResultEEE"

namespace {
class RewriteLog {
public:
  explicit RewriteLog(int file) : file(file) {}

  // Gives the name of the pattern, which lives as long as the process.
  const char *tried(const Pattern &pattern, OperationName op) {
    StringRef type = pattern.getDebugName();
    const char *&name = patterns[{type.data(), op.getAsOpaquePointer()}];
    if (!name) {
      bool isNameless = type.empty() || type.contains("FnPattern");
      name = intern(isNameless ? "a function for " + op.getStringRef().str() : type.str());
      dprintf(file, "tried\t%s\n", name);
    }
    return name;
  }

  const char *folderOf(OperationName op) {
    const char *&name = folders[op.getAsOpaquePointer()];
    return name ? name : name = intern("fold " + op.getStringRef().str());
  }

  // The ops that a rewrite makes inherit the location, which thus links one rewrite to the next.
  void applied(const char *rewrite, Location place) {
    if (logged.insert({nullptr, rewrite}).second)
      dprintf(file, "applied\t%s\n", rewrite);
    if (isa<UnknownLoc>(place))
      return;
    const char *earlier = std::exchange(latest[place.getAsOpaquePointer()], rewrite);
    // A pattern that is written in TableGen fuses the locations of all that it has matched.
    if (auto fused = dyn_cast<FusedLoc>(place))
      for (Location part : fused.getLocations())
        earlier = earlier ? earlier : latest.lookup(part.getAsOpaquePointer());
    if (earlier && logged.insert({earlier, rewrite}).second)
      dprintf(file, "pair\t%s\t%s\n", earlier, rewrite);
  }

  void beginModule() { latest.clear(); }

private:
  const char *intern(const std::string &name) { return names.insert(name).first->getKeyData(); }

  int file;
  llvm::StringSet<> names;
  llvm::DenseMap<std::pair<const void *, const void *>, const char *> patterns;
  llvm::DenseMap<const void *, const char *> folders, latest;
  llvm::DenseSet<std::pair<const void *, const void *>> logged;
};

RewriteLog *rewriteLog;

LogicalResult noteFold(Operation *op, LogicalResult result) {
  // To fold a constant is only to read it.
  if (rewriteLog && succeeded(result) && !op->hasTrait<OpTrait::ConstantLike>())
    rewriteLog->applied(rewriteLog->folderOf(op->getName()), op->getLoc());
  return result;
}

using CanApply = function_ref<bool(const Pattern &)>;
using OnFailure = function_ref<void(const Pattern &)>;
using OnSuccess = function_ref<LogicalResult(const Pattern &)>;
} // namespace

LogicalResult applyPatterns(void *, Operation *, PatternRewriter &, CanApply, OnFailure, OnSuccess) asm(APPLY_PATTERNS);
LogicalResult foldOpWith(Operation *, ArrayRef<Attribute>, SmallVectorImpl<OpFoldResult> &) asm(FOLD_WITH);
LogicalResult foldOp(Operation *, SmallVectorImpl<OpFoldResult> &) asm(FOLD);

__attribute__((weak)) LogicalResult applyPatterns(void *applicator, Operation *op, PatternRewriter &rewriter,
                                                  CanApply canApply, OnFailure onFailure, OnSuccess onSuccess) {
  static const auto real = reinterpret_cast<decltype(&applyPatterns)>(dlsym(RTLD_NEXT, APPLY_PATTERNS));
  if (!rewriteLog)
    return real(applicator, op, rewriter, canApply, onFailure, onSuccess);
  // A pattern that succeeds may have erased the op.
  OperationName kind = op->getName();
  Location place = op->getLoc();
  const char *current = nullptr;
  auto noteTry = [&](const Pattern &pattern) {
    bool mayApply = !canApply || canApply(pattern);
    if (mayApply)
      current = rewriteLog->tried(pattern, kind);
    return mayApply;
  };
  LogicalResult result = real(applicator, op, rewriter, noteTry, onFailure, onSuccess);
  if (succeeded(result) && current)
    rewriteLog->applied(current, place);
  return result;
}

__attribute__((weak)) LogicalResult foldOpWith(Operation *op, ArrayRef<Attribute> operands,
                                               SmallVectorImpl<OpFoldResult> &results) {
  static const auto real = reinterpret_cast<decltype(&foldOpWith)>(dlsym(RTLD_NEXT, FOLD_WITH));
  return noteFold(op, real(op, operands, results));
}

// The greedy driver calls this overload, into which the other is inlined.
__attribute__((weak)) LogicalResult foldOp(Operation *op, SmallVectorImpl<OpFoldResult> &results) {
  static const auto real = reinterpret_cast<decltype(&foldOp)>(dlsym(RTLD_NEXT, FOLD));
  return noteFold(op, real(op, results));
}

extern "C" void plumbLogRewrites(int file) { rewriteLog = new RewriteLog(file); }

extern "C" void plumbBeginModule() {
  if (rewriteLog)
    rewriteLog->beginModule();
}
#endif

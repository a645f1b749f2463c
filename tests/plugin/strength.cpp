// A user's own pass with two patterns. `strength.mlir` is its lit test, on which it is right.
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/Matchers.h"
#include "mlir/Pass/Pass.h"
#include "mlir/Tools/Plugins/PassPlugin.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"

using namespace mlir;

// The planted fault. Linking a definition with the value 0 gives a right pass, without compiling this again.
__attribute__((weak)) int takesSignedToo = 1;

namespace {
template <typename Division> struct ShiftForDivision : OpRewritePattern<Division> {
  using OpRewritePattern<Division>::OpRewritePattern;

  LogicalResult matchAndRewrite(Division op, PatternRewriter &rewriter) const override {
    APInt divisor;
    if (!op.getType().isIntOrIndex() || !matchPattern(op.getRhs(), m_ConstantInt(&divisor)) || !divisor.isPowerOf2())
      return failure();
    Value amount = arith::ConstantOp::create(rewriter, op.getLoc(), rewriter.getIntegerAttr(op.getType(), divisor.logBase2()));
    rewriter.replaceOpWithNewOp<arith::ShRUIOp>(op, op.getLhs(), amount);
    return success();
  }
};

struct MaskForRemainder : OpRewritePattern<arith::RemUIOp> {
  using OpRewritePattern::OpRewritePattern;

  LogicalResult matchAndRewrite(arith::RemUIOp op, PatternRewriter &rewriter) const override {
    APInt divisor;
    if (!op.getType().isIntOrIndex() || !matchPattern(op.getRhs(), m_ConstantInt(&divisor)) || !divisor.isPowerOf2())
      return failure();
    Value mask = arith::ConstantOp::create(rewriter, op.getLoc(), rewriter.getIntegerAttr(op.getType(), divisor - 1));
    rewriter.replaceOpWithNewOp<arith::AndIOp>(op, op.getLhs(), mask);
    return success();
  }
};

struct Strength : PassWrapper<Strength, OperationPass<>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(Strength)
  StringRef getArgument() const override { return "reduce-strength"; }

  void runOnOperation() override {
    RewritePatternSet patterns(&getContext());
    patterns.add<ShiftForDivision<arith::DivUIOp>, MaskForRemainder>(&getContext());
    if (takesSignedToo)
      patterns.add<ShiftForDivision<arith::DivSIOp>>(&getContext());
    (void)applyPatternsGreedily(getOperation(), std::move(patterns));
  }
};
} // namespace

extern "C" PassPluginLibraryInfo mlirGetPassPluginInfo() {
  return {MLIR_PLUGIN_API_VERSION, "Strength", "1", [] { PassRegistration<Strength>(); }};
}

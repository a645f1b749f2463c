// RUN: mlir-opt %s --math-expand-ops --lower-affine --arith-expand --convert-scf-to-cf --convert-vector-to-llvm --convert-to-llvm --reconcile-unrealized-casts \
// RUN: | mlir-runner -e main -entry-point-result=void -shared-libs=%mlir_c_runner_utils \
// RUN: | grep -v 'base@' | grep -oE -e '-?[0-9][0-9.e+-]*|nan|-?inf' \
// RUN: | FileCheck %s --match-full-lines --allow-empty

// CHECK: 0
// CHECK-NOT: {{[0-9]}}

func.func private @f5(%arg0: f32) {
  %0 = math.round %arg0 : f32
  vector.print %0 : f32
  return
}
func.func @main() {
  %cst = arith.constant 0.49999997 : f32
  call @f5(%cst) : (f32) -> ()
  return
}

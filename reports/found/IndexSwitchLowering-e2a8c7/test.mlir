// RUN: mlir-opt %s --convert-scf-to-cf --lower-affine --arith-expand --convert-scf-to-cf --convert-vector-to-llvm --convert-to-llvm --reconcile-unrealized-casts \
// RUN: | mlir-runner -e main -entry-point-result=void -shared-libs=%mlir_c_runner_utils \
// RUN: | FileCheck %s --match-full-lines --allow-empty

// CHECK-NOT: {{[0-9]}}

func.func @main() {
  %c4294967296 = arith.constant 4294967296 : index
  scf.index_switch %c4294967296 
  case 0 {
    %cst = arith.constant 0.000000e+00 : f32
    vector.print %cst : f32
    scf.yield
  }
  case -9223372036854775806 {
    scf.yield
  }
  default {
  }
  return
}

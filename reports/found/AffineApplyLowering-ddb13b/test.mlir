// RUN: mlir-opt %s --lower-affine --lower-affine --arith-expand --convert-scf-to-cf --convert-vector-to-llvm --convert-to-llvm --reconcile-unrealized-casts \
// RUN: | mlir-runner -e main -entry-point-result=void -shared-libs=%mlir_c_runner_utils \
// RUN: | grep -v 'base@' | grep -oE -e '-?[0-9][0-9.e+-]*|nan|-?inf' \
// RUN: | FileCheck %s --match-full-lines --allow-empty

// CHECK: 13835058055282163712
// CHECK-NOT: {{[0-9]}}

func.func private @f6(%arg0: index) {
  %0 = affine.apply affine_map<(d0) -> (d0 ceildiv 2)>(%arg0)
  vector.print %0 : index
  return
}
func.func @main() {
  %c-9223372036854775808 = arith.constant -9223372036854775808 : index
  call @f6(%c-9223372036854775808) : (index) -> ()
  return
}

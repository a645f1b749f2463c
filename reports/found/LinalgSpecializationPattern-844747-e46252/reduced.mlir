// passes: --linalg-specialize-generic-ops
// expect: 255
func.func @main() {
  %c0 = arith.constant 0 : index
  %cst = arith.constant dense<-1> : tensor<1xi8>
  %cst_0 = arith.constant dense<1> : tensor<1xi8>
  %cst_1 = arith.constant dense<0> : tensor<1xi32>
  %0 = linalg.generic {indexing_maps = [affine_map<(d0, d1) -> (d0 + d1)>, affine_map<(d0, d1) -> (d1)>, affine_map<(d0, d1) -> (d0)>], iterator_types = ["parallel", "reduction"]} ins(%cst, %cst_0 : tensor<1xi8>, tensor<1xi8>) outs(%cst_1 : tensor<1xi32>) {
  ^bb0(%in: i8, %in_2: i8, %out: i32):
    %1 = arith.extui %in : i8 to i32
    %2 = arith.extui %in_2 : i8 to i32
    %3 = arith.muli %1, %2 : i32
    %4 = arith.addi %out, %3 : i32
    linalg.yield %4 : i32
  } -> tensor<1xi32>
  %extracted = tensor.extract %0[%c0] : tensor<1xi32>
  vector.print %extracted : i32
  return
}

// passes: --sparsification-and-bufferization="vl=4" --convert-vector-to-llvm
// expect: 0
func.func @main() {
  %cst = arith.constant dense<[[0, 0, 0, 7, 5]]> : tensor<1x5xi32>
  %0 = sparse_tensor.convert %cst : tensor<1x5xi32> to tensor<1x5xi32, #sparse_tensor.encoding<{ map = (d0, d1) -> (d0 : compressed(nonunique), d1 : singleton), posWidth = 32, crdWidth = 32 }>>
  %cst_0 = arith.constant dense<0> : tensor<5xi32>
  %1 = linalg.generic {indexing_maps = [affine_map<(d0, d1) -> (d0, d1)>, affine_map<(d0, d1) -> (d1)>], iterator_types = ["reduction", "parallel"]} ins(%0 : tensor<1x5xi32, #sparse_tensor.encoding<{ map = (d0, d1) -> (d0 : compressed(nonunique), d1 : singleton), posWidth = 32, crdWidth = 32 }>>) outs(%cst_0 : tensor<5xi32>) {
  ^bb0(%in: i32, %out: i32):
    %2 = arith.addi %out, %in : i32
    linalg.yield %2 : i32
  } -> tensor<5xi32>
  %c0 = arith.constant 0 : index
  %extracted = tensor.extract %1[%c0] : tensor<5xi32>
  vector.print %extracted : i32
  return
}

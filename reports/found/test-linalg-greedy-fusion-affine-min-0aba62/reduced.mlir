// passes: --test-linalg-greedy-fusion
// expect: -3
func.func @main() {
  %cst = arith.constant dense<[[[-5, -2, 1, 4], [-4, -1, 2, -6], [-3, 0, 3, -5]]]> : tensor<1x3x4xi32>
  %cst_0 = arith.constant dense<0> : tensor<3xi32>
  %cst_1 = arith.constant dense<0> : tensor<1x3x1xi32>
  %c3 = arith.constant 3 : index
  %c0 = arith.constant 0 : index
  %cst_2 = arith.constant dense<0> : tensor<1x3x1xi32>
  %c1 = arith.constant 1 : index
  %0 = linalg.pooling_ncw_sum {dilations = dense<1> : tensor<1xi64>, scheduled = 4 : i64, strides = dense<1> : tensor<1xi64>} ins(%cst, %cst_0 : tensor<1x3x4xi32>, tensor<3xi32>) outs(%cst_1 : tensor<1x3x1xi32>) -> tensor<1x3x1xi32>
  %1 = scf.for %arg0 = %c0 to %c3 step %c1 iter_args(%arg1 = %cst_2) -> (tensor<1x3x1xi32>) {
    %2 = affine.min affine_map<(d0) -> (-d0 + 3, 2)>(%arg0)
    %extracted_slice = tensor.extract_slice %0[%c0, %arg0, 0] [%c1, %2, 1] [1, 1, 1] : tensor<1x3x1xi32> to tensor<?x?x1xi32>
    %extracted_slice_3 = tensor.extract_slice %cst_1[%c0, %arg0, 0] [%c1, %2, 1] [1, 1, 1] : tensor<1x3x1xi32> to tensor<?x?x1xi32>
    %extracted_slice_4 = tensor.extract_slice %arg1[%c0, %arg0, 0] [%c1, %2, 1] [1, 1, 1] : tensor<1x3x1xi32> to tensor<?x?x1xi32>
    %extracted_slice_5 = tensor.extract_slice %extracted_slice[%c0, %c0, %c0] [1, %2, 1] [1, 1, 1] : tensor<?x?x1xi32> to tensor<1x?x1xi32>
    %extracted_slice_6 = tensor.extract_slice %extracted_slice_4[%c0, %c0, %c0] [1, %2, 1] [1, 1, 1] : tensor<?x?x1xi32> to tensor<1x?x1xi32>
    %3 = linalg.sub {scheduled = 0 : i64} ins(%extracted_slice_5, %extracted_slice_3 : tensor<1x?x1xi32>, tensor<?x?x1xi32>) outs(%extracted_slice_6 : tensor<1x?x1xi32>) -> tensor<1x?x1xi32>
    %inserted_slice = tensor.insert_slice %3 into %extracted_slice_4[%c0, %c0, %c0] [1, %2, 1] [1, 1, 1] : tensor<1x?x1xi32> into tensor<?x?x1xi32>
    %inserted_slice_7 = tensor.insert_slice %inserted_slice into %arg1[%c0, %arg0, 0] [%c1, %2, 1] [1, 1, 1] : tensor<?x?x1xi32> into tensor<1x3x1xi32>
    scf.yield %inserted_slice_7 : tensor<1x3x1xi32>
  }
  %extracted = tensor.extract %1[%c0, %c1, %c0] : tensor<1x3x1xi32>
  vector.print %extracted : i32
  return
}

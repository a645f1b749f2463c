// expect: 3 -1 6 -1 1 2 3 4 5 6
// passes: --transform-interpreter
func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %padding = arith.constant -1 : i32
  %grid = arith.constant dense<[[1, 2, 3], [4, 5, 6]]> : tensor<2x3xi32>
  %tiles = tensor.empty() : tensor<2x2x2xi32>
  %plain = tensor.empty() : tensor<2x3xi32>
  %packed = linalg.pack %grid padding_value(%padding : i32) outer_dims_perm = [1, 0] inner_dims_pos = [1] inner_tiles = [2] into %tiles : tensor<2x3xi32> -> tensor<2x2x2xi32>
  %unpacked = linalg.unpack %packed outer_dims_perm = [1, 0] inner_dims_pos = [1] inner_tiles = [2] into %plain : tensor<2x2x2xi32> -> tensor<2x3xi32>
  %0 = vector.transfer_read %packed[%c1, %c0, %c0], %padding : tensor<2x2x2xi32>, vector<2x2xi32>
  %1 = vector.transfer_read %unpacked[%c0, %c0], %padding : tensor<2x3xi32>, vector<2x3xi32>
  vector.print %0 : vector<2x2xi32>
  vector.print %1 : vector<2x3xi32>
  return
}
module @schedule attributes {sym_visibility = "private", transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    %pack = transform.structured.match ops{["linalg.pack"]} in %root : (!transform.any_op) -> !transform.op<"linalg.pack">
    transform.structured.lower_pack %pack : (!transform.op<"linalg.pack">)
      -> (!transform.op<"tensor.pad">, !transform.op<"tensor.expand_shape">, !transform.op<"linalg.transpose">)
    %unpack = transform.structured.match ops{["linalg.unpack"]} in %root : (!transform.any_op) -> !transform.op<"linalg.unpack">
    transform.structured.lower_unpack %unpack : (!transform.op<"linalg.unpack">)
      -> (!transform.op<"tensor.empty">, !transform.op<"linalg.transpose">, !transform.op<"tensor.collapse_shape">, !transform.op<"tensor.extract_slice">)
    transform.yield
  }
}
// -----
// expect: ~0.5
// passes: --transform-interpreter
func.func @main() {
  %c0 = arith.constant 0 : index
  %x = arith.constant dense<3.0> : tensor<2xf32>
  %shares = linalg.softmax dimension(0) ins(%x : tensor<2xf32>) outs(%x : tensor<2xf32>) -> tensor<2xf32>
  %0 = tensor.extract %shares[%c0] : tensor<2xf32>
  vector.print %0 : f32
  return
}
module @schedule attributes {sym_visibility = "private", transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    %softmax = transform.structured.match ops{["linalg.softmax"]} in %root : (!transform.any_op) -> !transform.any_op
    transform.structured.decompose_interface %softmax : (!transform.any_op) -> !transform.any_op
    transform.yield
  }
}
// -----
// expect: 10 11 13 13 1 3 6
// passes: --transform-interpreter
func.func @main() {
  %x = arith.constant dense<[1, 2, 3]> : vector<3xi32>
  %ten = arith.constant dense<10> : vector<i32>
  %before, %last = vector.scan <add>, %x, %ten {inclusive = false, reduction_dim = 0} : vector<3xi32>, vector<i32>
  %up_to, %all = vector.scan <add>, %x, %ten {inclusive = true, reduction_dim = 0} : vector<3xi32>, vector<i32>
  vector.print %before : vector<3xi32>
  vector.print %last : vector<i32>
  vector.print %up_to : vector<3xi32>
  return
}
module @schedule attributes {sym_visibility = "private", transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    %main = transform.structured.match ops{["func.func"]} in %root : (!transform.any_op) -> !transform.any_op
    transform.apply_patterns to %main { transform.apply_patterns.vector.lower_scan } : !transform.any_op
    transform.yield
  }
}

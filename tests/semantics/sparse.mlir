#rows = #sparse_tensor.encoding<{map = (i, j) -> (i : dense, j : compressed)}>
#narrow = #sparse_tensor.encoding<{map = (i, j) -> (i : dense, j : compressed), crdWidth = 8}>
func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %dense = arith.constant dense<[[1, 0], [0, 4]]> : tensor<2x2xi32>
  %sparse = sparse_tensor.convert %dense : tensor<2x2xi32> to tensor<2x2xi32, #rows>
$body
  return
}
// -----
// expect: 45
%x = arith.constant dense<[1, 10]> : tensor<2xi32>
%y = arith.constant dense<5> : tensor<2xi32>
%product = linalg.matvec ins(%sparse, %x : tensor<2x2xi32, #rows>, tensor<2xi32>) outs(%y : tensor<2xi32>) -> tensor<2xi32>
%second = tensor.extract %product[%c1] : tensor<2xi32>
vector.print %second : i32
// -----
// An empty sparse tensor is all zeros.
// expect: 4 0
%empty = tensor.empty() : tensor<2x1xi32, #rows>
%both = sparse_tensor.concatenate %empty, %sparse {dimension = 1 : index}
  : tensor<2x1xi32, #rows>, tensor<2x2xi32, #rows> to tensor<2x3xi32>
%c2 = arith.constant 2 : index
%stored = tensor.extract %both[%c1, %c2] : tensor<2x3xi32>
vector.print %stored : i32
%absent = tensor.extract %both[%c1, %c0] : tensor<2x3xi32>
vector.print %absent : i32
// -----
// A float that is not stored is a zero of either sign.
// expect: ~0.0
%floats = arith.constant dense<[[-0.0, 2.0]]> : tensor<1x2xf32>
%packed = sparse_tensor.convert %floats : tensor<1x2xf32> to tensor<1x2xf32, #rows>
%again = sparse_tensor.convert %packed : tensor<1x2xf32, #rows> to tensor<1x2xf32>
%zero = tensor.extract %again[%c0, %c0] : tensor<1x2xf32>
vector.print %zero : f32
// -----
// undefined: reaches an element to be stored or left out of `sparse_tensor.convert`
%empty = tensor.empty() : tensor<2x2xi32>
%packed = sparse_tensor.convert %empty : tensor<2x2xi32> to tensor<2x2xi32, #rows>
// -----
// undefined: reaches an element to be stored or left out of `sparse_tensor.load`
%poison = ub.poison : i32
%inserted = tensor.insert %poison into %sparse[%c0, %c1] : tensor<2x2xi32, #rows>
%loaded = sparse_tensor.load %inserted hasInserts : tensor<2x2xi32, #rows>
// -----
// unsupported: more elements than the encoding's widths are sure to count
%long = arith.constant dense<1> : tensor<1x300xi32>
%packed = sparse_tensor.convert %long : tensor<1x300xi32> to tensor<1x300xi32, #narrow>
// -----
// unsupported: cannot run `sparse_tensor.number_of_entries`
%count = sparse_tensor.number_of_entries %sparse : tensor<2x2xi32, #rows>
// -----
// The two levels share one buffer of coordinates, and so one count of them.
// expect: 4
// passes: --sparsification-and-bufferization
#coo = #sparse_tensor.encoding<{map = (i, j) -> (i : compressed(nonunique), j : singleton)}>
func.func @main() {
  %c1 = arith.constant 1 : index
  %dense = arith.constant dense<[[1, 0], [0, 4]]> : tensor<2x2xi32>
  %sparse = sparse_tensor.convert %dense : tensor<2x2xi32> to tensor<2x2xi32, #coo>
  %again = sparse_tensor.convert %sparse : tensor<2x2xi32, #coo> to tensor<2x2xi32>
  %last = tensor.extract %again[%c1, %c1] : tensor<2x2xi32>
  vector.print %last : i32
  return
}

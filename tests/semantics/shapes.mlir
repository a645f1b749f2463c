func.func @main() {
  %c0 = arith.constant 0 : index
  %c2 = arith.constant 2 : index
  %minus = arith.constant -1 : index
  %c31 = shape.const_shape [3, 1] : tensor<2xindex>
  %column = tensor.cast %c31 : tensor<2xindex> to tensor<?xindex>
  %c4 = shape.const_shape [4] : tensor<1xindex>
  %row = tensor.cast %c4 : tensor<1xindex> to tensor<?xindex>
  %c22 = shape.const_shape [2, 2] : tensor<2xindex>
  %other = tensor.cast %c22 : tensor<2xindex> to tensor<?xindex>
  %matrix = tensor.empty() : tensor<2x5xi32>
$body
  return
}
// -----
// expect: 2 12 3 1 0 0
%both = shape.broadcast %column, %row : tensor<?xindex>, tensor<?xindex> -> tensor<?xindex>
%rank = shape.rank %both : tensor<?xindex> -> index
%count = shape.num_elements %both : tensor<?xindex> -> index
%first = shape.get_extent %both, %c0 : tensor<?xindex>, index -> index
%fits = shape.is_broadcastable %column, %row : tensor<?xindex>, tensor<?xindex>
%clashes = shape.is_broadcastable %column, %other : tensor<?xindex>, tensor<?xindex>
%equal = shape.shape_eq %column, %other : tensor<?xindex>, tensor<?xindex>
vector.print %rank : index
vector.print %count : index
vector.print %first : index
vector.print %fits : i1
vector.print %clashes : i1
vector.print %equal : i1
// -----
// A negative position counts from the end.
// expect: 5
%shape = shape.shape_of %matrix : tensor<2x5xi32> -> tensor<?xindex>
%head, %tail = "shape.split_at"(%shape, %minus) : (tensor<?xindex>, index) -> (tensor<?xindex>, tensor<?xindex>)
%witness = shape.cstr_broadcastable %column, %tail : tensor<?xindex>, tensor<?xindex>
%last = shape.assuming %witness -> index {
  %extent = shape.get_extent %tail, %c0 : tensor<?xindex>, index -> index
  shape.assuming_yield %extent : index
}
vector.print %last : index
// -----
// oracle: -1
%quotient = shape.div %minus, %c2 : index, index -> index
%signed = arith.index_cast %quotient : index to i32
vector.print %signed : i32
// -----
// unsupported: the error value of a shape
%both = shape.broadcast %column, %other : tensor<?xindex>, tensor<?xindex> -> !shape.shape
// -----
// undefined: has operands that do not fit each other
%both = shape.broadcast %column, %other : tensor<?xindex>, tensor<?xindex> -> tensor<?xindex>
// -----
// undefined: has operands that do not fit each other
%extent = shape.get_extent %row, %c2 : tensor<?xindex>, index -> index
// -----
// undefined: has operands that do not fit each other
%extent = shape.dim %matrix, %c2 : tensor<2x5xi32>, index -> index
// -----
// undefined: has operands that do not fit each other
%head, %tail = "shape.split_at"(%row, %c2) : (tensor<?xindex>, index) -> (tensor<?xindex>, tensor<?xindex>)
// -----
// each: cstr_eq cstr_broadcastable
// undefined: has a constraint that does not hold
%witness = shape.$1 %column, %other : tensor<?xindex>, tensor<?xindex>
// -----
// undefined: has a constraint that does not hold
%false = arith.constant false
%witness = shape.cstr_require %false, "never"
// -----
// undefined: assumes what is false
%witness = shape.const_witness false
shape.assuming %witness {
}
// -----
// undefined: reaches the condition of `shape.assuming_all`
%witness = ub.poison : !shape.witness
%all = shape.assuming_all %witness, %witness
// -----
// undefined: divides by zero
%quotient = shape.div %c2, %c0 : index, index -> index
// -----
// undefined: has a negative size
%size = shape.index_to_size %minus
// -----
// undefined: reaches a size of `shape.from_extents`
%poison = ub.poison : index
%shape = shape.from_extents %poison : index
// -----
// each: any to_extent_tensor
// undefined: to a value of shape [1]
%shape = "shape.$1"(%row) : (tensor<?xindex>) -> tensor<3xindex>
// -----
// undefined: to a value of shape [2]
%shape = shape.concat %row, %row : tensor<?xindex>, tensor<?xindex> -> tensor<3xindex>
// -----
// undefined: to a value of shape [2]
%unranked = tensor.cast %matrix : tensor<2x5xi32> to tensor<*xi32>
%shape = shape.shape_of %unranked : tensor<*xi32> -> tensor<3xindex>

// `%ints2` and its kin have 2 or 3 elements, which their types do not say.
func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c3 = arith.constant 3 : index
  %minus = arith.constant -1 : index
  %poison = ub.poison : index
  %true = arith.constant true
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %float = arith.constant 1.0 : f32
  %ints2 = tensor.splat %one[%c2] : tensor<?xi32>
  %ints3 = tensor.splat %one[%c3] : tensor<?xi32>
  %floats2 = tensor.splat %float[%c2] : tensor<?xf32>
  %floats3 = tensor.splat %float[%c3] : tensor<?xf32>
  %bools2 = tensor.splat %true[%c2] : tensor<?xi1>
  %bools3 = tensor.splat %true[%c3] : tensor<?xi1>
$body
  return
}
// -----
// each: arith.addi arith.subi arith.muli arith.divsi arith.divui arith.ceildivsi arith.ceildivui arith.floordivsi
// each: arith.remsi arith.remui arith.andi arith.ori arith.xori arith.shli arith.shrsi arith.shrui arith.minsi
// each: arith.minui arith.maxsi arith.maxui math.ipowi
// undefined: operands of the shapes [2] and [3]
%r = $1 %ints2, %ints3 : tensor<?xi32>
// -----
// each: arith.addf arith.subf arith.mulf arith.divf arith.remf arith.minimumf arith.maximumf arith.minnumf
// each: arith.maxnumf math.atan2 math.copysign math.powf
// undefined: operands of the shapes [2] and [3]
%r = $1 %floats2, %floats3 : tensor<?xf32>
// -----
// each: math.fma math.clampf
// undefined: operands of the shapes [2] and [3]
%r = "$1"(%floats2, %floats2, %floats3) : (tensor<?xf32>, tensor<?xf32>, tensor<?xf32>) -> tensor<?xf32>
// -----
// undefined: operands of the shapes [2] and [3]
%r = math.fpowi %floats2, %ints3 : tensor<?xf32>, tensor<?xi32>
// -----
// each: mulsi_extended/i32 mului_extended/i32 addui_extended/i1
// undefined: operands of the shapes [2] and [3]
%r:2 = "arith.$1"(%ints2, %ints3) : (tensor<?xi32>, tensor<?xi32>) -> (tensor<?xi32>, tensor<?x$2>)
// -----
// each: cmpi/eq/ints/i32 cmpf/oeq/floats/f32
// undefined: operands of the shapes [2] and [3]
%r = arith.$1 $2, %$32, %$33 : tensor<?x$4>
// -----
// undefined: operands of the shapes [2] and [3]
%r = arith.select %bools2, %ints3, %ints3 : tensor<?xi1>, tensor<?xi32>
// -----
// each: scaling_extf/f64 scaling_truncf/f16
// undefined: operands of the shapes [2] and [3]
%r = arith.$1 %floats2, %floats3 : tensor<?xf32>, tensor<?xf32> to tensor<?x$2>
// -----
// each: tensor.empty bufferization.alloc_tensor
// undefined: has a negative size
%r = $1(%minus) : tensor<?xi32>
// -----
// undefined: has a negative size
%r = tensor.splat %one[%minus] : tensor<?xi32>
// -----
// undefined: has a negative size
%r = tensor.generate %minus {
^bb0(%i: index):
  tensor.yield %one : i32
} : tensor<?xi32>
// -----
// undefined: index [2] in shape [2]
%r = tensor.extract %ints2[%c2] : tensor<?xi32>
// -----
// undefined: index [2] in shape [2]
%r = tensor.insert %one into %ints2[%c2] : tensor<?xi32>
// -----
// undefined: is out of bounds: the slice
%r = tensor.extract_slice %ints2[1][2][1] : tensor<?xi32> to tensor<2xi32>
// -----
// undefined: inserts a tensor of shape [2] into a slice of [3]
%r = tensor.insert_slice %ints2 into %ints3[0][%c3][1] : tensor<?xi32> into tensor<?xi32>
// -----
// undefined: through a stride of zero
%r = tensor.insert_slice %ints2 into %ints3[0][%c2][%c0] : tensor<?xi32> into tensor<?xi32>
// -----
// undefined: asks for dimension 1 at rank 1
%r = tensor.dim %ints2, %c1 : tensor<?xi32>
// -----
// each: cast/i32 bitcast/f32
// undefined: to a value of shape [2]
%r = tensor.$1 %ints2 : tensor<?xi32> to tensor<3x$2>
// -----
// undefined: reshapes [2] to [3]
%shape = tensor.from_elements %c3 : tensor<1xindex>
%r = tensor.reshape %ints2(%shape) : (tensor<?xi32>, tensor<1xindex>) -> tensor<?xi32>
// -----
// undefined: expands the shape [3] to [1, 2]
%r = tensor.expand_shape %ints3 [[0, 1]] output_shape [%c1, 2] : tensor<?xi32> into tensor<?x2xi32>
// -----
// undefined: reshapes [2] to []
%r = "tensor.collapse_shape"(%ints2) <{reassociation = []}> : (tensor<?xi32>) -> tensor<i32>
// -----
// undefined: joins the shapes
%a = tensor.empty(%c2) : tensor<1x?xi32>
%b = tensor.empty(%c3) : tensor<1x?xi32>
%r = tensor.concat dim(0) %a, %b : (tensor<1x?xi32>, tensor<1x?xi32>) -> tensor<2x?xi32>
// -----
// undefined: reaches a size of `tensor.pad`
%r = tensor.pad %ints2 low[%poison] high[0] {
^bb0(%i: index):
  tensor.yield %one : i32
} : tensor<?xi32> to tensor<?xi32>
// -----
// undefined: coordinates that are not unique
%at = arith.constant dense<1> : tensor<2x1xindex>
%r = tensor.gather %ints2[%at] gather_dims([0]) unique : (tensor<?xi32>, tensor<2x1xindex>) -> tensor<2x1xi32>
// -----
// undefined: index [2] in shape [2]
%at = arith.constant dense<2> : tensor<1x1xindex>
%new = arith.constant dense<2> : tensor<1x1xi32>
%r = tensor.scatter %new into %ints2[%at] scatter_dims([0]) unique : (tensor<1x1xi32>, tensor<?xi32>, tensor<1x1xindex>) -> tensor<?xi32>
// -----
// undefined: puts the shape [2] into the shape [3]
%r = bufferization.materialize_in_destination %ints2 in %ints3 : (tensor<?xi32>, tensor<?xi32>) -> tensor<?xi32>
// -----
// undefined: reaches before the start of its buffer
%r = bufferization.to_buffer %ints2 : tensor<?xi32> to memref<?xi32, strided<[-1]>>
// -----
// undefined: a tile that is not full, and no padding
%out = tensor.empty(%c2) : tensor<?x2xi32>
%r = linalg.pack %ints3 inner_dims_pos = [0] inner_tiles = [2] into %out : tensor<?xi32> -> tensor<?x2xi32>
// -----
// undefined: which tiles of [2] do not relate
%in = tensor.empty(%c1) : tensor<?x2xi32>
%r = linalg.unpack %in inner_dims_pos = [0] inner_tiles = [2] into %ints3 : tensor<?x2xi32> -> tensor<?xi32>
// -----
// undefined: index [2] in shape [2]
%r = linalg.softmax dimension(0) ins(%floats3 : tensor<?xf32>) outs(%floats2 : tensor<?xf32>) -> tensor<?xf32>
// -----
// undefined: the sizes 2 and 3 along loop 0
%r = linalg.add ins(%ints2, %ints3 : tensor<?xi32>, tensor<?xi32>) outs(%ints2 : tensor<?xi32>) -> tensor<?xi32>
// -----
// undefined: both write one element of a result
%out = tensor.empty() : tensor<i32>
%r = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> ()>], iterator_types = ["parallel"]}
    ins(%ints2 : tensor<?xi32>) outs(%out : tensor<i32>) {
^bb0(%in: i32, %old: i32):
  linalg.yield %in : i32
} -> tensor<i32>
// -----
// each: add/ints/i32/i32 sub/ints/i32/i32 intdiv/ints/i32/i32 maximum/ints/i32/i32 minimum/ints/i32/i32
// each: bitwise_and/ints/i32/i32 bitwise_or/ints/i32/i32 bitwise_xor/ints/i32/i32 logical_left_shift/ints/i32/i32
// each: logical_right_shift/ints/i32/i32 equal/ints/i32/i1 greater/ints/i32/i1 greater_equal/ints/i32/i1
// each: logical_and/bools/i1/i1 logical_or/bools/i1/i1 logical_xor/bools/i1/i1 pow/floats/f32/f32
// undefined: cannot stretch the shape [3] to [2]
%r = tosa.$1 %$22, %$23 : (tensor<?x$3>, tensor<?x$3>) -> tensor<?x$4>
// -----
// undefined: cannot stretch the shape [3] to [2]
%r = tosa.select %bools2, %ints3, %ints3 : (tensor<?xi1>, tensor<?xi32>, tensor<?xi32>) -> tensor<?xi32>
// -----
// each: abs/ints/i32 bitwise_not/ints/i32 clz/ints/i32 cast/ints/i32 identity/ints/i32 logical_not/bools/i1
// each: ceil/floats/f32 floor/floats/f32 exp/floats/f32 log/floats/f32 sin/floats/f32 cos/floats/f32 tanh/floats/f32
// each: erf/floats/f32 sigmoid/floats/f32 rsqrt/floats/f32 reciprocal/floats/f32
// undefined: to a value of shape [2]
%r = tosa.$1 %$22 : (tensor<?x$3>) -> tensor<3x$3>
// -----
// each: reverse/axis=0:i32 concat/axis=0:i32 transpose/perms=array<i32:0> clamp/min_val=0:i32,max_val=1:i32
// undefined: to a value of shape [2]
%r = tosa.$1 %ints2 {$2} : (tensor<?xi32>) -> tensor<3xi32>
// -----
// each: reduce_sum/%one/i32 reduce_product/%one/i32 reduce_max/%one/i32 reduce_min/%one/i32 reduce_any/%true/i1
// each: reduce_all/%true/i1
// undefined: to a value of shape [2, 1]
%in = tensor.splat $2[%c2] : tensor<?x2x$3>
%r = tosa.$1 %in {axis = 1 : i32} : (tensor<?x2x$3>) -> tensor<3x1x$3>
// -----
// undefined: to a value of shape [2]
%in = tensor.splat %one[%c2] : tensor<?x2xi32>
%r = tosa.argmax %in {axis = 1 : i32} : (tensor<?x2xi32>) -> tensor<3xi32>
// -----
// undefined: overflows 32 bits with 2147483648
%least = arith.constant dense<-2147483648> : tensor<1xi32>
%z = "tosa.const"() <{values = dense<0> : tensor<1xi32>}> : () -> tensor<1xi32>
%r = tosa.negate %least, %z, %z : (tensor<1xi32>, tensor<1xi32>, tensor<1xi32>) -> tensor<1xi32>
// -----
// undefined: overflows 32 bits
%large = arith.constant dense<1000000> : tensor<1xi32>
%shift = "tosa.const"() <{values = dense<1> : tensor<1xi8>}> : () -> tensor<1xi8>
%r = tosa.mul %large, %large, %shift : (tensor<1xi32>, tensor<1xi32>, tensor<1xi8>) -> tensor<1xi32>
// -----
// undefined: shifts 32 bits by 32
%width = arith.constant dense<32> : tensor<1xi32>
%r = tosa.arithmetic_right_shift %width, %width {round = false} : (tensor<1xi32>, tensor<1xi32>) -> tensor<1xi32>
// -----
// undefined: shifts 64 bits by 64
%shift = arith.constant 64 : i8
%r = tosa.apply_scale %one, %one, %shift {rounding_mode = SINGLE_ROUND} : (i32, i32, i8) -> i32
// -----
// undefined: scales 1 by 1 with a shift of 1
%by = "tosa.const"() <{values = dense<1> : tensor<1xi32>}> : () -> tensor<1xi32>
%shift = "tosa.const"() <{values = dense<1> : tensor<1xi8>}> : () -> tensor<1xi8>
%z = "tosa.const"() <{values = dense<0> : tensor<1xi32>}> : () -> tensor<1xi32>
%r = tosa.rescale %ints2, %by, %shift, %z, %z {scale32 = true, rounding_mode = SINGLE_ROUND, per_channel = false, input_unsigned = false, output_unsigned = false} : (tensor<?xi32>, tensor<1xi32>, tensor<1xi8>, tensor<1xi32>, tensor<1xi32>) -> tensor<?xi32>
// -----
// undefined: has no scale for channel 2
%byte = arith.constant 8 : i8
%shifts = tensor.splat %byte[%c2] : tensor<?xi8>
%z = "tosa.const"() <{values = dense<0> : tensor<1xi32>}> : () -> tensor<1xi32>
%r = tosa.rescale %ints3, %ints2, %shifts, %z, %z {scale32 = true, rounding_mode = SINGLE_ROUND, per_channel = true, input_unsigned = false, output_unsigned = false} : (tensor<?xi32>, tensor<?xi32>, tensor<?xi8>, tensor<1xi32>, tensor<1xi32>) -> tensor<?xi32>
// -----
// undefined: gives 2 elements the shape [3]
%shape = tosa.const_shape {values = dense<3> : tensor<1xindex>} : () -> !tosa.shape<1>
%r = tosa.reshape %ints2, %shape : (tensor<?xi32>, !tosa.shape<1>) -> tensor<3xi32>
// -----
// undefined: index [2] in shape [2]
%start = tosa.const_shape {values = dense<1> : tensor<1xindex>} : () -> !tosa.shape<1>
%size = tosa.const_shape {values = dense<2> : tensor<1xindex>} : () -> !tosa.shape<1>
%r = tosa.slice %ints2, %start, %size : (tensor<?xi32>, !tosa.shape<1>, !tosa.shape<1>) -> tensor<2xi32>
// -----
// undefined: has the sizes [2] for the shape [2, 2]
%square = arith.constant dense<1> : tensor<2x2xi32>
%unranked = tensor.cast %square : tensor<2x2xi32> to tensor<*xi32>
%times = tosa.const_shape {values = dense<1> : tensor<1xindex>} : () -> !tosa.shape<1>
%r = tosa.tile %unranked, %times : (tensor<*xi32>, !tosa.shape<1>) -> tensor<*xi32>
// -----
// undefined: pads by [-1, 0]
%amounts = tosa.const_shape {values = dense<[-1, 0]> : tensor<2xindex>} : () -> !tosa.shape<2>
%z = "tosa.const"() <{values = dense<0> : tensor<1xi32>}> : () -> tensor<1xi32>
%r = tosa.pad %ints2, %amounts, %z : (tensor<?xi32>, !tosa.shape<2>, tensor<1xi32>) -> tensor<?xi32>
// -----
// undefined: index [0, 1, 0] in shape [1, 1, 1]
%values = arith.constant dense<1> : tensor<1x1x1xi32>
%rows = arith.constant dense<1> : tensor<1x1xi32>
%r = tosa.gather %values, %rows : (tensor<1x1x1xi32>, tensor<1x1xi32>) -> tensor<1x1x1xi32>
// -----
// undefined: multiplies the shapes
%a = tensor.splat %float[%c2] : tensor<1x1x?xf32>
%b = tensor.splat %float[%c3] : tensor<1x?x1xf32>
%z = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
%r = tosa.matmul %a, %b, %z, %z : (tensor<1x1x?xf32>, tensor<1x?x1xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x1x1xf32>
// -----
// each: conv2d/1x1x1/1,1/0,0,0,0 depthwise_conv2d/1x1x1/1,1/0,0,0,0 conv3d/1x1x1x1/1,1,1/0,0,0,0,0,0
// undefined: different numbers of channels
%in = tensor.splat %float[%c2] : tensor<$2x?xf32>
%weights = tensor.splat %float : tensor<$2x1xf32>
%z = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
%r = tosa.$1 %in, %weights, %z, %z, %z {acc_type = f32, dilation = array<i64: $3>, stride = array<i64: $3>, pad = array<i64: $4>} : (tensor<$2x?xf32>, tensor<$2x1xf32>, tensor<1xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<$2x?xf32>
// -----
// undefined: has the stride 2 over a way of 1
%in = tensor.splat %float[%c2] : tensor<1x1x?x1xf32>
%r = tosa.max_pool2d %in {kernel = array<i64: 1, 1>, stride = array<i64: 1, 2>, pad = array<i64: 0, 0, 0, 0>} : (tensor<1x1x?x1xf32>) -> tensor<1x1x?x1xf32>
// -----
// undefined: has the stride 2 over a way of 1
%in = tensor.splat %float[%c2] : tensor<1x1x?x1xf32>
%z = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
%r = tosa.avg_pool2d %in, %z, %z {acc_type = f32, kernel = array<i64: 1, 1>, stride = array<i64: 1, 2>, pad = array<i64: 0, 0, 0, 0>} : (tensor<1x1x?x1xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x1x?x1xf32>
// -----
// undefined: leaves its elements uninitialized
%empty = tensor.empty() : tensor<i32>
%r = tensor.extract %empty[] : tensor<i32>
vector.print %r : i32
// -----
// undefined: writes twice to [0, 1, 0]
%values = arith.constant dense<1> : tensor<1x2x1xi32>
%rows = arith.constant dense<1> : tensor<1x2xi32>
%r = tosa.scatter %values, %rows, %values : (tensor<1x2x1xi32>, tensor<1x2xi32>, tensor<1x2x1xi32>) -> tensor<1x2x1xi32>
// -----
// undefined: index [133] in shape [2]
%value = arith.constant dense<5> : tensor<1xi8>
%entry = arith.constant 1 : i8
%table = tensor.splat %entry[%c2] : tensor<?xi8>
%r = tosa.table %value, %table : (tensor<1xi8>, tensor<?xi8>) -> tensor<1xi8>
// -----
// undefined: has the stride 2 over a way of 1
%image = tensor.splat %float[%c2] : tensor<1x?x1x1xf32>
%scale = tosa.const_shape {values = dense<[1, 2, 1, 1]> : tensor<4xindex>} : () -> !tosa.shape<4>
%none = tosa.const_shape {values = dense<0> : tensor<2xindex>} : () -> !tosa.shape<2>
%r = tosa.resize %image, %scale, %none, %none {mode = BILINEAR} : (tensor<1x?x1x1xf32>, !tosa.shape<4>, !tosa.shape<2>, !tosa.shape<2>) -> tensor<1x?x1x1xf32>
// -----
// undefined: different numbers of channels
%image = tensor.splat %float[%c2] : tensor<1x1x1x?xf32>
%weights = tensor.splat %float[%c3] : tensor<1x1x1x?xf32>
%z = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
%r = tosa.transpose_conv2d %image, %weights, %z, %z, %z {acc_type = f32, out_pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>} : (tensor<1x1x1x?xf32>, tensor<1x1x1x?xf32>, tensor<1xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x1x1x1xf32>
// -----
// undefined: index [0, 0, 1] in shape [1, 1, 1]
%real = tensor.splat %float[%c2] : tensor<1x1x?xf32>
%imaginary = tensor.splat %float[%c1] : tensor<1x1x?xf32>
%r:2 = tosa.fft2d %real, %imaginary {inverse = false} : (tensor<1x1x?xf32>, tensor<1x1x?xf32>) -> (tensor<1x1x?xf32>, tensor<1x1x?xf32>)
// -----
// undefined: to a value of shape [1, 1, 2]
%real = tensor.splat %float[%c2] : tensor<1x1x?xf32>
%r:2 = tosa.rfft2d %real : (tensor<1x1x?xf32>) -> (tensor<1x1x3xf32>, tensor<1x1x3xf32>)
// -----
// undefined: the condition
%condition = tensor.empty() : tensor<i1>
%r = "tosa.cond_if"(%condition) ({
  tosa.yield %ints2 : tensor<?xi32>
}, {
  tosa.yield %ints3 : tensor<?xi32>
}) : (tensor<i1>) -> tensor<?xi32>
// -----
// undefined: the condition
%condition = tensor.empty() : tensor<i1>
%r = "tosa.while_loop"(%condition) ({
^bb0(%own: tensor<i1>):
  tosa.yield %own : tensor<i1>
}, {
^bb0(%own: tensor<i1>):
  tosa.yield %own : tensor<i1>
}) : (tensor<i1>) -> tensor<i1>

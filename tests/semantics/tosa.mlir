// Halfway between 10 and 20, and weighted by 2 in each dimension.
// expect: 60
%c0 = arith.constant 0 : index
%c1 = arith.constant 1 : index
%image = arith.constant dense<[[[[10], [20]]]]> : tensor<1x1x2x1xi8>
%scale = tosa.const_shape {values = dense<[2, 1, 2, 1]> : tensor<4xindex>} : () -> !tosa.shape<4>
%none = tosa.const_shape {values = dense<0> : tensor<2xindex>} : () -> !tosa.shape<2>
%r = tosa.resize %image, %scale, %none, %none {mode = BILINEAR} : (tensor<1x1x2x1xi8>, !tosa.shape<4>, !tosa.shape<2>, !tosa.shape<2>) -> tensor<1x1x3x1xi32>
%e = tensor.extract %r[%c0, %c0, %c1, %c0] : tensor<1x1x3x1xi32>
vector.print %e : i32
// -----
// The infinite weight may be multiplied by the padding before the first element. The second filter is finite.
// oracle: ? 13.0
%c0 = arith.constant 0 : index
%c1 = arith.constant 1 : index
%image = arith.constant dense<[[[[1.0], [2.0]]]]> : tensor<1x1x2x1xf32>
%weights = arith.constant dense<[[[[0x7f800000], [5.0]]], [[[3.0], [5.0]]]]> : tensor<2x1x2x1xf32>
%z = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
%r = tosa.conv2d %image, %weights, %z, %z, %z {acc_type = f32, dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 1, 0>, stride = array<i64: 1, 1>} : (tensor<1x1x2x1xf32>, tensor<2x1x2x1xf32>, tensor<1xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x1x2x2xf32>
%edge = tensor.extract %r[%c0, %c0, %c0, %c0] : tensor<1x1x2x2xf32>
%inner = tensor.extract %r[%c0, %c0, %c1, %c1] : tensor<1x1x2x2xf32>
vector.print %edge : f32
vector.print %inner : f32
// -----
// Both elements reach the middle of the result: 1 × 5 + 2 × 3, and the bias.
// expect: 111.0
%c0 = arith.constant 0 : index
%c1 = arith.constant 1 : index
%image = arith.constant dense<[[[[1.0], [2.0]]]]> : tensor<1x1x2x1xf32>
%weights = arith.constant dense<[[[[3.0], [5.0]]]]> : tensor<1x1x2x1xf32>
%bias = arith.constant dense<100.0> : tensor<1xf32>
%z = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
%r = tosa.transpose_conv2d %image, %weights, %bias, %z, %z {acc_type = f32, out_pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>} : (tensor<1x1x2x1xf32>, tensor<1x1x2x1xf32>, tensor<1xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x1x3x1xf32>
%e = tensor.extract %r[%c0, %c0, %c1, %c0] : tensor<1x1x3x1xf32>
vector.print %e : f32
// -----
// expect: 1 9
%c0 = arith.constant 0 : index
%c1 = arith.constant 1 : index
%values = arith.constant dense<[[[1], [2]]]> : tensor<1x2x1xi32>
%rows = arith.constant dense<1> : tensor<1x1xi32>
%nine = arith.constant dense<9> : tensor<1x1x1xi32>
%r = tosa.scatter %values, %rows, %nine : (tensor<1x2x1xi32>, tensor<1x1xi32>, tensor<1x1x1xi32>) -> tensor<1x2x1xi32>
%kept = tensor.extract %r[%c0, %c0, %c0] : tensor<1x2x1xi32>
%written = tensor.extract %r[%c0, %c1, %c0] : tensor<1x2x1xi32>
vector.print %kept : i32
vector.print %written : i32

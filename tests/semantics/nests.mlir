// expect: 12 1 7 7
%n = arith.constant 3 : index
%buffer = memref.alloca() : memref<4xi32>
%seven = arith.constant dense<7> : vector<2xi32>
%sum, %product = affine.parallel (%i) = (max(0, symbol(%n) - 2)) to (min(8, symbol(%n) * 3)) step (3) reduce ("addi", "muli") -> (i32, i32) {
  %own = arith.index_cast %i : index to i32
  %is_odd = affine.if affine_set<(i) : ((i + 1) mod 2 == 0)>(%i) -> i32 {
    %minus_one = arith.constant -1 : i32
    affine.yield %minus_one : i32
  } else {
    %one = arith.constant 1 : i32
    affine.yield %one : i32
  }
  affine.yield %own, %is_odd : i32, i32
}
vector.print %sum : i32
vector.print %product : i32
affine.prefetch %buffer[0], read, locality<1>, data : memref<4xi32>
affine.vector_store %seven, %buffer[symbol(%n) - 1] : memref<4xi32>, vector<2xi32>
%again = affine.vector_load %buffer[2] : memref<4xi32>, vector<2xi32>
vector.print %again : vector<2xi32>
// -----
// undefined: races with another iteration
%buffer = memref.alloca() : memref<4xi32>
%zero = arith.constant 0 : i32
affine.parallel (%i) = (0) to (4) {
  affine.store %zero, %buffer[%i floordiv 2] : memref<4xi32>
}
// -----
// oracle: 5 5
%five = arith.constant 5 : i32
%tiled = memref.alloc() : memref<6xi32, affine_map<(i) -> (i floordiv 4, i mod 4)>>
%spaced = memref.alloc() : memref<3xi32, affine_map<(i) -> (i * 2 + 1)>>
affine.store %five, %tiled[5] : memref<6xi32, affine_map<(i) -> (i floordiv 4, i mod 4)>>
affine.store %five, %spaced[2] : memref<3xi32, affine_map<(i) -> (i * 2 + 1)>>
%base = memref.reinterpret_cast %spaced to offset: [0], sizes: [6], strides: [1] : memref<3xi32, affine_map<(i) -> (i * 2 + 1)>> to memref<6xi32>
%0 = affine.load %tiled[5] : memref<6xi32, affine_map<(i) -> (i floordiv 4, i mod 4)>>
%1 = affine.load %base[5] : memref<6xi32>
vector.print %0 : i32
vector.print %1 : i32
// -----
// undefined: races with another iteration
%buffer = memref.alloca() : memref<3xi32>
%front = memref.subview %buffer[0] [2] [1] : memref<3xi32> to memref<2xi32, strided<[1]>>
%back = memref.subview %buffer[1] [2] [1] : memref<3xi32> to memref<2xi32, strided<[1], offset: 1>>
linalg.copy ins(%front : memref<2xi32, strided<[1]>>) outs(%back : memref<2xi32, strided<[1], offset: 1>>)
// -----
// undefined: races with another iteration
%x = arith.constant dense<[1, 2]> : tensor<2xi32>
%start = arith.constant dense<0> : tensor<i32>
%0 = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> ()>], iterator_types = ["parallel"]} ins(%x : tensor<2xi32>) outs(%start : tensor<i32>) {
^bb0(%own: i32, %earlier: i32):
  linalg.yield %own : i32
} -> tensor<i32>
// -----
// undefined: races with another iteration
%x = arith.constant dense<[[1, 2], [3, 4]]> : tensor<2x2xi32>
%start = arith.constant dense<0> : tensor<3xi32>
%0 = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i + j)>], iterator_types = ["parallel", "parallel"]} ins(%x : tensor<2x2xi32>) outs(%start : tensor<3xi32>) {
^bb0(%own: i32, %earlier: i32):
  linalg.yield %own : i32
} -> tensor<3xi32>
// -----
// expect: 3
%x = arith.constant dense<[[1, 2], [3, 4]]> : tensor<2x2xi32>
%start = arith.constant dense<0> : tensor<4xi32>
%0 = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (2 * i + j)>], iterator_types = ["parallel", "parallel"]} ins(%x : tensor<2x2xi32>) outs(%start : tensor<4xi32>) {
^bb0(%own: i32, %earlier: i32):
  linalg.yield %own : i32
} -> tensor<4xi32>
%two = arith.constant 2 : index
%1 = tensor.extract %0[%two] : tensor<4xi32>
vector.print %1 : i32
// -----
// oracle: ?
%x = arith.constant dense<[1, 2]> : tensor<2xi32>
%start = arith.constant dense<0> : tensor<i32>
%last = linalg.reduce ins(%x : tensor<2xi32>) outs(%start : tensor<i32>) dimensions = [0] (%own: i32, %earlier: i32) {
  linalg.yield %own : i32
}
%0 = tensor.extract %last[] : tensor<i32>
vector.print %0 : i32
// -----
// oracle: 3 6 1 4 1 2 3 4 5 6
%c0 = arith.constant 0 : index
%zero = arith.constant 0 : i32
%grid = arith.constant dense<[[1, 2, 3], [4, 5, 6]]> : tensor<2x3xi32>
%holes = arith.constant dense<[[0, 2, 0], [0, 5, 0]]> : tensor<2x3xi32>
%columns = arith.constant dense<[[2], [0]]> : tensor<2x1xindex>
%taken = tensor.gather %grid[%columns] gather_dims([1]) : (tensor<2x3xi32>, tensor<2x1xindex>) -> tensor<2x2xi32>
%filled = tensor.scatter %taken into %holes[%columns] scatter_dims([1]) unique : (tensor<2x2xi32>, tensor<2x3xi32>, tensor<2x1xindex>) -> tensor<2x3xi32>
%0 = vector.transfer_read %taken[%c0, %c0], %zero : tensor<2x2xi32>, vector<2x2xi32>
%1 = vector.transfer_read %filled[%c0, %c0], %zero : tensor<2x3xi32>, vector<2x3xi32>
vector.print %0 : vector<2x2xi32>
vector.print %1 : vector<2x3xi32>
// -----
// expect: 3 7 -4
%zero = arith.constant 0 : index
%three = arith.constant 3 : i32
%four = arith.constant 4 : i32
%negative = arith.constant -4 : i32
%cell = memref.alloca() : memref<1xi32>
memref.store %three, %cell[%zero] : memref<1xi32>
memref.prefetch %cell[%zero], write, locality<3>, data : memref<1xi32>
%0 = memref.atomic_rmw addi %four, %cell[%zero] : (i32, memref<1xi32>) -> i32
%1 = memref.atomic_rmw maxu %negative, %cell[%zero] : (i32, memref<1xi32>) -> i32
%2 = memref.load %cell[%zero] : memref<1xi32>
vector.print %0 : i32
vector.print %1 : i32
vector.print %2 : i32
// -----
// expect: 9 3
%three = arith.constant 3 : i32
%first = memref.alloca() : memref<i32>
%second = memref.alloca() : memref<i32>
%cell, %other = memref.distinct_objects %first, %second : memref<i32>, memref<i32>
memref.store %three, %cell[] : memref<i32>
memref.store %three, %other[] : memref<i32>
%either = memref.generic_atomic_rmw %cell[] : memref<i32> {
^bb0(%old: i32):
  %new = arith.muli %old, %old : i32
  memref.atomic_yield %new : i32
}
%0 = memref.load %cell[] : memref<i32>
%1 = memref.load %other[] : memref<i32>
vector.print %0 : i32
vector.print %1 : i32
// -----
// undefined: overflows 32 bits
%most = arith.constant dense<2147483647> : tensor<2xi32>
%sum = tosa.reduce_sum %most {axis = 0 : i32} : (tensor<2xi32>) -> tensor<1xi32>
// -----
// expect: 1
func.func @main() {
  %x = arith.constant dense<[1.0, 0x7FC00000, 3.0]> : tensor<3xf32>
  %r = tosa.argmax %x {axis = 0 : i32} : (tensor<3xf32>) -> tensor<i32>
  %e = tensor.extract %r[] : tensor<i32>
  vector.print %e : i32
  return
}
// -----
// expect: 2
func.func @main() {
  %x = arith.constant dense<[1.0, 0x7FC00000, 3.0]> : tensor<3xf32>
  %r = tosa.argmax %x {axis = 0 : i32, nan_mode = IGNORE} : (tensor<3xf32>) -> tensor<i32>
  %e = tensor.extract %r[] : tensor<i32>
  vector.print %e : i32
  return
}
// -----
// The sum does not fit f16, and fits the accumulator.
// expect: ~60000.0
func.func @f(%x: tensor<1x1x2x1xf16>) -> tensor<1x1x1x1xf16> {
  %z = "tosa.const"() <{values = dense<0.0> : tensor<1xf16>}> : () -> tensor<1xf16>
  %r = tosa.avg_pool2d %x, %z, %z {acc_type = f32, kernel = array<i64: 1, 2>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>} : (tensor<1x1x2x1xf16>, tensor<1xf16>, tensor<1xf16>) -> tensor<1x1x1x1xf16>
  return %r : tensor<1x1x1x1xf16>
}
func.func @main() {
  %x = arith.constant dense<60000.0> : tensor<1x1x2x1xf16>
  %r = call @f(%x) : (tensor<1x1x2x1xf16>) -> tensor<1x1x1x1xf16>
  %c0 = arith.constant 0 : index
  %e = tensor.extract %r[%c0, %c0, %c0, %c0] : tensor<1x1x1x1xf16>
  %w = arith.extf %e : f16 to f32
  vector.print %w : f32
  return
}
// -----
// oracle: ~60000.0
%x = arith.constant dense<[[[[60000.0, 60000.0, -60000.0]]]]> : tensor<1x1x1x3xf16>
%w = arith.constant dense<1.0> : tensor<1x1x1x3xf16>
%z = "tosa.const"() <{values = dense<0.0> : tensor<1xf16>}> : () -> tensor<1xf16>
%r = tosa.conv2d %x, %w, %z, %z, %z {acc_type = f32, dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>} : (tensor<1x1x1x3xf16>, tensor<1x1x1x3xf16>, tensor<1xf16>, tensor<1xf16>, tensor<1xf16>) -> tensor<1x1x1x1xf16>
%c0 = arith.constant 0 : index
%e = tensor.extract %r[%c0, %c0, %c0, %c0] : tensor<1x1x1x1xf16>
vector.print %e : f16
// -----
// each: cos/0.8775825500488281
// each: erf/0.5204998850822449
// each: exp/1.6487212181091309
// each: log/-0.6931471824645996
// each: reciprocal/2.0
// each: rsqrt/1.4142135381698608
// each: sigmoid/0.622459352016449
// each: sin/0.4794255495071411
// each: tanh/0.46211716532707214
// expect: ~$2
%x = arith.constant dense<0.5> : tensor<f32>
%r = tosa.$1 %x : (tensor<f32>) -> tensor<f32>
%e = tensor.extract %r[] : tensor<f32>
vector.print %e : f32
// -----
// expect: ~8.0
%x = arith.constant dense<2.0> : tensor<f32>
%y = arith.constant dense<3.0> : tensor<f32>
%r = tosa.pow %x, %y : (tensor<f32>, tensor<f32>) -> tensor<f32>
%e = tensor.extract %r[] : tensor<f32>
vector.print %e : f32
// -----
// each: reduce_all/0 reduce_any/1
// expect: $2
%c0 = arith.constant 0 : index
%x = arith.constant dense<[true, false]> : tensor<2xi1>
%r = tosa.$1 %x {axis = 0 : i32} : (tensor<2xi1>) -> tensor<1xi1>
%e = tensor.extract %r[%c0] : tensor<1xi1>
vector.print %e : i1
// -----
// 101 × 3 ÷ 4 is 75.75.
// passes: --tosa-to-arith=include-apply-rescale
// expect: 76
%value = arith.constant 101 : i32
%multiplier = arith.constant 3 : i32
%shift = arith.constant 2 : i8
%r = tosa.apply_scale %value, %multiplier, %shift {rounding_mode = SINGLE_ROUND} : (i32, i32, i8) -> i32
vector.print %r : i32
// -----
// expect: 6
%c0 = arith.constant 0 : index
%c1 = arith.constant 1 : index
%values = arith.constant dense<[[[1, 2], [3, 4], [5, 6]]]> : tensor<1x3x2xi32>
%rows = arith.constant dense<[[2, 0]]> : tensor<1x2xi32>
%r = tosa.gather %values, %rows : (tensor<1x3x2xi32>, tensor<1x2xi32>) -> tensor<1x2x2xi32>
%e = tensor.extract %r[%c0, %c0, %c1] : tensor<1x2x2xi32>
vector.print %e : i32
// -----
// 2 × 4 + 3 × 5, and the bias.
// expect: 24.0
%c0 = arith.constant 0 : index
%c1 = arith.constant 1 : index
%in = arith.constant dense<[[[[[1.0]]], [[[2.0]]], [[[3.0]]]]]> : tensor<1x3x1x1x1xf32>
%weights = arith.constant dense<[[[[[4.0]]], [[[5.0]]]]]> : tensor<1x2x1x1x1xf32>
%bias = arith.constant dense<1.0> : tensor<1xf32>
%z = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
%r = tosa.conv3d %in, %weights, %bias, %z, %z {acc_type = f32, dilation = array<i64: 1, 1, 1>, stride = array<i64: 1, 1, 1>, pad = array<i64: 0, 0, 0, 0, 0, 0>} : (tensor<1x3x1x1x1xf32>, tensor<1x2x1x1x1xf32>, tensor<1xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x2x1x1x1xf32>
%e = tensor.extract %r[%c0, %c1, %c0, %c0, %c0] : tensor<1x2x1x1x1xf32>
vector.print %e : f32
// -----
// [1, 2] · [3, 4] + 5, then 2 - 4, and then the choice of `false`.
// expect: 16 -2 4
%c1 = arith.constant 1 : index
%a = arith.constant dense<[1, 2]> : tensor<2xi32>
%b = arith.constant dense<[3, 4]> : tensor<2xi32>
%five = arith.constant dense<5> : tensor<i32>
%mask = arith.constant dense<[true, false]> : tensor<2xi1>
%dot = linalg.contract indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>, affine_map<(i) -> ()>]
    ins(%a, %b : tensor<2xi32>, tensor<2xi32>) outs(%five : tensor<i32>) -> tensor<i32>
%difference = linalg.elementwise kind=#linalg.elementwise_kind<sub>
    ins(%a, %b : tensor<2xi32>, tensor<2xi32>) outs(%a : tensor<2xi32>) -> tensor<2xi32>
%chosen = linalg.select ins(%mask, %a, %b : tensor<2xi1>, tensor<2xi32>, tensor<2xi32>) outs(%a : tensor<2xi32>) -> tensor<2xi32>
%0 = tensor.extract %dot[] : tensor<i32>
%1 = tensor.extract %difference[%c1] : tensor<2xi32>
%2 = tensor.extract %chosen[%c1] : tensor<2xi32>
vector.print %0 : i32
vector.print %1 : i32
vector.print %2 : i32
// -----
// A range with one number in it.
// expect: 7.0
%c1 = arith.constant 1 : index
%seven = arith.constant 7.0 : f64
%seed = arith.constant 42 : i32
%m = memref.alloca() : memref<2x2xf32>
linalg.fill_rng_2d ins(%seven, %seven, %seed : f64, f64, i32) outs(%m : memref<2x2xf32>)
%e = memref.load %m[%c1, %c1] : memref<2x2xf32>
vector.print %e : f32
// -----
// The body does not use its input, which is too short all the same.
// undefined: is out of bounds: index [2] in shape [2]
%two = arith.constant 2 : index
%short = tensor.empty(%two) : tensor<?xi32>
%start = arith.constant dense<0> : tensor<2xi32>
%0 = linalg.generic {indexing_maps = [affine_map<(i) -> (i + 1)>, affine_map<(i) -> (i)>], iterator_types = ["parallel"]} ins(%short : tensor<?xi32>) outs(%start : tensor<2xi32>) {
^bb0(%unused: i32, %earlier: i32):
  linalg.yield %earlier : i32
} -> tensor<2xi32>

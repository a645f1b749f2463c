// expect: -3 -4 -3 -1 1
%a = arith.constant -7 : i5
%b = arith.constant 2 : i5
%0 = arith.divsi %a, %b : i5
vector.print %0 : i5
%1 = arith.floordivsi %a, %b : i5
vector.print %1 : i5
%2 = arith.ceildivsi %a, %b : i5
vector.print %2 : i5
%3 = arith.remsi %a, %b : i5
vector.print %3 : i5
%4 = arith.remui %a, %b : i5
vector.print %4 : i5
// -----
// expect: 4611686018427387904 0
%a = arith.constant -170141183460469231731687303715884105728 : i128
%n = arith.constant 64 : i128
%lo, %hi = arith.mulsi_extended %a, %a : i128
%top = arith.shrui %hi, %n : i128
%0 = arith.trunci %top : i128 to i64
%1 = arith.trunci %lo : i128 to i64
vector.print %0 : i64
vector.print %1 : i64
// -----
// expect: 18446744073709551615 1 1 -2
%a = arith.constant -1 : index
%t = arith.constant true
%v = arith.constant dense<[1, -2]> : vector<2xi8>
vector.print %a : index
vector.print %t : i1
vector.print %v : vector<2xi8>
// -----
// undefined: `arith.addi nsw` on line 4 wraps on 100 + 100; the poison reaches the output
%a = arith.constant 100 : i8
%0 = arith.addi %a, %a overflow<nsw> : i8
vector.print %0 : i8
// -----
// undefined: is inexact on 7 / 2
%a = arith.constant 7 : i8
%b = arith.constant 2 : i8
%0 = arith.divsi %a, %b exact : i8
vector.print %0 : i8
// -----
// undefined: changes the value of 200 in 8 bits
%a = arith.constant 200 : i32
%0 = arith.trunci %a overflow<nsw> : i32 to i8
vector.print %0 : i8
// -----
// undefined: overflows on -128 / -1
%a = arith.constant -128 : i8
%b = arith.constant -1 : i8
%0 = arith.divsi %a, %b : i8
// -----
// undefined: the poison reaches the divisor
%a = arith.constant 1 : i8
%p = ub.poison : i8
%0 = arith.remui %a, %p : i8
// -----
// undefined: the poison reaches the condition
%p = ub.poison : i1
scf.if %p {
}
// -----
// Poison is tracked lane by lane.
// oracle: 2
%a = arith.constant dense<[1, 100]> : vector<2xi8>
%0 = arith.addi %a, %a overflow<nsw> : vector<2xi8>
%1 = vector.extract %0[0] : i8 from vector<2xi8>
vector.print %1 : i8
// -----
// expect: 2048.0 256.0 -0.0 nan -1.5
%h = arith.constant 2048.0 : f16
%one = arith.constant 1.0 : f16
%f = arith.constant 257.0 : f32
%z = arith.constant 0.0 : f32
%nz = arith.constant -0.0 : f32
%x = arith.constant -5.5 : f64
%y = arith.constant 2.0 : f64
%0 = arith.addf %h, %one : f16
%1 = arith.truncf %f : f32 to bf16
%2 = arith.minimumf %z, %nz : f32
%3 = arith.divf %z, %z : f32
%4 = arith.remf %x, %y : f64
vector.print %0 : f16
vector.print %1 : bf16
vector.print %2 : f32
vector.print %3 : f32
vector.print %4 : f64
// -----
// The bits of a NaN, the lesser zero and the sign of a reassociated zero are left open.
// expect: ? ? ~0.0
%z = arith.constant 0.0 : f32
%nz = arith.constant -0.0 : f32
%nan = arith.divf %nz, %z : f32
%0 = arith.bitcast %nan : f32 to i32
%1 = arith.minnumf %z, %nz : f32
%2 = arith.addf %z, %z fastmath<reassoc> : f32
vector.print %0 : i32
vector.print %1 : f32
vector.print %2 : f32
// -----
// oracle: 258.0
%f = arith.constant 256.5 : f32
%0 = arith.truncf %f upward : f32 to bf16
vector.print %0 : bf16
// -----
// expect: -128 0
%f = arith.constant -128.9 : f32
%g = arith.constant -0.9 : f32
%0 = arith.fptosi %f : f32 to i8
%1 = arith.fptoui %g : f32 to i8
vector.print %0 : i8
vector.print %1 : i8
// -----
// undefined: cannot fit 128.0 in 8 bits
%f = arith.constant 128.0 : f32
%0 = arith.fptosi %f : f32 to i8
vector.print %0 : i8
// -----
// unsupported: the type i129
%a = arith.constant 1 : i8
%0 = arith.extsi %a : i8 to i129
// -----
// unsupported: the foo dialect
%0 = "foo.bar"() : () -> !foo.handle
// -----
// As a signed number, `true` is -1.
// expect: -1.0
%true = arith.constant true
%0 = arith.sitofp %true : i1 to f64
vector.print %0 : f64
// -----
// unsupported: count its dimensions in order
%0 = arith.constant dense<1> : tensor<2x3xi32>
%1 = tensor.collapse_shape %0 [[4294967296, 1]] : tensor<2x3xi32> into tensor<6xi32>
// -----
// expect: 9
func.func @main() {
  %t = arith.constant sparse<[[2]], [9]> : tensor<4xi32>
  %i = arith.constant 2 : index
  %x = tensor.extract %t[%i] : tensor<4xi32>
  vector.print %x : i32
  return
}
// -----
// oracle: 0.0 1.5 0.0 0.0 0.0 -2.0 0 0 0 7 0 0
%a = arith.constant sparse<[[0, 1], [1, 2]], [1.5, -2.0]> : vector<2x3xf32>
%b = arith.constant sparse<[[1, 1]], [7]> : vector<2x2xi32>
%c = arith.constant sparse<> : vector<2xi32>
vector.print %a : vector<2x3xf32>
vector.print %b : vector<2x2xi32>
vector.print %c : vector<2xi32>
// -----
// unverified: MLIR leaves the blob out when it prints a module for the oracle.
// oracle: 1 -2
"func.func"() <{function_type = () -> (), sym_name = "main"}> ({ // @main
  %v = "arith.constant"() <{value = dense_resource<blob> : vector<2xi32>}> : () -> vector<2xi32>
  "vector.print"(%v) : (vector<2xi32>) -> ()
  "func.return"() : () -> ()
}) : () -> ()
{-# dialect_resources: { builtin: { blob: "0x0400000001000000FEFFFFFF" } } #-}

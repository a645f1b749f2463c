// expect: -128 7 8 0 3 -27 0 -1
%least = arith.constant -128 : i8
%one = arith.constant 1 : i8
%zero = arith.constant 0 : i8
%three = arith.constant 3 : i8
%minus_three = arith.constant -3 : i8
%minus_one = arith.constant -1 : i8
%seven = arith.constant 7 : i8
%0 = math.absi %least : i8
%1 = math.ctlz %one : i8
%2 = math.cttz %zero : i8
%3 = math.ctlz %least : i8
%4 = math.ctpop %seven : i8
%5 = math.ipowi %minus_three, %three : i8
%6 = math.ipowi %three, %minus_one : i8
%7 = math.ipowi %minus_one, %minus_three : i8
%all = vector.from_elements %0, %1, %2, %3, %4, %5, %6, %7 : vector<8xi8>
vector.print %all : vector<8xi8>
// -----
// undefined: raises zero to a negative power
%zero = arith.constant 0 : i32
%minus_one = arith.constant -1 : i32
%0 = math.ipowi %zero, %minus_one : i32
// -----
// expect: -0.0 -1.0 3.0 -1.0 -0.0 2.0 -0.0 -0.0 2.0
%x = arith.constant dense<[-0.25, -0.5, 2.5]> : vector<3xf32>
%ceil = math.ceil %x : vector<3xf32>
%round = math.round %x : vector<3xf32>
%floor = math.floor %x : vector<3xf32>
%even = math.roundeven %x : vector<3xf32>
%trunc = math.trunc %x : vector<3xf32>
%0 = vector.shuffle %ceil, %round [0, 4, 5] : vector<3xf32>, vector<3xf32>
%1 = vector.shuffle %floor, %even [0, 4, 5] : vector<3xf32>, vector<3xf32>
vector.print %0 : vector<3xf32>
vector.print %1 : vector<3xf32>
vector.print %trunc : vector<3xf32>
// -----
// expect: ~-8.0 ~0.0 ~1.0 1 0
%base = arith.constant -2.0 : f32
%zero = arith.constant 0.0 : f64
%three = arith.constant 3 : i32
%power = math.fpowi %base, %three : f32, i32
%sine, %cosine = math.sincos %zero : f64
%nan = math.sqrt %base : f32
%is_nan = math.isnan %nan : f32
%is_finite = math.isfinite %nan : f32
vector.print %power : f32
vector.print %sine : f64
vector.print %cosine : f64
vector.print %is_nan : i1
vector.print %is_finite : i1
// -----
// oracle: 0 0 1 1 0 0 0.0 1.0 1.0
%x = arith.constant dense<[1.0, 1.0e-40, 0x7F800000]> : vector<3xf32>
%is_infinite = math.isinf %x : vector<3xf32>
%is_normal = math.isnormal %x : vector<3xf32>
vector.print %is_infinite : vector<3xi1>
vector.print %is_normal : vector<3xi1>
%y = arith.constant dense<[-4.0, 1.0, 9.0]> : vector<3xf32>
%low = arith.constant dense<0.0> : vector<3xf32>
%high = arith.constant dense<1.0> : vector<3xf32>
%clamped = math.clampf %y to [%low, %high] : vector<3xf32>
vector.print %clamped : vector<3xf32>
// -----
// unsupported: depends on how a result is approximated
%zero = arith.constant 0.0 : f32
%sine = math.sin %zero : f32
%is_positive = arith.cmpf ogt, %sine, %zero : f32
scf.if %is_positive {
  vector.print %zero : f32
}
// -----
// expect: ~3.0
func.func private @cbrtf(f32) -> f32
func.func @main() {
  %x = arith.constant 27.0 : f32
  %root = func.call @cbrtf(%x) : (f32) -> f32
  vector.print %root : f32
  return
}

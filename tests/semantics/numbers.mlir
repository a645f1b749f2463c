// expect: 4.0 -2.0 -2.0 6.0 -1.0 -2.0 1.0 -2.0 0 1 1073741824 1
%one = arith.constant 1.0 : f32
%two = arith.constant 2.0 : f32
%a = complex.create %one, %two : complex<f32>
%b = complex.constant [3.0 : f32, -4.0 : f32] : complex<f32>
%sum = complex.add %a, %b : complex<f32>
%difference = complex.sub %a, %b : complex<f32>
%negated = complex.neg %a : complex<f32>
%conjugate = complex.conj %a : complex<f32>
%all = tensor.from_elements %sum, %difference, %negated, %conjugate : tensor<4xcomplex<f32>>
affine.for %i = 0 to 4 {
  %own = tensor.extract %all[%i] : tensor<4xcomplex<f32>>
  %re = complex.re %own : complex<f32>
  %im = complex.im %own : complex<f32>
  vector.print %re : f32
  vector.print %im : f32
}
%is_equal = complex.eq %a, %conjugate : complex<f32>
%differs = complex.neq %a, %conjugate : complex<f32>
vector.print %is_equal : i1
vector.print %differs : i1
%im = complex.im %a : complex<f32>
%bits = arith.bitcast %im : f32 to i32
vector.print %bits : i32
%is_itself = complex.eq %a, %a : complex<f32>
vector.print %is_itself : i1
// -----
// expect: 3.0 4.0
%c1 = arith.constant 1 : index
%pair = arith.constant dense<[(1.0, 2.0), (3.0, 4.0)]> : tensor<2xcomplex<f64>>
%own = tensor.extract %pair[%c1] : tensor<2xcomplex<f64>>
%re = complex.re %own : complex<f64>
%im = complex.im %own : complex<f64>
vector.print %re : f64
vector.print %im : f64
// -----
// oracle: ?
%a = complex.constant [0x7F800000 : f32, 1.0 : f32] : complex<f32>
%square = complex.mul %a, %a : complex<f32>
%re = complex.re %square : complex<f32>
vector.print %re : f32
// -----
// expect: 448.0 nan inf 240.0 0.0 0.3125 1.75
%big = arith.constant 460.0 : f32
%huge = arith.constant 1.0e6 : f32
%near = arith.constant 0.3 : f32
%0 = arith.truncf %big : f32 to f8E4M3FN
%1 = arith.truncf %huge : f32 to f8E4M3FN
%2 = arith.truncf %huge : f32 to f8E5M2
%bits = arith.constant 127 : i8
%3 = arith.bitcast %bits : i8 to f8E4M3FNUZ
%zero = arith.constant 0.0 : f8E5M2FNUZ
%4 = arith.negf %zero : f8E5M2FNUZ
%5 = arith.truncf %near : f32 to f8E4M3
%five = arith.constant 5.0 : f8E5M2
%three = arith.constant 3.0 : f8E5M2
%6 = arith.divf %five, %three : f8E5M2
%w0 = arith.extf %0 : f8E4M3FN to f32
%w1 = arith.extf %1 : f8E4M3FN to f32
%w2 = arith.extf %2 : f8E5M2 to f32
%w3 = arith.extf %3 : f8E4M3FNUZ to f32
%w4 = arith.extf %4 : f8E5M2FNUZ to f32
%w5 = arith.extf %5 : f8E4M3 to f32
%w6 = arith.extf %6 : f8E5M2 to f32
%all = vector.from_elements %w0, %w1, %w2, %w3, %w4, %w5, %w6 : vector<7xf32>
vector.print %all : vector<7xf32>
// -----
// In SPIR-V a zero has either sign, and still compares and adds as a zero.
// oracle: ? 1 1.0
%zero = spirv.Constant 0.0 : f32
%one = spirv.Constant 1.0 : f32
%either = spirv.FSub %zero, %zero : f32
%is_less = spirv.FOrdLessThan %either, %one : f32
%sum = spirv.FAdd %either, %one : f32
vector.print %either : f32
vector.print %is_less : i1
vector.print %sum : f32

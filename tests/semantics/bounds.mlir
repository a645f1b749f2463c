// A sum that rounds, and the layers after it. Native code must fall within each bound.
func.func @main() {
  %x = arith.constant dense<[0.1, 0.2, 0.3, 0.4]> : tensor<4xf32>
  %zero = arith.constant 0.0 : f32
  %half = arith.constant 0.5 : f32
  %initial = arith.constant dense<0.0> : tensor<f32>
  %sums = linalg.dot ins(%x, %x : tensor<4xf32>, tensor<4xf32>) outs(%initial : tensor<f32>) -> tensor<f32>
  %sum = tensor.extract %sums[] : tensor<f32>
$body
  return
}
// -----
// It is between 0.2999 and 0.3001, and may or may not be above 0.3.
// expect: 1 1 ?
%low = arith.constant 0.2999 : f32
%middle = arith.constant 0.3 : f32
%high = arith.constant 0.3001 : f32
%0 = arith.cmpf ogt, %sum, %low : f32
%1 = arith.cmpf olt, %sum, %high : f32
%2 = arith.cmpf ogt, %sum, %middle : f32
vector.print %0 : i1
vector.print %1 : i1
vector.print %2 : i1
// -----
// A maximum that is sure to pick a definite operand is definite.
// expect: 0.0
%biased = arith.subf %sum, %half : f32
%active = arith.maximumf %biased, %zero : f32
vector.print %active : f32
// -----
// The logistic function of 0.3 is 0.5744.
// expect: 1 1
%one = arith.constant 1.0 : f32
%low = arith.constant 0.5743 : f32
%high = arith.constant 0.5746 : f32
%power = math.exp %sum : f32
%total = arith.addf %power, %one : f32
%share = arith.divf %power, %total : f32
%0 = arith.cmpf ogt, %share, %low : f32
%1 = arith.cmpf olt, %share, %high : f32
vector.print %0 : i1
vector.print %1 : i1
// -----
// The bound lasts through memory and a copy, but says nothing of the bits.
// expect: 1 ?
%first = memref.alloc() : memref<f32>
%second = memref.alloc() : memref<f32>
memref.store %sum, %first[] : memref<f32>
memref.copy %first, %second : memref<f32> to memref<f32>
%loaded = memref.load %second[] : memref<f32>
%0 = arith.cmpf olt, %loaded, %half : f32
%1 = arith.bitcast %loaded : f32 to i32
vector.print %0 : i1
vector.print %1 : i32
// -----
// A divisor that may be zero leaves no bound.
// oracle: ?
%middle = arith.constant 0.3 : f32
%divisor = arith.subf %sum, %middle : f32
%quotient = arith.divf %half, %divisor : f32
vector.print %quotient : f32
// -----
// Every order of these is exact.
// expect: 30.0
%whole = arith.constant dense<[1.0, 2.0, 3.0, 4.0]> : tensor<4xf32>
%exact = linalg.dot ins(%whole, %whole : tensor<4xf32>, tensor<4xf32>) outs(%initial : tensor<f32>) -> tensor<f32>
%0 = tensor.extract %exact[] : tensor<f32>
vector.print %0 : f32
// -----
// Adding the ones first gives 2, and adding them to a large term loses them.
// expect: ~2.0
%terms = arith.constant dense<[1.0e8, 1.0, 1.0, -1.0e8]> : vector<4xf32>
%0 = vector.reduction <add>, %terms : vector<4xf32> into f32
vector.print %0 : f32
// -----
// Some orders overflow, and others do not.
// oracle: ?
%terms = arith.constant dense<[3.0e38, -3.0e38, 3.0e38]> : vector<3xf32>
%0 = vector.reduction <add>, %terms : vector<3xf32> into f32
vector.print %0 : f32
// -----
// A layer of `tosa` whose terms cancel. Its sum is 0.7, and the result 2.014.
// expect: 1 1
%inputs = arith.constant dense<[[[100.1, 0.7, 100.1]]]> : tensor<1x1x3xf32>
%weights = arith.constant dense<[[[1.1], [1.0], [-1.1]]]> : tensor<1x3x1xf32>
%point = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
%product = tosa.matmul %inputs, %weights, %point, %point
    : (tensor<1x1x3xf32>, tensor<1x3x1xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x1x1xf32>
%active = tosa.clamp %product {min_val = 0.0 : f32, max_val = 6.0 : f32} : (tensor<1x1x1xf32>) -> tensor<1x1x1xf32>
%powers = tosa.exp %active : (tensor<1x1x1xf32>) -> tensor<1x1x1xf32>
%first = arith.constant 0 : index
%power = tensor.extract %powers[%first, %first, %first] : tensor<1x1x1xf32>
%low = arith.constant 2.013 : f32
%high = arith.constant 2.015 : f32
%0 = arith.cmpf ogt, %power, %low : f32
%1 = arith.cmpf olt, %power, %high : f32
vector.print %0 : i1
vector.print %1 : i1

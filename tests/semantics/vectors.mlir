// expect: 2 5 -1 3 -1 -1
%c0 = arith.constant 0 : index
%c1 = arith.constant 1 : index
%padding = arith.constant -1 : i32
%grid = arith.constant dense<[[1, 2, 3], [4, 5, 6]]> : tensor<2x3xi32>
%mask = arith.constant dense<[[true, true], [true, false], [true, true]]> : vector<3x2xi1>
%0 = vector.transfer_read %grid[%c0, %c1], %padding, %mask {permutation_map = affine_map<(i, j) -> (j, i)>} : tensor<2x3xi32>, vector<2x3xi32>
vector.print %0 : vector<2x3xi32>
// -----
// undefined: is out of bounds: index [2] in shape [2]
%c0 = arith.constant 0 : index
%padding = arith.constant 0 : i32
%buffer = memref.alloca() : memref<2xi32>
%0 = vector.transfer_read %buffer[%c0], %padding {in_bounds = [true]} : memref<2xi32>, vector<3xi32>
// -----
// unsupported: a vector that reaches out of bounds
%c0 = arith.constant 0 : index
%buffer = memref.alloca() : memref<2xi32>
%0 = vector.load %buffer[%c0] : memref<2xi32>, vector<3xi32>
// -----
// undefined: writes twice
%c0 = arith.constant 0 : index
%buffer = memref.alloca() : memref<2xi32>
%zeros = arith.constant dense<0> : vector<2xi32>
%mask = vector.constant_mask [2] : vector<2xi1>
vector.scatter %buffer[%c0] [%zeros], %mask, %zeros : memref<2xi32>, vector<2xi32>, vector<2xi1>, vector<2xi32>
// -----
// expect: 4 5 6 1 0 1
%c1 = arith.constant 1 : index
%rows = arith.constant dense<[[1, 2, 3], [4, 5, 6]]> : vector<2x3xi32>
%whole = memref.alloca() : memref<vector<2x3xi32>>
memref.store %rows, %whole[] : memref<vector<2x3xi32>>
%by_rows = vector.type_cast %whole : memref<vector<2x3xi32>> to memref<2xvector<3xi32>>
%row = memref.load %by_rows[%c1] : memref<2xvector<3xi32>>
vector.print %row : vector<3xi32>
%mask = arith.constant dense<[true, false, true]> : vector<3xi1>
%cell = memref.alloca() : memref<vector<3xi1>>
memref.store %mask, %cell[] : memref<vector<3xi1>>
%again = memref.load %cell[] : memref<vector<3xi1>>
vector.print %again : vector<3xi1>
// -----
// expect: 6.5 ~0.0
%exact = arith.constant dense<[1.5, 2.0, 3.0]> : vector<3xf32>
%rounds = arith.constant dense<[1.0e30, 1.0, -1.0e30]> : vector<3xf32>
%0 = vector.reduction <add>, %exact : vector<3xf32> into f32
%1 = vector.reduction <add>, %rounds : vector<3xf32> into f32
vector.print %0 : f32
vector.print %1 : f32
// -----
// A position that is poison gives poison, so the extraction may be hoisted.
// passes: --loop-invariant-code-motion
// expect: 7
func.func @f(%v: vector<2xi32>, %s: index, %n: index) -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c7 = arith.constant 7 : i32
  %r = scf.for %k = %c0 to %n step %c1 iter_args(%a = %c7) -> i32 {
    %i = arith.shrui %c1, %s : index
    %e = vector.extract %v[%i] : i32 from vector<2xi32>
    %t = arith.addi %a, %e : i32
    scf.yield %t : i32
  }
  return %r : i32
}
func.func @main() {
  %v = arith.constant dense<[1, 2]> : vector<2xi32>
  %s = arith.constant 64 : index
  %n = arith.constant 0 : index
  %r = call @f(%v, %s, %n) : (vector<2xi32>, index, index) -> i32
  vector.print %r : i32
  return
}
// -----
// undefined: the poison reaches the output
%v = arith.constant dense<[1, 2]> : vector<2xi32>
%x = arith.constant 3 : i32
%i = ub.poison : index
%w = vector.insert %x, %v[%i] : i32 into vector<2xi32>
vector.print %w : vector<2xi32>
// -----
// Nothing observes these results.
// oracle: 1
%i = ub.poison : index
%m = memref.alloca() : memref<4xi32>
%view = memref.reinterpret_cast %m to offset: [%i], sizes: [2], strides: [1] : memref<4xi32> to memref<2xi32, strided<[1], offset: ?>>
%v = arith.constant dense<[1, 2]> : vector<2xi32>
%mask = ub.poison : vector<2xi1>
%sum = vector.mask %mask { vector.reduction <add>, %v : vector<2xi32> into i32 } : vector<2xi1> -> i32
%one = arith.constant 1 : i32
vector.print %one : i32
// -----
// The kind of a contraction combines the products too.
// oracle: 8
func.func @main() {
  %a = arith.constant dense<[1, 2]> : vector<2xi32>
  %b = arith.constant dense<[3, 4]> : vector<2xi32>
  %c = arith.constant 0 : i32
  %r = vector.contract {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>, affine_map<(i) -> ()>], iterator_types = ["reduction"], kind = #vector.kind<maxsi>} %a, %b, %c : vector<2xi32>, vector<2xi32> into i32
  vector.print %r : i32
  return
}
// -----
// passes: --convert-vector-to-llvm=vector-contract-lowering=outerproduct
// expect: 8 24
%a = arith.constant dense<[[1, 2], [5, 6]]> : vector<2x2xi32>
%b = arith.constant dense<[3, 4]> : vector<2xi32>
%c = arith.constant dense<0> : vector<2xi32>
%r = vector.contract {indexing_maps = [affine_map<(j, i) -> (j, i)>, affine_map<(j, i) -> (i)>, affine_map<(j, i) -> (j)>], iterator_types = ["parallel", "reduction"], kind = #vector.kind<maxsi>} %a, %b, %c : vector<2x2xi32>, vector<2xi32> into vector<2xi32>
vector.print %r : vector<2xi32>
// -----
// oracle: 3 4
// disputed: runs on into the next
%c0 = arith.constant 0 : index
%c2 = arith.constant 2 : index
%rows = arith.constant dense<[[1, 2, 3], [4, 5, 6]]> : vector<2x3xi32>
%buffer = memref.alloca() : memref<2x3xi32>
vector.transfer_write %rows, %buffer[%c0, %c0] : vector<2x3xi32>, memref<2x3xi32>
%0 = vector.load %buffer[%c0, %c2] : memref<2x3xi32>, vector<2xi32>
vector.print %0 : vector<2xi32>
// -----
// unsupported: a lane beyond the end of its row
%c0 = arith.constant 0 : index
%buffer = memref.alloca() : memref<2x4xi32>
%padded = memref.subview %buffer[0, 0] [2, 2] [1, 1] : memref<2x4xi32> to memref<2x2xi32, strided<[4, 1]>>
%mask = vector.constant_mask [3] : vector<3xi1>
%zeros = arith.constant dense<0> : vector<3xi32>
vector.maskedstore %padded[%c0, %c0], %mask, %zeros : memref<2x2xi32, strided<[4, 1]>>, vector<3xi1>, vector<3xi32>
// -----
// The row is no dimension of the vector, and must be in bounds though no lane is on.
// undefined: is out of bounds: index [2, 0] in shape [2, 2]
%c0 = arith.constant 0 : index
%c2 = arith.constant 2 : index
%padding = arith.constant 0 : i32
%buffer = memref.alloca() : memref<2x2xi32>
%off = arith.constant dense<false> : vector<2xi1>
%0 = vector.transfer_read %buffer[%c2, %c0], %padding, %off : memref<2x2xi32>, vector<2xi32>
// -----
// oracle: 11 12
%source = arith.constant dense<[1, 2]> : vector<2xi32>
%accumulator = arith.constant dense<10> : vector<2xi32>
%0 = vector.multi_reduction <add>, %source, %accumulator [] : vector<2xi32> to vector<2xi32>
vector.print %0 : vector<2xi32>

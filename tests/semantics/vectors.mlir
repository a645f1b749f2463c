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
// expect: 6.5 ?
%exact = arith.constant dense<[1.5, 2.0, 3.0]> : vector<3xf32>
%rounds = arith.constant dense<[1.0e30, 1.0, -1.0e30]> : vector<3xf32>
%0 = vector.reduction <add>, %exact : vector<3xf32> into f32
%1 = vector.reduction <add>, %rounds : vector<3xf32> into f32
vector.print %0 : f32
vector.print %1 : f32

// RUN: mlir-opt %s --generate-runtime-verification | not FileCheck %s

// The output must not be this, which is wrong:
// CHECK{LITERAL}: module {
// CHECK-NEXT{LITERAL}: func.func @main() {
// CHECK-NEXT: %alloc = memref.alloc() : memref<0x1x1xi32>
// CHECK-NEXT{LITERAL}: %cast = memref.cast %alloc : memref<0x1x1xi32> to memref<?x?x?xi32, strided<[?, ?, ?], offset: ?>>
// CHECK-NEXT{LITERAL}: %base_buffer, %offset, %sizes:3, %strides:3 = memref.extract_strided_metadata %cast : memref<?x?x?xi32, strided<[?, ?, ?], offset: ?>> -> memref<i32>, index, index, index, index, index, index, index
// CHECK-NEXT{LITERAL}: %cast_0 = memref.cast %alloc : memref<0x1x1xi32> to memref<0x1x1xi32, strided<[?, ?, ?], offset: ?>>
// CHECK-NEXT: %c0 = arith.constant 0 : index
// CHECK-NEXT{LITERAL}: %dim = memref.dim %cast_0, %c0 : memref<0x1x1xi32, strided<[?, ?, ?], offset: ?>>
// CHECK-NEXT: %c0_1 = arith.constant 0 : index
// CHECK-NEXT: %0 = arith.remsi %dim, %c0_1 : index
// CHECK-NEXT: %c0_2 = arith.constant 0 : index
// CHECK-NEXT: %1 = arith.cmpi eq, %0, %c0_2 : index
// CHECK-NEXT{LITERAL}: cf.assert %1, "ERROR: Runtime op verification failed\0A%expand_shape = memref.expand_shape %cast [[0], [1], [2, 3]] output_shape [0, 1, 1, 1] : memref<0x1x1xi32, strided<[?, ?, ?], offset: ?>> into memref<0x1x1x1xi32, strided<[?, ?, ?, ?], offset: ?>>\0A^ static result dims in reassoc group do not divide src dim evenly\0ALocation: loc(\22<stdin>\22:4:19)"
// CHECK-NEXT: %c1 = arith.constant 1 : index
// CHECK-NEXT{LITERAL}: %dim_3 = memref.dim %cast_0, %c1 : memref<0x1x1xi32, strided<[?, ?, ?], offset: ?>>
// CHECK-NEXT: %c1_4 = arith.constant 1 : index
// CHECK-NEXT: %2 = arith.remsi %dim_3, %c1_4 : index
// CHECK-NEXT: %c0_5 = arith.constant 0 : index
// CHECK-NEXT: %3 = arith.cmpi eq, %2, %c0_5 : index
// CHECK-NEXT{LITERAL}: cf.assert %3, "ERROR: Runtime op verification failed\0A%expand_shape = memref.expand_shape %cast [[0], [1], [2, 3]] output_shape [0, 1, 1, 1] : memref<0x1x1xi32, strided<[?, ?, ?], offset: ?>> into memref<0x1x1x1xi32, strided<[?, ?, ?, ?], offset: ?>>\0A^ static result dims in reassoc group do not divide src dim evenly\0ALocation: loc(\22<stdin>\22:4:19)"
// CHECK-NEXT: %c2 = arith.constant 2 : index
// CHECK-NEXT{LITERAL}: %dim_6 = memref.dim %cast_0, %c2 : memref<0x1x1xi32, strided<[?, ?, ?], offset: ?>>
// CHECK-NEXT: %c1_7 = arith.constant 1 : index
// CHECK-NEXT: %4 = arith.remsi %dim_6, %c1_7 : index
// CHECK-NEXT: %c0_8 = arith.constant 0 : index
// CHECK-NEXT: %5 = arith.cmpi eq, %4, %c0_8 : index
// CHECK-NEXT{LITERAL}: cf.assert %5, "ERROR: Runtime op verification failed\0A%expand_shape = memref.expand_shape %cast [[0], [1], [2, 3]] output_shape [0, 1, 1, 1] : memref<0x1x1xi32, strided<[?, ?, ?], offset: ?>> into memref<0x1x1x1xi32, strided<[?, ?, ?, ?], offset: ?>>\0A^ static result dims in reassoc group do not divide src dim evenly\0ALocation: loc(\22<stdin>\22:4:19)"
// CHECK-NEXT{LITERAL}: %expand_shape = memref.expand_shape %cast_0 [[0], [1], [2, 3]] output_shape [0, 1, 1, 1] : memref<0x1x1xi32, strided<[?, ?, ?], offset: ?>> into memref<0x1x1x1xi32, strided<[?, ?, ?, ?], offset: ?>>
// CHECK-NEXT: return
// CHECK-NEXT: }
// CHECK-NEXT: }

func.func @main() {
  %alloc = memref.alloc() : memref<0x1x1xi32>
  %cast = memref.cast %alloc : memref<0x1x1xi32> to memref<0x1x1xi32, strided<[?, ?, ?], offset: ?>>
  %expand_shape = memref.expand_shape %cast [[0], [1], [2, 3]] output_shape [0, 1, 1, 1] : memref<0x1x1xi32, strided<[?, ?, ?], offset: ?>> into memref<0x1x1x1xi32, strided<[?, ?, ?, ?], offset: ?>>
  return
}

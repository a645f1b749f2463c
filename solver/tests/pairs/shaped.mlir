func.func @lane_of_sum(%v: vector<4xi8>, %x: i8, %i: index) -> i8 {
  %all = vector.broadcast %x : i8 to vector<4xi8>
  %sum = arith.addi %v, %all : vector<4xi8>
  %r = vector.extract %sum[%i] : i8 from vector<4xi8>
  return %r : i8
}
func.func @lane_of_sum.Proved(%v: vector<4xi8>, %x: i8, %i: index) -> i8 {
  %lane = vector.extract %v[%i] : i8 from vector<4xi8>
  %r = arith.addi %lane, %x : i8
  return %r : i8
}
func.func @lane_of_sum.Wrong.shuffled(%v: vector<4xi8>, %x: i8, %i: index) -> i8 {
  %shuffled = vector.shuffle %v, %v [0, 1, 3, 2] : vector<4xi8>, vector<4xi8>
  %lane = vector.extract %shuffled[%i] : i8 from vector<4xi8>
  %r = arith.addi %lane, %x : i8
  return %r : i8
}

func.func @extract_of_insert(%t: tensor<2x3xf32>, %x: f32, %i: index, %j: index) -> f32 {
  %changed = tensor.insert %x into %t[%i, %j] : tensor<2x3xf32>
  %r = tensor.extract %changed[%i, %i] : tensor<2x3xf32>
  return %r : f32
}
func.func @extract_of_insert.Proved(%t: tensor<2x3xf32>, %x: f32, %i: index, %j: index) -> f32 {
  %old = tensor.extract %t[%i, %i] : tensor<2x3xf32>
  %is_same = arith.cmpi eq, %i, %j : index
  %r = arith.select %is_same, %x, %old : f32
  return %r : f32
}
func.func @extract_of_insert.Wrong(%t: tensor<2x3xf32>, %x: f32, %i: index, %j: index) -> f32 {
  %old = tensor.extract %t[%i, %i] : tensor<2x3xf32>
  return %old : f32
}

func.func @store_and_load(%m: memref<4xi32>, %x: i32, %i: index) -> i32 {
  memref.store %x, %m[%i] : memref<4xi32>
  %r = memref.load %m[%i] : memref<4xi32>
  return %r : i32
}
func.func @store_and_load.Proved(%m: memref<4xi32>, %x: i32, %i: index) -> i32 {
  memref.store %x, %m[%i] : memref<4xi32>
  return %x : i32
}
func.func @store_and_load.Wrong.store_dropped(%m: memref<4xi32>, %x: i32, %i: index) -> i32 {
  return %x : i32
}
func.func @store_and_load.Wrong.uninitialized(%m: memref<4xi32>, %x: i32, %i: index) -> i32 {
  memref.store %x, %m[%i] : memref<4xi32>
  %scratch = memref.alloca() : memref<4xi32>
  affine.store %x, %scratch[0] : memref<4xi32>
  %r = memref.load %scratch[%i] : memref<4xi32>
  return %r : i32
}

func.func @two_buffers(%a: memref<2xi8>, %b: memref<2xi8>, %x: i8, %y: i8) -> i8 {
  affine.store %x, %a[0] : memref<2xi8>
  affine.store %y, %b[0] : memref<2xi8>
  %r = affine.load %a[0] : memref<2xi8>
  return %r : i8
}
func.func @two_buffers.WrongIfAliased(%a: memref<2xi8>, %b: memref<2xi8>, %x: i8, %y: i8) -> i8 {
  affine.store %x, %a[0] : memref<2xi8>
  affine.store %y, %b[0] : memref<2xi8>
  return %x : i8
}
func.func @two_buffers.Proved.dead_store(%a: memref<2xi8>, %b: memref<2xi8>, %x: i8, %y: i8) -> i8 {
  affine.store %x, %b[0] : memref<2xi8>
  affine.store %x, %a[0] : memref<2xi8>
  affine.store %y, %b[0] : memref<2xi8>
  %r = affine.load %a[0] : memref<2xi8>
  return %r : i8
}

// The order matters only if `%b` begins one element before `%a`.
func.func @shifted(%a: memref<2xi8>, %b: memref<2xi8>, %x: i8, %y: i8) {
  affine.store %x, %a[0] : memref<2xi8>
  affine.store %y, %b[1] : memref<2xi8>
  return
}
func.func @shifted.NotReplayable(%a: memref<2xi8>, %b: memref<2xi8>, %x: i8, %y: i8) {
  affine.store %y, %b[1] : memref<2xi8>
  affine.store %x, %a[0] : memref<2xi8>
  return
}

// A copy between buffers that overlap in part is undefined, so the loop may do anything there.
func.func @copy(%a: memref<3xi8>, %b: memref<3xi8>) {
  memref.copy %a, %b : memref<3xi8> to memref<3xi8>
  return
}
func.func @copy.Proved(%a: memref<3xi8>, %b: memref<3xi8>) {
  affine.for %i = 0 to 3 {
    %x = affine.load %a[%i] : memref<3xi8>
    affine.store %x, %b[%i] : memref<3xi8>
  }
  return
}

func.func @two_types(%a: memref<4xi8>, %b: memref<1xi32>, %x: i8) -> i32 {
  affine.store %x, %a[0] : memref<4xi8>
  %r = affine.load %b[0] : memref<1xi32>
  return %r : i32
}
func.func @two_types.MayAlias(%a: memref<4xi8>, %b: memref<1xi32>, %x: i8) -> i32 {
  %r = affine.load %b[0] : memref<1xi32>
  affine.store %x, %a[0] : memref<4xi8>
  return %r : i32
}

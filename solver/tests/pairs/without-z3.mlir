// These are answered by a solver whose z3 cannot be started.

func.func @f(%x: f32, %n: index) -> f32 {
  %two = arith.constant 2.0 : f32
  %four = arith.addf %two, %two : f32
  %r = arith.mulf %four, %x : f32
  return %r : f32
}
func.func @f.Proved.folded(%x: f32, %n: index) -> f32 {
  %four = arith.constant 4.0 : f32
  %r = arith.mulf %x, %four : f32
  return %r : f32
}
func.func @f.Failed.needs_z3(%x: f32, %n: index) -> f32 {
  return %x : f32
}
func.func @f.SignaturesDiffer(%x: i32, %n: index) -> i32 {
  return %x : i32
}
func.func @f.UnsupportedOp.approximate(%x: f32, %n: index) -> f32 {
  %r = math.exp %x : f32
  return %r : f32
}
func.func @f.UnsupportedAttribute.of_an_argument(%x: f32 {llvm.noundef}, %n: index) -> f32 {
  return %x : f32
}
func.func @f.UnsupportedAttribute.alignment(%x: f32, %n: index) -> f32 {
  %m = memref.alloca() : memref<4xf32>
  %r = memref.load %m[%n] {alignment = 32} : memref<4xf32>
  return %r : f32
}
func.func @f.UnsupportedType.dynamic(%x: f32, %n: index) -> f32 {
  %t = tensor.splat %x[%n] : tensor<?xf32>
  return %x : f32
}
func.func @f.UnsupportedType.large(%x: f32, %n: index) -> f32 {
  %t = tensor.splat %x : tensor<1000000000x1000000000xf32>
  return %x : f32
}
func.func @f.UnsupportedUse.no_body(%x: f32, %n: index) -> f32 {
  %r = call @external(%x) : (f32) -> f32
  return %r : f32
}
func.func private @external(f32) -> f32
func.func @f.UnboundedLoop.counted(%x: f32, %n: index) -> f32 {
  affine.for %i = 0 to %n {}
  return %x : f32
}
func.func @f.UnboundedLoop.endless(%x: f32, %n: index) -> f32 {
  cf.br ^again
^again:
  cf.br ^again
}
func.func @f.TooLarge.recursion(%x: f32, %n: index) -> f32 {
  %r = call @f.TooLarge.recursion(%x, %n) : (f32, index) -> f32
  return %r : f32
}
func.func @f.TooLarge.nest(%x: f32, %n: index) -> f32 {
  affine.for %i = 0 to 200 {
    affine.for %j = 0 to 200 {
      affine.for %k = 0 to 200 {}
    }
  }
  return %x : f32
}

func.func @only_poison(%x: i8) -> i8 {
  %poison = ub.poison : i8
  return %poison : i8
}
func.func @only_poison.NothingDefined(%x: i8) -> i8 {
  return %x : i8
}

// passes: --convert-vector-to-llvm
// expect: 0
func.func @f(%arg0: i32) -> i32 {
  %0 = vector.broadcast %arg0 : i32 to vector<[1]xi32>
  %1 = vector.reduction <add>, %0 : vector<[1]xi32> into i32
  return %1 : i32
}
func.func @main() {
  %c0_i32 = arith.constant 0 : i32
  %0 = call @f(%c0_i32) : (i32) -> i32
  vector.print %0 : i32
  return
}

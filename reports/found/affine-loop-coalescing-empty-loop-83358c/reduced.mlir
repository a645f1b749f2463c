// passes: --affine-loop-coalescing
// expect:
func.func @main() {
  %c-1 = arith.constant -1 : index
  affine.for %arg0 = 0 to %c-1 {
    affine.for %arg1 = 0 to %c-1 {
    }
  }
  return
}

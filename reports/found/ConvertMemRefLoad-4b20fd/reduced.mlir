// passes: --test-memref-flatten-and-vector-narrow-type-emulation
// expect: 0
func.func @main() {
  %alloc = memref.alloc() : memref<8xi2>
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c1_i2 = arith.constant 1 : i2
  memref.store %c1_i2, %alloc[%c2] : memref<8xi2>
  %cst = arith.constant dense<0> : vector<5xi2>
  vector.store %cst, %alloc[%c1] : memref<8xi2>, vector<5xi2>
  %0 = memref.load %alloc[%c2] : memref<8xi2>
  vector.print %0 : i2
  return
}

// passes: --arith-int-range-narrowing="int-bitwidths-supported=1,8,24"
// expect:
func.func @main() {
  %c1 = arith.constant 1 : index
  %c0 = arith.constant 0 : index
  %c2 = arith.constant 2 : index
  %0 = arith.subi %c2, %c1 : index
  %1 = arith.cmpi sge, %0, %c0 : index
  cf.assert %1, "ERROR: Runtime op verification failed\0A^ extract_slice runs out-of-bounds along dimension 1\0ALocation: loc(\22-\22:17:24)"
  return
}

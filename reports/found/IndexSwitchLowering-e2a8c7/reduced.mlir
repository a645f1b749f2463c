// passes: --convert-scf-to-cf
// expect:
func.func @main() {
  %c4294967296 = arith.constant 4294967296 : index
  scf.index_switch %c4294967296 
  case 0 {
    %cst = arith.constant 0.000000e+00 : f32
    vector.print %cst : f32
    scf.yield
  }
  case -9223372036854775806 {
    scf.yield
  }
  default {
  }
  return
}

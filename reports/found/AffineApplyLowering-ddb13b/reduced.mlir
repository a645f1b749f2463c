// passes: --lower-affine
// expect: 13835058055282163712
func.func private @f6(%arg0: index) {
  %0 = affine.apply affine_map<(d0) -> (d0 ceildiv 2)>(%arg0)
  vector.print %0 : index
  return
}
func.func @main() {
  %c-9223372036854775808 = arith.constant -9223372036854775808 : index
  call @f6(%c-9223372036854775808) : (index) -> ()
  return
}

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c3 = arith.constant 3 : index
  %minus = arith.constant -1 : index
  %poison = ub.poison : index
  %true = arith.constant true
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %least = arith.constant -2147483648 : i32
  %ones = arith.constant -1 : i32
  %neither = ub.poison : i1
$body
  return
}
// -----
// each: arith.divsi arith.divui arith.ceildivsi arith.ceildivui arith.floordivsi arith.remsi arith.remui llvm.sdiv
// each: llvm.udiv llvm.srem llvm.urem spirv.SDiv spirv.UDiv spirv.UMod spirv.SRem spirv.SMod
// undefined: divides by zero
%r = $1 %one, %zero : i32
// -----
// each: divs divu ceildivs ceildivu floordivs rems remu
// undefined: divides by zero
%r = index.$1 %c1, %c0
// -----
// each: arith.divsi arith.ceildivsi arith.floordivsi llvm.sdiv llvm.srem spirv.SDiv
// undefined: overflows on -2147483648 / -1
%r = $1 %least, %ones : i32
// -----
// undefined: raises zero to a negative power
%r = math.ipowi %zero, %ones : i32
// -----
// each: addi/nsw muli/nsw addi/nuw subi/nuw muli/nuw
// undefined: wraps on
%r = arith.$1 %least, %ones overflow<$2> : i32
vector.print %r : i32
// -----
// undefined: wraps on -2147483648 << 1
%r = arith.shli %least, %one overflow<nsw> : i32
vector.print %r : i32
// -----
// each: divui/%least shrui/%one
// undefined: is inexact on
%r = arith.$1 %ones, $2 exact : i32
vector.print %r : i32
// -----
// undefined: shifts 32 bits by 4294967295
%r = arith.shrsi %one, %ones : i32
vector.print %r : i32
// -----
// undefined: changes the value of -1 in 8 bits
%r = arith.trunci %ones overflow<nuw> : i32 to i8
vector.print %r : i8
// -----
// undefined: cannot fit 300.0 in 8 bits
%large = arith.constant 300.0 : f32
%r = arith.fptoui %large : f32 to i8
vector.print %r : i8
// -----
// undefined: is given 0
%r = "llvm.intr.ctlz"(%zero) <{is_zero_poison = true}> : (i32) -> i32
vector.print %r : i32
// -----
// undefined: Vulkan defines it for no negative operand
%r = spirv.SRem %ones, %one : i32
vector.print %r : i32
// -----
// undefined: extracts at [2] from the shape [2]
%v = arith.constant dense<1> : vector<2xi32>
%r = vector.extract %v[%c2] : i32 from vector<2xi32>
vector.print %r : i32
// -----
// undefined: inserts at [2] into the shape [2]
%v = arith.constant dense<1> : vector<2xi32>
%r = vector.insert %one, %v[%c2] : i32 into vector<2xi32>
vector.print %r : vector<2xi32>
// -----
// undefined: names lane 1 of 1
%v = arith.constant dense<1> : vector<1xi32>
%r = llvm.extractelement %v[%one : i32] : vector<1xi32>
vector.print %r : i32
// -----
// undefined: leaves a lane open
%v = arith.constant dense<1> : vector<1xi32>
%r = vector.shuffle %v, %v [-1] : vector<1xi32>, vector<1xi32>
vector.print %r : vector<1xi32>
// -----
// each: apply min max
// undefined: divides by 0, which is not positive
%r = affine.$1 affine_map<()[s0, s1] -> (s0 floordiv s1)>()[%c1, %c0]
// -----
// undefined: overflows on 2 × 9223372036854775807
%r = affine.apply affine_map<(d0) -> (d0 * 9223372036854775807)>(%c2)
// -----
// undefined: has the basis [0], which is not positive
%r = affine.linearize_index [%c1, %c1] by (%c0) : index
// -----
// undefined: has the basis [0], which is not positive
%r:2 = affine.delinearize_index %c1 into (%c0) : index, index
// -----
// undefined: reaches an index of `affine.for`
affine.for %i = 0 to %poison {
}
// -----
// undefined: reaches an index of `affine.parallel`
affine.parallel (%i) = (0) to (%poison) {
}
// -----
// undefined: reaches the condition of `affine.if`
affine.if affine_set<(d0) : (d0 >= 0)>(%poison) {
}
// -----
// undefined: has the step 0
scf.for %i = %c0 to %c1 step %c0 {
}
// -----
// undefined: reaches a bound of `scf.parallel`
scf.parallel (%i) = (%c0) to (%poison) step (%c1) {
}
// -----
// undefined: reaches a bound of `scf.forall`
scf.forall (%i) in (%poison) {
}
// -----
// undefined: reaches the condition of `scf.if`
scf.if %neither {
}
// -----
// undefined: reaches the condition of `scf.index_switch`
scf.index_switch %poison
default {
}
// -----
// undefined: reaches the condition of `scf.condition`
scf.while : () -> () {
  scf.condition(%neither)
} do {
  scf.yield
}
// -----
// each: cf.cond_br llvm.cond_br spirv.BranchConditional
// undefined: reaches the condition of `$1`
$1 %neither, ^yes, ^no
^yes:
  return
^no:
// -----
// each: cf.switch spirv.Switch
// undefined: reaches the condition of `$1`
%flag = ub.poison : i32
$1 %flag : i32, [default: ^next]
^next:
// -----
// undefined: reaches the condition of `llvm.switch`
%flag = ub.poison : i32
llvm.switch %flag : i32, ^next []
^next:
// -----
// undefined: fails: "it does not hold"
%false = arith.constant false
cf.assert %false, "it does not hold"
// -----
// each: ub.unreachable llvm.unreachable spirv.Unreachable
// undefined: is reached
cf.br ^next
^next:
  $1
^after:
// -----
// undefined: reaches the callee
%callee = ub.poison : () -> ()
func.call_indirect %callee() : () -> ()
// -----
// undefined: aborts
func.func private @abort()
func.func @main() {
  call @abort() : () -> ()
  return
}
// -----
// undefined: aborts
spirv.func @abort() "None"
func.func @main() {
  spirv.FunctionCall @abort() : () -> ()
  return
}

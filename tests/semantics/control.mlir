// expect: -5 -2 1
%l = arith.constant -5 : i8
%u = arith.constant 2 : i8
%s = arith.constant 3 : i8
scf.for %i = %l to %u step %s : i8 {
  vector.print %i : i8
}
// -----
// expect: 126 -128
%l = arith.constant 126 : i8
%u = arith.constant -127 : i8
%s = arith.constant 2 : i8
scf.for unsigned %i = %l to %u step %s : i8 {
  vector.print %i : i8
}
// -----
// undefined: overflows its induction variable
%l = arith.constant 120 : i8
%u = arith.constant 127 : i8
%s = arith.constant 10 : i8
scf.for %i = %l to %u step %s : i8 {
}
// -----
// undefined: which is not positive
%c0 = arith.constant 0 : index
%c1 = arith.constant 1 : index
%s = arith.subi %c0, %c1 : index
scf.for %i = %c0 to %c0 step %s {
}
// -----
// expect: 120
func.func @factorial(%n: i32) -> i32 {
  %one = arith.constant 1 : i32
  %done = arith.cmpi sle, %n, %one : i32
  cf.cond_br %done, ^exit(%one : i32), ^recurse
^recurse:
  %less = arith.subi %n, %one : i32
  %rest = func.call @factorial(%less) : (i32) -> i32
  %all = arith.muli %n, %rest : i32
  cf.br ^exit(%all : i32)
^exit(%result: i32):
  return %result : i32
}
func.func @main() {
  %five = arith.constant 5 : i32
  %0 = func.call @factorial(%five) : (i32) -> i32
  vector.print %0 : i32
  return
}
// -----
// undefined: races with another iteration
%c0 = arith.constant 0 : index
%c1 = arith.constant 1 : index
%c2 = arith.constant 2 : index
%m = memref.alloca() : memref<index>
scf.parallel (%i) = (%c0) to (%c2) step (%c1) {
  memref.store %i, %m[] : memref<index>
}
// -----
// A difference depends on the order of the iterations.
// expect: 3 ?
%c0 = arith.constant 0 : index
%c1 = arith.constant 1 : index
%c3 = arith.constant 3 : index
%r:2 = scf.parallel (%i) = (%c0) to (%c3) step (%c1) init (%c0, %c0) -> (index, index) {
  scf.reduce(%i, %i : index, index) {
  ^bb0(%a: index, %b: index):
    %sum = arith.addi %a, %b : index
    scf.reduce.return %sum : index
  }, {
  ^bb0(%a: index, %b: index):
    %difference = arith.subi %a, %b : index
    scf.reduce.return %difference : index
  }
}
vector.print %r#0 : index
vector.print %r#1 : index
// -----
// undefined: fails: "no"
%false = arith.constant false
cf.assert %false, "no"
// -----
// unsupported: limit of 10000000 steps
func.func @main() {
  cf.br ^again
^again:
  cf.br ^again
}
// -----
// unsupported: limit of 2000 nested calls
func.func @main() {
  func.call @main() : () -> ()
  return
}
// -----
// The call is only an event, and nothing runs natively.
// expect:
func.func private @system()
func.func @main() {
  func.call @system() : () -> ()
  return
}
// -----
// undefined: races with another iteration of `scf.forall`, which writes there too
%m = memref.alloca() : memref<index>
scf.forall (%i) in (2) {
  memref.store %i, %m[] : memref<index>
}

func.func @clear_low_bit(%x: i64) -> i64 {
  %one = arith.constant 1 : i64
  %half = arith.shrui %x, %one : i64
  %r = arith.shli %half, %one : i64
  return %r : i64
}
func.func @clear_low_bit.Proved(%x: i64) -> i64 {
  %mask = arith.constant -2 : i64
  %r = arith.andi %x, %mask : i64
  return %r : i64
}

func.func @divide_byte(%x: i8) -> i8 {
  %c = arith.constant 14 : i8
  %q = arith.divui %x, %c : i8
  return %q : i8
}
func.func @divide_byte.Wrong(%arg0: i8) -> i8 {
  %c14_i8 = arith.constant 14 : i8
  %c147_i64 = arith.constant 147 : i64
  %0 = arith.extui %arg0 : i8 to i64
  %1 = arith.muli %0, %c147_i64 : i64
  %c11_i64 = arith.constant 11 : i64
  %2 = arith.shrui %1, %c11_i64 : i64
  %3 = arith.trunci %2 : i64 to i8
  return %3 : i8
}

func.func @divide_word(%days: i32) -> i32 {
  %c = arith.constant 365 : i32
  %q = arith.divui %days, %c : i32
  return %q : i32
}
// The multiplier has one bit too few: wrong for 0.07% of all inputs, such as 4294967044.
func.func @divide_word.Wrong(%days: i32) -> i32 {
  %m = arith.constant 3012360625 : i64
  %s = arith.constant 40 : i64
  %wide = arith.extui %days : i32 to i64
  %p = arith.muli %wide, %m : i64
  %h = arith.shrui %p, %s : i64
  %q = arith.trunci %h : i64 to i32
  return %q : i32
}

func.func @grows(%x: i32) -> i1 {
  %one = arith.constant 1 : i32
  %next = arith.addi %x, %one overflow<nsw> : i32
  %r = arith.cmpi sgt, %next, %x : i32
  return %r : i1
}
func.func @grows.Proved(%x: i32) -> i1 {
  %true = arith.constant true
  return %true : i1
}

func.func @sum(%x: index, %y: index) -> (index, index) {
  %r = arith.addi %x, %y : index
  return %r, %x : index, index
}
func.func @sum.Wrong.new_flag(%x: index, %y: index) -> (index, index) {
  %r = arith.addi %x, %y overflow<nuw> : index
  return %r, %x : index, index
}
llvm.func @sum.Proved.lowered(%x: i64, %y: i64) -> !llvm.struct<(i64, i64)> {
  %r = llvm.add %y, %x : i64
  %none = llvm.mlir.poison : !llvm.struct<(i64, i64)>
  %first = llvm.insertvalue %r, %none[0] : !llvm.struct<(i64, i64)>
  %both = llvm.insertvalue %x, %first[1] : !llvm.struct<(i64, i64)>
  llvm.return %both : !llvm.struct<(i64, i64)>
}

func.func @remainder(%x: i8, %y: i8) -> i8 {
  %r = arith.remsi %x, %y : i8
  return %r : i8
}
func.func @remainder.Wrong.overflows(%x: i8, %y: i8) -> i8 {
  %r = llvm.srem %x, %y : i8
  return %r : i8
}

// The operands of the wide product and quotient are equal, but are not the same terms.
func.func @around_a_quotient(%x: i64, %y: i64) -> i64 {
  %mixed = arith.xori %x, %y : i64
  %same = arith.xori %mixed, %y : i64
  %product = arith.muli %same, %y : i64
  %r = arith.divsi %product, %same : i64
  return %r : i64
}
func.func @around_a_quotient.Proved(%x: i64, %y: i64) -> i64 {
  %product = arith.muli %x, %y : i64
  %r = arith.divsi %product, %x : i64
  return %r : i64
}

func.func @never_defined(%x: i8) -> i8 {
  %flipped = arith.constant -1 : i8
  %not = arith.subi %flipped, %x : i8
  %zero = arith.andi %x, %not : i8
  %r = arith.divui %x, %zero : i8
  return %r : i8
}
func.func @never_defined.NothingDefined(%x: i8) -> i8 {
  return %x : i8
}

func.func @defined_once(%x: i32) -> i32 {
  %key = arith.constant 123456789 : i32
  %is_key = arith.cmpi eq, %x, %key : i32
  cf.assert %is_key, "another key"
  return %x : i32
}
func.func @defined_once.Proved(%x: i32) -> i32 {
  %key = arith.constant 123456789 : i32
  return %key : i32
}

func.func @frozen(%x: i8) -> i8 {
  %square = llvm.mul %x, %x overflow<nsw> : i8
  %r = llvm.freeze %square : i8
  %zero = llvm.sub %r, %r : i8
  return %zero : i8
}
func.func @frozen.NotReplayable.frozen_twice(%x: i8) -> i8 {
  %square = llvm.mul %x, %x overflow<nsw> : i8
  %r = llvm.freeze %square : i8
  %s = llvm.freeze %square : i8
  %difference = llvm.sub %r, %s : i8
  return %difference : i8
}

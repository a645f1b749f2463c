func.func @guarded(%x: i8, %y: i8) -> i8 {
  %zero = arith.constant 0 : i8
  %is_zero = arith.cmpi eq, %y, %zero : i8
  %r = scf.if %is_zero -> i8 {
    scf.yield %zero : i8
  } else {
    %quotient = arith.divui %x, %y : i8
    scf.yield %quotient : i8
  }
  return %r : i8
}
func.func @guarded.Proved(%x: i8, %y: i8) -> i8 {
  cf.switch %y : i8, [default: ^divide, 0: ^end(%y : i8)]
^divide:
  %quotient = func.call @quotient(%x, %y) : (i8, i8) -> i8
  cf.br ^end(%quotient : i8)
^end(%r: i8):
  return %r : i8
}
func.func @guarded.Wrong.speculated(%x: i8, %y: i8) -> i8 {
  %zero = arith.constant 0 : i8
  %is_zero = arith.cmpi eq, %y, %zero : i8
  %quotient = func.call @quotient(%x, %y) : (i8, i8) -> i8
  %r = arith.select %is_zero, %zero, %quotient : i8
  return %r : i8
}
func.func @quotient(%x: i8, %y: i8) -> i8 {
  %r = arith.divui %x, %y : i8
  return %r : i8
}

func.func @five_times(%x: i16) -> i16 {
  %zero = arith.constant 0 : i16
  %lower = arith.constant 0 : index
  %upper = arith.constant 10 : index
  %step = arith.constant 2 : index
  %r = scf.for %i = %lower to %upper step %step iter_args(%sum = %zero) -> i16 {
    %next = arith.addi %sum, %x : i16
    scf.yield %next : i16
  }
  return %r : i16
}
func.func @five_times.Proved.product(%x: i16) -> i16 {
  %five = arith.constant 5 : i16
  %r = arith.muli %x, %five : i16
  return %r : i16
}
func.func @five_times.Proved.branches(%x: i16) -> i16 {
  %zero = arith.constant 0 : i16
  %one = arith.constant 1 : i16
  %five = arith.constant 5 : i16
  cf.br ^test(%zero, %zero : i16, i16)
^test(%i: i16, %sum: i16):
  %more = arith.cmpi ult, %i, %five : i16
  cf.cond_br %more, ^body, ^end
^body:
  %is_zero = arith.cmpi eq, %x, %zero : i16
  %next = arith.addi %sum, %x : i16
  cf.cond_br %is_zero, ^latch(%sum : i16), ^latch(%next : i16)
^latch(%carried: i16):
  %j = arith.addi %i, %one : i16
  cf.br ^test(%j, %carried : i16, i16)
^end:
  return %sum : i16
}
func.func @five_times.Wrong.one_too_many(%x: i16) -> i16 {
  %zero = arith.constant 0 : i16
  %r = affine.for %i = 0 to 11 step 2 iter_args(%sum = %zero) -> i16 {
    %next = arith.addi %sum, %x : i16
    affine.yield %next : i16
  }
  return %r : i16
}

func.func @prints(%c: i1, %x: i8, %y: i8) {
  scf.if %c {
    vector.print %x : i8
  } else {
    vector.print %y : i8
  }
  vector.print %x : i8
  return
}
func.func @prints.Proved(%c: i1, %x: i8, %y: i8) {
  %first = arith.select %c, %x, %y : i8
  %wide = arith.extsi %x : i8 to i64
  vector.print %first : i8
  vector.print %wide : i64
  return
}
func.func @prints.Wrong.order(%c: i1, %x: i8, %y: i8) {
  %first = arith.select %c, %x, %y : i8
  vector.print %x : i8
  vector.print %first : i8
  return
}
func.func @prints.Wrong.one_more(%c: i1, %x: i8, %y: i8) {
  %first = arith.select %c, %x, %y : i8
  vector.print %first : i8
  vector.print %x : i8
  scf.if %c {
    vector.print %x : i8
  }
  return
}

// The ops that need more than a line to be held against the oracle. Each function is run on random inputs.

func.func @constants() -> (index, i1, index, i64, i8, f32, vector<2xi8>, tensor<2x2xf16>, i8, i8) {
  %a = index.constant -3
  %b = index.bool.constant true
  %c = index.sizeof
  %d = llvm.mlir.constant(-5 : index) : i64
  %e = llvm.mlir.zero : i8
  %f = llvm.mlir.constant(1.5 : f32) : f32
  %g = arith.constant dense<7> : vector<2xi8>
  %h = arith.constant dense<[[1.0, 2.0], [3.0, -0.0]]> : tensor<2x2xf16>
  %i = llvm.mlir.poison : i8
  %j = llvm.mlir.undef : i8
  return %a, %b, %c, %d, %e, %f, %g, %h, %i, %j : index, i1, index, i64, i8, f32, vector<2xi8>, tensor<2x2xf16>, i8, i8
}

// It is poison for the greatest index. Otherwise it is the argument.
func.func @maybe_poison(%x: index) -> index {
  %one = arith.constant 1 : index
  %next = arith.addi %x, %one overflow<nsw> : index
  %same = arith.subi %next, %one : index
  return %same : index
}

func.func @overflows(%a: i4, %b: i4) -> (i4, i1, i1, i1, i1, i1, i1) {
  %0 = "llvm.intr.sadd.with.overflow"(%a, %b) : (i4, i4) -> !llvm.struct<(i4, i1)>
  %1 = "llvm.intr.uadd.with.overflow"(%a, %b) : (i4, i4) -> !llvm.struct<(i4, i1)>
  %2 = "llvm.intr.ssub.with.overflow"(%a, %b) : (i4, i4) -> !llvm.struct<(i4, i1)>
  %3 = "llvm.intr.usub.with.overflow"(%a, %b) : (i4, i4) -> !llvm.struct<(i4, i1)>
  %4 = "llvm.intr.smul.with.overflow"(%a, %b) : (i4, i4) -> !llvm.struct<(i4, i1)>
  %5 = "llvm.intr.umul.with.overflow"(%a, %b) : (i4, i4) -> !llvm.struct<(i4, i1)>
  %f0 = llvm.extractvalue %0[1] : !llvm.struct<(i4, i1)>
  %f1 = llvm.extractvalue %1[1] : !llvm.struct<(i4, i1)>
  %f2 = llvm.extractvalue %2[1] : !llvm.struct<(i4, i1)>
  %f3 = llvm.extractvalue %3[1] : !llvm.struct<(i4, i1)>
  %f4 = llvm.extractvalue %4[1] : !llvm.struct<(i4, i1)>
  %f5 = llvm.extractvalue %5[1] : !llvm.struct<(i4, i1)>
  %mixed = llvm.insertvalue %f5, %2[1] : !llvm.struct<(i4, i1)>
  %difference = llvm.extractvalue %mixed[0] : !llvm.struct<(i4, i1)>
  %moved = llvm.extractvalue %mixed[1] : !llvm.struct<(i4, i1)>
  return %difference, %f0, %f1, %f2, %f3, %f4, %moved : i4, i1, i1, i1, i1, i1, i1
}

func.func @branches(%x: index, %key: i2, %a: i8, %b: i8) -> i8 {
  %y = call @maybe_poison(%x) : (index) -> index
  %zero = arith.constant 0 : index
  %is_negative = arith.cmpi slt, %y, %zero : index
  cf.cond_br %is_negative, ^divide(%a : i8), ^switch
^switch:
  cf.switch %key : i2, [default: ^end(%a : i8), 1: ^divide(%b : i8), -1: ^end(%b : i8), -2: ^never]
^divide(%divisor: i8):
  %quotient = arith.divui %b, %divisor : i8
  vector.print %quotient : i8
  cf.br ^end(%quotient : i8)
^never:
  ub.unreachable
^end(%result: i8):
  %differ = arith.cmpi ne, %a, %b : i8
  cf.assert %differ, "equal"
  vector.print %x : index
  return %result : i8
}

llvm.func @llvm_callee(%a: i8) -> i8 {
  %square = llvm.mul %a, %a overflow<nsw> : i8
  llvm.return %square : i8
}

llvm.func @llvm_branches(%c: i1, %key: i2, %a: i8, %b: i8) -> i8 {
  llvm.cond_br %c, ^call(%a : i8), ^switch
^switch:
  llvm.switch %key : i2, ^end(%a : i8) [1: ^call(%b : i8), 0: ^never]
^call(%x: i8):
  %square = llvm.call @llvm_callee(%x) : (i8) -> i8
  %is_small = llvm.icmp "ne" %square, %b : i8
  llvm.intr.assume %is_small : i1
  llvm.br ^end(%square : i8)
^never:
  llvm.unreachable
^end(%result: i8):
  llvm.return %result : i8
}

func.func @loop_with_an_early_exit(%x: i8, %stop: i8) -> (i8, i8) {
  %zero = arith.constant 0 : i8
  %one = arith.constant 1 : i8
  %three = arith.constant 3 : i8
  cf.br ^test(%zero, %x : i8, i8)
^test(%i: i8, %value: i8):
  %more = arith.cmpi slt, %i, %three : i8
  cf.cond_br %more, ^body, ^end
^body:
  %next = arith.addi %i, %one : i8
  %sum = arith.addi %value, %next overflow<nsw> : i8
  %stops = arith.cmpi eq, %i, %stop : i8
  cf.cond_br %stops, ^end, ^test(%next, %sum : i8, i8)
^end:
  return %i, %value : i8, i8
}

func.func @regions(%x: index, %c: i1, %a: i8, %b: i8) -> i8 {
  %key = call @maybe_poison(%x) : (index) -> index
  %result = scf.index_switch %key -> i8
  case 1 {
    %quotient = arith.divsi %a, %b : i8
    scf.yield %quotient : i8
  }
  case -1 {
    %picked = scf.if %c -> i8 {
      %remainder = arith.remui %b, %a : i8
      scf.yield %remainder : i8
    } else {
      scf.yield %b : i8
    }
    scf.yield %picked : i8
  }
  default {
    %inner = scf.execute_region -> i8 {
      cf.cond_br %c, ^first, ^second
    ^first:
      scf.yield %a : i8
    ^second:
      vector.print %b : i8
      scf.yield %b : i8
    }
    scf.yield %inner : i8
  }
  return %result : i8
}

func.func @loops(%x: i8, %wraps: i1, %steps_back: i1) -> (i8, i8) {
  %one = arith.constant 1 : i8
  %ten = arith.constant 10 : i8
  %low = arith.constant 110 : i8
  %high = arith.constant 127 : i8
  %back = arith.constant -1 : i8
  %sum = scf.for unsigned %i = %low to %high step %ten iter_args(%own = %x) -> i8 : i8 {
    %next = arith.addi %own, %i : i8
    scf.yield %next : i8
  }
  scf.if %wraps {
    scf.for %i = %low to %high step %ten : i8 {}
  }
  scf.if %steps_back {
    scf.for %i = %high to %low step %back : i8 {}
  }
  %count, %power = scf.while (%i = %one, %own = %x) : (i8, i8) -> (i8, i8) {
    %more = arith.cmpi ult, %i, %ten : i8
    scf.condition(%more) %i, %own : i8, i8
  } do {
  ^body(%i: i8, %own: i8):
    %next = arith.addi %i, %i : i8
    %product = arith.muli %own, %x overflow<nuw> : i8
    scf.yield %next, %product : i8, i8
  }
  return %sum, %power : i8, i8
}

func.func @affine_maps(%x: index, %y: index) -> (index, index, index) {
  %i = call @maybe_poison(%x) : (index) -> index
  %a = affine.apply affine_map<(d0) -> (d0 * 2 + d0 mod 3)>(%i)
  %b = affine.min affine_map<()[s0, s1] -> (s0 floordiv 4, s1 ceildiv 3)>()[%i, %y]
  %c = affine.max affine_map<()[s0, s1] -> (s0 mod s1, s0 - 1)>()[%i, %y]
  return %a, %b, %c : index, index, index
}

func.func @affine_loop(%m: memref<6xi8>, %x: index, %start: i8) -> i8 {
  %n = call @maybe_poison(%x) : (index) -> index
  %sum = affine.for %i = 1 to 6 step 2 iter_args(%own = %start) -> i8 {
    %element = affine.load %m[%i] : memref<6xi8>
    affine.if affine_set<(d0)[s0] : (d0 - s0 >= 0, d0 mod 3 - 1 == 0)>(%i)[%n] {
      affine.store %own, %m[%i - 1 + symbol(%n)] : memref<6xi8>
    }
    %next = arith.addi %own, %element : i8
    affine.yield %next : i8
  }
  return %sum : i8
}

func.func @load_and_store(%m: memref<2x3xf16>, %x: index, %j: index, %value: f16) -> f16 {
  %i = call @maybe_poison(%x) : (index) -> index
  %one = arith.constant 1 : index
  memref.store %value, %m[%i, %j] : memref<2x3xf16>
  %loaded = memref.load %m[%one, %i] : memref<2x3xf16>
  return %loaded : f16
}

func.func @on_the_stack(%value: i8) -> i8 {
  %m = memref.alloca() : memref<i8>
  memref.store %value, %m[] : memref<i8>
  %loaded = memref.load %m[] : memref<i8>
  return %loaded : i8
}

func.func @lifetimes(%m: memref<3xi8>, %i: index, %value: i8, %fate: i3) {
  %heap = memref.alloc() {alignment = 64} : memref<3xi8>
  %stack = memref.alloca() : memref<3xi8>
  memref.store %value, %heap[%i] : memref<3xi8>
  %key = arith.index_cast %fate : i3 to index
  scf.index_switch %key
  case 1 {
    memref.dealloc %heap : memref<3xi8>
    scf.yield
  }
  case 2 {
    memref.dealloc %stack : memref<3xi8>
    scf.yield
  }
  case 3 {
    %zero = arith.constant 0 : index
    %one = arith.constant 1 : index
    %stale = scf.for %k = %zero to %one step %one iter_args(%own = %stack) -> memref<3xi8> {
      %inner = memref.alloca() : memref<3xi8>
      scf.yield %inner : memref<3xi8>
    }
    memref.store %value, %stale[%zero] : memref<3xi8>
    scf.yield
  }
  default {
    scf.yield
  }
  memref.copy %heap, %m : memref<3xi8> to memref<3xi8>
  memref.dealloc %heap : memref<3xi8>
  return
}

func.func @tensors(%t: tensor<2x3xi8>, %x: index, %j: index, %a: i8) -> (tensor<6xi8>, tensor<2xi8>, tensor<2xi8>) {
  %i = call @maybe_poison(%x) : (index) -> index
  %one = arith.constant 1 : index
  %splat = tensor.splat %a : tensor<2x3xi8>
  %sum = arith.addi %t, %splat overflow<nsw> : tensor<2x3xi8>
  %changed = tensor.insert %a into %sum[%i, %j] : tensor<2x3xi8>
  %flat = tensor.collapse_shape %changed [[0, 1]] : tensor<2x3xi8> into tensor<6xi8>
  %element = tensor.extract %t[%one, %j] : tensor<2x3xi8>
  %pair = tensor.from_elements %a, %element : tensor<2xi8>
  %same = tensor.cast %pair : tensor<2xi8> to tensor<2xi8>
  %empty = tensor.empty() : tensor<2xi8>
  %half = tensor.insert %a into %empty[%i] : tensor<2xi8>
  return %flat, %same, %half : tensor<6xi8>, tensor<2xi8>, tensor<2xi8>
}

func.func @vector_positions(%v: vector<3x2xi8>, %x: index, %j: index) -> (vector<3x2xi8>, i8, vector<6xi8>) {
  %i = call @maybe_poison(%x) : (index) -> index
  %row = vector.extract %v[%i] : vector<2xi8> from vector<3x2xi8>
  %moved = vector.insert %row, %v[%j] : vector<2xi8> into vector<3x2xi8>
  %lane = vector.extract %v[2, %j] : i8 from vector<3x2xi8>
  %changed = vector.insert %lane, %v[%i, 1] : i8 into vector<3x2xi8>
  %flat = vector.shape_cast %changed : vector<3x2xi8> to vector<6xi8>
  return %moved, %lane, %flat : vector<3x2xi8>, i8, vector<6xi8>
}

func.func @vector_shapes(%column: vector<2x1xi8>, %v: vector<2xi8>) -> (vector<2x2x3xi8>, vector<3x2xi8>) {
  %stretched = vector.broadcast %column : vector<2x1xi8> to vector<2x2x3xi8>
  %a, %b = vector.to_elements %v : vector<2xi8>
  %square = vector.from_elements %b, %a, %a, %a : vector<2x2xi8>
  %rows = vector.broadcast %v : vector<2xi8> to vector<2x2xi8>
  %shuffled = vector.shuffle %square, %rows [3, -1, 0] : vector<2x2xi8>, vector<2x2xi8>
  return %stretched, %shuffled : vector<2x2x3xi8>, vector<3x2xi8>
}

func.func @vector_lanes(%a: vector<2xf16>, %b: vector<2xf16>, %c: i1) -> vector<2xf16> {
  %fused = vector.fma %a, %b, %a : vector<2xf16>
  %is_less = arith.cmpf olt, %a, %b fastmath<nnan> : vector<2xf16>
  %by_lane = arith.select %is_less, %fused, %b : vector<2xi1>, vector<2xf16>
  %whole = arith.select %c, %by_lane, %a : vector<2xf16>
  vector.print %whole : vector<2xf16>
  return %by_lane : vector<2xf16>
}

func.func @llvm_vectors(%v: vector<3xi8>, %i: i128, %j: i2, %a: i8) -> (i8, vector<4xi8>) {
  %lane = llvm.extractelement %v[%i : i128] : vector<3xi8>
  %changed = llvm.insertelement %a, %v[%j : i2] : vector<3xi8>
  %shuffled = llvm.shufflevector %v, %changed [5, -1, 1, 3] : vector<3xi8>
  return %lane, %shuffled : i8, vector<4xi8>
}

func.func @same(%x: f32) -> f32 {
  return %x : f32
}
func.func @same.Proved.plus_negative_zero(%x: f32) -> f32 {
  %zero = arith.constant -0.0 : f32
  %r = arith.addf %x, %zero : f32
  return %r : f32
}
func.func @same.Wrong.plus_zero(%x: f32) -> f32 {
  %zero = arith.constant 0.0 : f32
  %r = arith.addf %x, %zero : f32
  return %r : f32
}
func.func @same.Proved.through_f64(%x: f32) -> f32 {
  %wide = arith.extf %x : f32 to f64
  %r = arith.truncf %wide : f64 to f32
  return %r : f32
}
func.func @same.Wrong.through_bf16(%x: f32) -> f32 {
  %narrow = arith.truncf %x : f32 to bf16
  %r = arith.extf %narrow : bf16 to f32
  return %r : f32
}
func.func @same.Wrong.new_flag(%x: f32) -> f32 {
  %negated = arith.negf %x fastmath<ninf> : f32
  %r = arith.negf %negated : f32
  return %r : f32
}

func.func @quarter(%x: f16) -> f16 {
  %four = arith.constant 4.0 : f16
  %r = arith.divf %x, %four : f16
  return %r : f16
}
func.func @quarter.Proved(%x: f16) -> f16 {
  %quarter = arith.constant 0.25 : f16
  %r = arith.mulf %x, %quarter : f16
  return %r : f16
}
func.func @quarter.Wrong.underflows(%x: f16) -> f16 {
  %eighth = arith.constant 0.125 : f16
  %y = arith.mulf %x, %eighth : f16
  %r = arith.addf %y, %y : f16
  return %r : f16
}

func.func @least(%x: f32, %y: f32) -> f32 {
  %r = arith.minnumf %x, %y : f32
  return %r : f32
}
func.func @least.Proved(%x: f32, %y: f32) -> f32 {
  %r = llvm.intr.minnum(%x, %y) : (f32, f32) -> f32
  return %r : f32
}
func.func @least.Wrong.keeps_nan(%x: f32, %y: f32) -> f32 {
  %r = arith.minimumf %x, %y : f32
  return %r : f32
}

func.func @ordered_zeros(%x: f32, %y: f32) -> f32 {
  %r = arith.minimumf %x, %y fastmath<nnan> : f32
  return %r : f32
}
func.func @ordered_zeros.NotReplayable(%x: f32, %y: f32) -> f32 {
  %r = arith.minnumf %x, %y : f32
  return %r : f32
}

func.func @bits(%x: i32) -> i32 {
  return %x : i32
}
func.func @bits.NotReplayable.of_a_nan(%x: i32) -> i32 {
  %float = arith.bitcast %x : i32 to f32
  %r = arith.bitcast %float : f32 to i32
  return %r : i32
}

func.func @round_trip(%x: i32) -> i32 {
  %float = arith.bitcast %x : i32 to f32
  %r = arith.bitcast %float : f32 to i32
  return %r : i32
}
func.func @round_trip.Proved(%x: i32) -> i32 {
  return %x : i32
}

func.func @remainder(%x: f16, %y: f16) -> f16 {
  %r = arith.remf %x, %y : f16
  return %r : f16
}
func.func @remainder.Undecided.true_of_fmod(%x: f16, %y: f16) -> f16 {
  %magnitude = math.absf %y : f16
  %r = arith.remf %x, %magnitude : f16
  return %r : f16
}

func.func @byte(%x: f8E4M3FN) -> f8E4M3FN {
  return %x : f8E4M3FN
}
func.func @byte.Proved.through_f32(%x: f8E4M3FN) -> f8E4M3FN {
  %wide = arith.extf %x : f8E4M3FN to f32
  %r = arith.truncf %wide : f32 to f8E4M3FN
  return %r : f8E4M3FN
}
func.func @byte.Wrong.through_fewer_digits(%x: f8E4M3FN) -> f8E4M3FN {
  %wide = arith.extf %x : f8E4M3FN to f32
  %coarse = arith.truncf %wide : f32 to f8E5M2
  %again = arith.extf %coarse : f8E5M2 to f32
  %r = arith.truncf %again : f32 to f8E4M3FN
  return %r : f8E4M3FN
}

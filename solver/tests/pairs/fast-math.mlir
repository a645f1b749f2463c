func.func @loose(%x: f32, %y: f32) -> f32 {
  %r = arith.addf %x, %y fastmath<reassoc> : f32
  return %r : f32
}
func.func @loose.Proved.commuted(%x: f32, %y: f32) -> f32 {
  %r = arith.addf %y, %x fastmath<reassoc> : f32
  return %r : f32
}
func.func @loose.Proved.strict(%x: f32, %y: f32) -> f32 {
  %r = arith.addf %x, %y : f32
  return %r : f32
}
func.func @loose.NotReplayable.another_flag(%x: f32, %y: f32) -> f32 {
  %r = arith.addf %x, %y fastmath<reassoc, nsz> : f32
  return %r : f32
}
func.func @loose.NotReplayable.another_op(%x: f32, %y: f32) -> f32 {
  %r = arith.subf %x, %y fastmath<reassoc> : f32
  return %r : f32
}

func.func @strict(%x: f32, %y: f32) -> f32 {
  %r = arith.divf %x, %y : f32
  return %r : f32
}
func.func @strict.NotReplayable(%x: f32, %y: f32) -> f32 {
  %r = arith.divf %x, %y fastmath<arcp> : f32
  return %r : f32
}

// passes: --math-uplift-to-fma
// expect: 10.0
func.func @axpy(%x: f32, %y: f32, %z: f32) -> f32 {
  %p = arith.mulf %x, %y fastmath<fast> : f32
  %s = arith.addf %p, %z fastmath<fast> : f32
  return %s : f32
}
func.func @main() {
  %x = arith.constant 2.0 : f32
  %y = arith.constant 3.0 : f32
  %z = arith.constant 4.0 : f32
  %r = call @axpy(%x, %y, %z) : (f32, f32, f32) -> f32
  vector.print %r : f32
  return
}
// -----
// Each step is exact, but adding the half to a large term first is not. The difference goes through memory.
// expect: 700.0 ~700.5
%c = arith.constant 8388700.0 : f32
%d = arith.constant 8388000.0 : f32
%half = arith.constant 0.5 : f32
%m = memref.alloca() : memref<f32>
%difference = arith.subf %c, %d fastmath<reassoc> : f32
memref.store %difference, %m[] : memref<f32>
%loaded = memref.load %m[] : memref<f32>
%sum = arith.addf %loaded, %half fastmath<reassoc> : f32
vector.print %difference : f32
vector.print %sum : f32
// -----
// A sum that starts from zero, a comparison, a result of zero, a division, and a product that rounds.
// expect: 3.0 1 ~0.0 ~1.5 ~0.30000001192092896
%zero = arith.constant 0.0 : f32
%tenth = arith.constant 0.1 : f32
%two = arith.constant 2.0 : f32
%three = arith.constant 3.0 : f32
%0 = arith.addf %zero, %three fastmath<fast> : f32
%1 = arith.cmpf olt, %two, %0 fastmath<fast> : f32
%2 = arith.subf %two, %two fastmath<reassoc> : f32
%3 = arith.divf %three, %two fastmath<arcp> : f32
%4 = arith.mulf %three, %tenth fastmath<contract> : f32
vector.print %0 : f32
vector.print %1 : i1
vector.print %2 : f32
vector.print %3 : f32
vector.print %4 : f32
// -----
// The product is only bounded, and the NaN beside it breaks the promise all the same.
// undefined: `arith.addf nnan`
%tenth = arith.constant 0.1 : f32
%nan = arith.constant 0x7FC00000 : f32
%p = arith.mulf %tenth, %tenth fastmath<fast> : f32
%s = arith.addf %p, %nan fastmath<fast> : f32
vector.print %s : f32
// -----
// undefined: meets an infinity
%v = arith.constant dense<[1.0, 0x7F800000]> : vector<2xf32>
%r = llvm.intr.vector.reduce.fmax(%v) {fastmathFlags = #llvm.fastmath<ninf>} : (vector<2xf32>) -> f32
vector.print %r : f32

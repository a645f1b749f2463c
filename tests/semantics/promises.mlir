// The first index of a disjoint `linearize_index` may be negative.
// expect: -3
func.func @f(%a: index, %b: index) -> index {
  %r = affine.linearize_index disjoint [%a, %b] by (2, 4) : index
  return %r : index
}
func.func @main() {
  %a = arith.constant -1 : index
  %b = arith.constant 1 : index
  %r = call @f(%a, %b) : (index, index) -> index
  %i = arith.index_cast %r : index to i64
  vector.print %i : i64
  return
}
// -----
// undefined: against its outer bound of 1
func.func @f(%x: index) -> index {
  %r:2 = affine.delinearize_index %x into (1, 4) : index, index
  return %r#0 : index
}
func.func @main() {
  %x = arith.constant 9 : index
  %r = call @f(%x) : (index) -> index
  vector.print %r : index
  return
}
// -----
// Without an outer bound, the first result is as large as it needs to be.
// expect: 2 1
%x = arith.constant 9 : index
%r:2 = affine.delinearize_index %x into (4) : index, index
vector.print %r#0 : index
vector.print %r#1 : index
// -----
// undefined: which are not disjoint
%two = arith.constant 2 : index
%r = affine.linearize_index disjoint [%two, %two] by (2, 4) : index
vector.print %r : index
// -----
// disputed: may exceed its bound
%two = arith.constant 2 : index
%r = affine.linearize_index [%two, %two] by (2, 4) : index
// -----
// undefined: claims an alignment of 16
func.func @main() {
  %one = llvm.mlir.constant(1 : i64) : i64
  %zero = llvm.mlir.constant(0 : i64) : i64
  %p = llvm.inttoptr %one : i64 to !llvm.ptr
  %d0 = llvm.mlir.poison : !llvm.struct<(ptr, ptr, i64)>
  %d1 = llvm.insertvalue %p, %d0[0] : !llvm.struct<(ptr, ptr, i64)>
  %d2 = llvm.insertvalue %p, %d1[1] : !llvm.struct<(ptr, ptr, i64)>
  %d3 = llvm.insertvalue %zero, %d2[2] : !llvm.struct<(ptr, ptr, i64)>
  %m = builtin.unrealized_conversion_cast %d3 : !llvm.struct<(ptr, ptr, i64)> to memref<i8>
  %a = memref.assume_alignment %m, 16 : memref<i8>
  return
}
// -----
// undefined: aligned to 64 bytes
memref.global @g : memref<8xi32> = dense<[0, 1, 2, 3, 4, 5, 6, 7]> {alignment = 64}
func.func @main() {
  %g = memref.get_global @g : memref<8xi32>
  %c1 = arith.constant 1 : index
  %i = arith.constant dense<[0, 2]> : vector<2xi32>
  %m = arith.constant dense<true> : vector<2xi1>
  %p = arith.constant dense<0> : vector<2xi32>
  %r = vector.gather %g[%c1][%i], %m, %p {alignment = 64} : memref<8xi32>, vector<2xi32>, vector<2xi1>, vector<2xi32> into vector<2xi32>
  vector.print %r : vector<2xi32>
  return
}
// -----
// undefined: aligned to 64 bytes
llvm.func @main() {
  %n = llvm.mlir.constant(8 : i64) : i64
  %a = llvm.alloca %n x i32 {alignment = 64} : (i64) -> !llvm.ptr
  %p = llvm.getelementptr %a[1] : (!llvm.ptr) -> !llvm.ptr, i32
  %v = llvm.mlir.constant(5 : i32) : i32
  llvm.store %v, %p : i32, !llvm.ptr
  %r = llvm.atomicrmw add %p, %v monotonic {alignment = 64} : !llvm.ptr, i32
  vector.print %r : i32
  llvm.return
}
// -----
// The lanes of a gather are aligned, and its base need not be.
// expect: 2 4
memref.global @g : memref<8xi32> = dense<[0, 1, 2, 3, 4, 5, 6, 7]> {alignment = 64}
func.func @main() {
  %g = memref.get_global @g : memref<8xi32>
  %c1 = arith.constant 1 : index
  %i = arith.constant dense<[1, 3]> : vector<2xi32>
  %m = arith.constant dense<true> : vector<2xi1>
  %r = vector.gather %g[%c1][%i], %m, %i {alignment = 8} : memref<8xi32>, vector<2xi32>, vector<2xi1>, vector<2xi32> into vector<2xi32>
  vector.print %r : vector<2xi32>
  return
}
// -----
// undefined: aligned to 64 bytes
%four = llvm.mlir.constant(4 : i64) : i64
%a = llvm.alloca %four x i32 {alignment = 4} : (i64) -> !llvm.ptr
%mask = llvm.mlir.constant(dense<true> : vector<2xi1>) : vector<2xi1>
%v = llvm.mlir.constant(dense<7> : vector<2xi32>) : vector<2xi32>
"llvm.intr.masked.compressstore"(%v, %a, %mask) <{arg_attrs = [{}, {llvm.align = 64}, {}]}> : (vector<2xi32>, !llvm.ptr, vector<2xi1>) -> ()
// -----
// undefined: aligned to 8 bytes
%one = spirv.Constant 1 : i32
%a = spirv.Variable : !spirv.ptr<!spirv.array<2 x i32>, Function>
%p = spirv.AccessChain %a[%one] : !spirv.ptr<!spirv.array<2 x i32>, Function>, i32 -> !spirv.ptr<i32, Function>
spirv.Store "Function" %p, %one ["Aligned", 8] : i32
// -----
// disputed: speaks of the first element
%bytes = memref.alloc() {alignment = 64} : memref<32xi8>
%c4 = arith.constant 4 : index
%shifted = memref.view %bytes[%c4][] : memref<32xi8> to memref<4xi32>
%last = memref.subview %shifted[3][1][1] : memref<4xi32> to memref<1xi32, strided<[1], offset: 3>>
%r = memref.assume_alignment %last, 16 : memref<1xi32, strided<[1], offset: 3>>
// -----
// undefined: races with a thread of another workgroup
module attributes {gpu.container_module} {
  memref.global @g : memref<1xi32> = dense<0>
  gpu.module @k {
    llvm.func @k(%p: !llvm.ptr) attributes {gpu.kernel, nvvm.kernel} {
      %one = llvm.mlir.constant(1 : i32) : i32
      %old = llvm.atomicrmw add %p, %one syncscope("singlethread") monotonic : !llvm.ptr, i32
      llvm.return
    }
  }
  func.func @main() {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c4 = arith.constant 4 : index
    %g = memref.get_global @g : memref<1xi32>
    gpu.launch_func @k::@k blocks in (%c4, %c1, %c1) threads in (%c1, %c1, %c1) args(%g : memref<1xi32>)
    %r = memref.load %g[%c0] : memref<1xi32>
    vector.print %r : i32
    return
  }
}
// -----
// undefined: races with a thread of another workgroup
module attributes {gpu.container_module} {
  memref.global @g : memref<1xi32> = dense<0>
  gpu.module @k {
    llvm.func @k(%p: !llvm.ptr) attributes {gpu.kernel, nvvm.kernel} {
      %one = llvm.mlir.constant(1 : i32) : i32
      %old = llvm.atomicrmw add %p, %one syncscope("workgroup") monotonic : !llvm.ptr, i32
      llvm.return
    }
  }
  func.func @main() {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c4 = arith.constant 4 : index
    %g = memref.get_global @g : memref<1xi32>
    gpu.launch_func @k::@k blocks in (%c4, %c1, %c1) threads in (%c1, %c1, %c1) args(%g : memref<1xi32>)
    %r = memref.load %g[%c0] : memref<1xi32>
    vector.print %r : i32
    return
  }
}
// -----
// Within one workgroup, that scope is enough.
// oracle: 4
module attributes {gpu.container_module} {
  memref.global @g : memref<1xi32> = dense<0>
  gpu.module @k {
    llvm.func @k(%p: !llvm.ptr) attributes {gpu.kernel, nvvm.kernel} {
      %one = llvm.mlir.constant(1 : i32) : i32
      %old = llvm.atomicrmw add %p, %one syncscope("workgroup") monotonic : !llvm.ptr, i32
      llvm.return
    }
  }
  func.func @main() {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c4 = arith.constant 4 : index
    %g = memref.get_global @g : memref<1xi32>
    gpu.launch_func @k::@k blocks in (%c1, %c1, %c1) threads in (%c4, %c1, %c1) args(%g : memref<1xi32>)
    %r = memref.load %g[%c0] : memref<1xi32>
    vector.print %r : i32
    return
  }
}
// -----
// unsupported: the scope `wavefront`
module attributes {gpu.container_module} {
  memref.global @g : memref<1xi32> = dense<0>
  gpu.module @k {
    llvm.func @k(%p: !llvm.ptr) attributes {gpu.kernel, nvvm.kernel} {
      %one = llvm.mlir.constant(1 : i32) : i32
      %old = llvm.atomicrmw add %p, %one syncscope("wavefront") monotonic : !llvm.ptr, i32
      llvm.return
    }
  }
  func.func @main() {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c4 = arith.constant 4 : index
    %g = memref.get_global @g : memref<1xi32>
    gpu.launch_func @k::@k blocks in (%c4, %c1, %c1) threads in (%c1, %c1, %c1) args(%g : memref<1xi32>)
    %r = memref.load %g[%c0] : memref<1xi32>
    vector.print %r : i32
    return
  }
}
// -----
// undefined: promised not to write
llvm.func @set(%p: !llvm.ptr) attributes {no_inline, no_unwind, memory_effects = #llvm.memory_effects<other = none, argMem = none, inaccessibleMem = none, errnoMem = none, targetMem0 = none, targetMem1 = none>} {
  %v = llvm.mlir.constant(2 : i32) : i32
  llvm.store %v, %p : i32, !llvm.ptr
  llvm.return
}
llvm.func @main() {
  %v = llvm.mlir.constant(1 : i32) : i32
  %p = llvm.alloca %v x i32 : (i32) -> !llvm.ptr
  llvm.store %v, %p : i32, !llvm.ptr
  llvm.call @set(%p) : (!llvm.ptr) -> ()
  %r = llvm.load %p : !llvm.ptr -> i32
  vector.print %r : i32
  llvm.return
}
// -----
// expect: 2
llvm.func @set(%p: !llvm.ptr) attributes {no_inline, no_unwind, memory_effects = #llvm.memory_effects<other = none, argMem = write, inaccessibleMem = none, errnoMem = none, targetMem0 = none, targetMem1 = none>} {
  %v = llvm.mlir.constant(2 : i32) : i32
  llvm.store %v, %p : i32, !llvm.ptr
  llvm.return
}
llvm.func @main() {
  %v = llvm.mlir.constant(1 : i32) : i32
  %p = llvm.alloca %v x i32 : (i32) -> !llvm.ptr
  llvm.store %v, %p : i32, !llvm.ptr
  llvm.call @set(%p) : (!llvm.ptr) -> ()
  %r = llvm.load %p : !llvm.ptr -> i32
  vector.print %r : i32
  llvm.return
}
// -----
// undefined: promised not to read
memref.global @g : memref<i32> = dense<1>
func.func @get() -> i32 attributes {llvm.readnone} {
  %g = memref.get_global @g : memref<i32>
  %x = memref.load %g[] : memref<i32>
  return %x : i32
}
func.func @main() {
  %x = call @get() : () -> i32
  return
}
// -----
// Its own stack and constants are no effect.
// expect: 1
memref.global constant @g : memref<i32> = dense<1>
func.func @get() -> i32 attributes {llvm.readnone} {
  %g = memref.get_global @g : memref<i32>
  %own = memref.alloca() : memref<i32>
  %x = memref.load %g[] : memref<i32>
  memref.store %x, %own[] : memref<i32>
  %y = memref.load %own[] : memref<i32>
  return %y : i32
}
func.func @main() {
  %x = call @get() : () -> i32
  vector.print %x : i32
  return
}
// -----
// undefined: promised no such effect
func.func @show(%x: i32) attributes {llvm.readnone} {
  vector.print %x : i32
  return
}
func.func @main() {
  %x = arith.constant 1 : i32
  call @show(%x) : (i32) -> ()
  return
}
// -----
// unsupported: the memory effects of @unknown
func.func private @unknown() attributes {llvm.readnone}
func.func @main() {
  call @unknown() : () -> ()
  return
}
// -----
// undefined: another calling convention
llvm.func fastcc @callee() {
  llvm.return
}
llvm.func @main() {
  llvm.call @callee() : () -> ()
  llvm.return
}
// -----
// each: fastmathFlags=#llvm.fastmath<nnan> llvm.speculatable
// unsupported: the attribute
llvm.func @callee() {
  llvm.return
}
llvm.func @main() {
  llvm.call @callee() {$1} : () -> ()
  llvm.return
}
// -----
// unsupported: the attribute `TailCallKind`
llvm.func @callee() {
  llvm.return
}
llvm.func @main() {
  llvm.call tail @callee() : () -> ()
  llvm.return
}
// -----
// each: llvm.noalias bufferization.access="none"
// unsupported: the attribute `arg_attrs`
func.func private @unknown(memref<i32> {$1})
func.func @main() {
  %m = memref.alloca() : memref<i32>
  call @unknown(%m) : (memref<i32>) -> ()
  return
}
// -----
// undefined: a read-only buffer
%t = arith.constant dense<1> : tensor<i32>
%x = arith.constant 2 : i32
%m = bufferization.to_buffer %t read_only : tensor<i32> to memref<i32>
memref.store %x, %m[] : memref<i32>
// -----
// unsupported: `restrict` on a buffer
%m = memref.alloca() : memref<i32>
%a = bufferization.to_tensor %m restrict : memref<i32> to tensor<i32>
%b = bufferization.to_tensor %m restrict : memref<i32> to tensor<i32>
// -----
// The insertion may be made in place.
// oracle: 2 ?
%one = arith.constant 1 : i32
%two = arith.constant 2 : i32
%m = memref.alloca() : memref<i32>
memref.store %one, %m[] : memref<i32>
%t = bufferization.to_tensor %m restrict writable : memref<i32> to tensor<i32>
%u = tensor.insert %two into %t[] : tensor<i32>
%x = tensor.extract %u[] : tensor<i32>
%y = memref.load %m[] : memref<i32>
vector.print %x : i32
vector.print %y : i32
// -----
// oracle: 0
// disputed: 32 bits
module attributes {dlti.dl_spec = #dlti.dl_spec<index = 32 : i32>} {
func.func @f(%a: index) -> i64 {
  %m = arith.muli %a, %a : index
  %i = arith.index_cast %m : index to i64
  return %i : i64
}
func.func @main() {
  %a = arith.constant 65536 : index
  %r = call @f(%a) : (index) -> i64
  vector.print %r : i64
  return
}
}
// -----
// each: index=16 i64=dense<[32,64]>:vector<2xi64> !llvm.ptr=dense<32>:vector<4xi64> "dlti.endianness"="big"
// unsupported: a data layout with
module attributes {dlti.dl_spec = #dlti.dl_spec<i8 = dense<8> : vector<2xi64>, $1>} {
  func.func @main() {
    return
  }
}
// -----
// each: E e-p:32:32 e-i64:32
// unsupported: a data layout with
module attributes {llvm.data_layout = "$1"} {
  func.func @main() {
    return
  }
}
// -----
// The layout of x86-64, as a module that was imported from LLVM IR has it.
// expect: 1
module attributes {
  llvm.data_layout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128",
  dlti.dl_spec = #dlti.dl_spec<!llvm.ptr<270> = dense<32> : vector<4xi64>, !llvm.ptr = dense<64> : vector<4xi64>, i1 = dense<8> : vector<2xi64>, i64 = dense<64> : vector<2xi64>, f80 = dense<128> : vector<2xi64>, "dlti.endianness" = "little", "dlti.stack_alignment" = 128 : i64>
} {
  func.func @main() {
    %one = arith.constant 1 : i32
    vector.print %one : i32
    return
  }
}
// -----
// undefined: `spirv.SNegate nsw`
%least = spirv.Constant -2147483648 : i32
%r = spirv.SNegate %least {no_signed_wrap} : i32
vector.print %r : i32
// -----
// undefined: another calling convention
llvm.func fastcc @callee() {
  llvm.return
}
llvm.func @main() {
  %callee = llvm.mlir.addressof @callee : !llvm.ptr
  llvm.call %callee() : !llvm.ptr, () -> ()
  llvm.return
}
// -----
// With its bounds swapped, the clamp may give any float.
// disputed: fits the integer
%one = arith.constant 1.0 : f32
%zero = arith.constant 0.0 : f32
%open = math.clampf %one to [%one, %zero] : f32
%r = arith.fptoui %open : f32 to i8

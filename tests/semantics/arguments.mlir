llvm.func @copy_twice(%to: !llvm.ptr {llvm.noalias}, %from: !llvm.ptr {llvm.noalias}) {
  %value = llvm.load %from : !llvm.ptr -> i32
  %twice = llvm.add %value, %value : i32
  llvm.store %twice, %to : i32, !llvm.ptr
  llvm.return
}
llvm.func @sum(%a: !llvm.ptr {llvm.noalias}, %b: !llvm.ptr {llvm.noalias}) -> i32 {
  %x = llvm.load %a : !llvm.ptr -> i32
  %y = llvm.load %b : !llvm.ptr -> i32
  %sum = llvm.add %x, %y : i32
  llvm.return %sum : i32
}
llvm.func @by_value(%own: !llvm.ptr {llvm.byval = i32}) {
  %zero = llvm.mlir.constant(0 : i32) : i32
  llvm.store %zero, %own : i32, !llvm.ptr
  llvm.return
}
llvm.func @read_only(%cell: !llvm.ptr {llvm.readonly}) {
  %zero = llvm.mlir.constant(0 : i32) : i32
  llvm.store %zero, %cell : i32, !llvm.ptr
  llvm.return
}
llvm.func @aligned(%cell: !llvm.ptr {llvm.align = 64, llvm.noundef}) {
  llvm.return
}
func.func @main() {
  %one = llvm.mlir.constant(1 : i32) : i32
  %p = llvm.alloca %one x i32 : (i32) -> !llvm.ptr
  %q = llvm.alloca %one x i32 : (i32) -> !llvm.ptr
  llvm.store %one, %p : i32, !llvm.ptr
$body
  %seen = llvm.load %p : !llvm.ptr -> i32
  vector.print %seen : i32
  return
}
// -----
// expect: 1
// passes: --inline
llvm.call @by_value(%p) : (!llvm.ptr {llvm.byval = i32}) -> ()
// -----
// The inliner turns `noalias` into scopes, which hold for one call each.
// expect: 4
// passes: --inline
llvm.call @copy_twice(%q, %p) : (!llvm.ptr, !llvm.ptr) -> ()
llvm.call @copy_twice(%p, %q) : (!llvm.ptr, !llvm.ptr) -> ()
// -----
// `noalias` says nothing of memory that is only read.
// expect: 2 1
// passes: --inline
%sum = llvm.call @sum(%p, %p) : (!llvm.ptr, !llvm.ptr) -> i32
vector.print %sum : i32
// -----
// undefined: both through a `noalias` argument and through another pointer
llvm.call @copy_twice(%p, %p) : (!llvm.ptr, !llvm.ptr) -> ()
// -----
// undefined: writes through a `readonly` argument
llvm.call @read_only(%p) : (!llvm.ptr) -> ()
// -----
// undefined: breaks `nonnull` or `align`; the poison reaches a `noundef` argument
llvm.call @aligned(%p) : (!llvm.ptr) -> ()
// -----
// MLIR's default data layout gives this struct 12 bytes, and the host 16.
// unsupported: in a module with no data layout
llvm.func @callee(%own: !llvm.ptr {llvm.byval = !llvm.struct<(i32, i64)>}) {
  llvm.return
}
llvm.func @main() {
  %one = llvm.mlir.constant(1 : i32) : i32
  %p = llvm.alloca %one x !llvm.struct<(i32, i64)> : (i32) -> !llvm.ptr
  llvm.call @callee(%p) : (!llvm.ptr) -> ()
  llvm.return
}
// -----
// undefined: meets an access that their alias scopes promise it not to
#scope = #llvm.alias_scope<id = "scope", domain = <id = "domain">>
func.func @main() {
  %one = llvm.mlir.constant(1 : i32) : i32
  %p = llvm.alloca %one x i32 : (i32) -> !llvm.ptr
  llvm.store %one, %p {alias_scopes = [#scope]} : i32, !llvm.ptr
  %seen = llvm.load %p {noalias_scopes = [#scope]} : !llvm.ptr -> i32
  return
}
// -----
// A declaration begins a scope anew.
// expect: 1
#scope = #llvm.alias_scope<id = "scope", domain = <id = "domain">>
func.func @main() {
  %one = llvm.mlir.constant(1 : i32) : i32
  %p = llvm.alloca %one x i32 : (i32) -> !llvm.ptr
  llvm.store %one, %p {alias_scopes = [#scope]} : i32, !llvm.ptr
  llvm.intr.experimental.noalias.scope.decl #scope
  %seen = llvm.load %p {noalias_scopes = [#scope]} : !llvm.ptr -> i32
  vector.print %seen : i32
  return
}

// expect: 7 14
%seven = arith.constant 7 : i32
%first, %value = async.execute -> !async.value<i32> {
  vector.print %seven : i32
  async.yield %seven : i32
}
%second, %twice = async.execute [%first] (%value as %x: !async.value<i32>) -> !async.value<i32> {
  %sum = arith.addi %x, %x : i32
  async.yield %sum : i32
}
%result = async.await %twice : !async.value<i32>
vector.print %result : i32
// -----
// A group orders its members before what awaits it.
// expect: 0 1
%c0 = arith.constant 0 : index
%c1 = arith.constant 1 : index
%c2 = arith.constant 2 : index
%buffer = memref.alloc() : memref<2xindex>
%group = async.create_group %c2 : !async.group
scf.for %i = %c0 to %c2 step %c1 {
  %token = async.execute {
    memref.store %i, %buffer[%i] : memref<2xindex>
    async.yield
  }
  %rank = async.add_to_group %token, %group : !async.token
}
async.await_all %group
%both = vector.load %buffer[%c0] : memref<2xindex>, vector<2xindex>
vector.print %both : vector<2xindex>
// -----
// expect: 4
// passes: --async-parallel-for="min-task-size=1 num-workers=-1"
%c0 = arith.constant 0 : index
%c1 = arith.constant 1 : index
%c4 = arith.constant 4 : index
%c5 = arith.constant 5 : index
%buffer = memref.alloc() : memref<5xindex>
scf.parallel (%i) = (%c0) to (%c5) step (%c1) {
  memref.store %i, %buffer[%i] : memref<5xindex>
}
%last = memref.load %buffer[%c4] : memref<5xindex>
vector.print %last : index
// -----
// undefined: `memref.load` on line 9 races with another task
%one = arith.constant 1 : i32
%cell = memref.alloc() : memref<i32>
%token = async.execute {
  memref.store %one, %cell[] : memref<i32>
  async.yield
}
%early = memref.load %cell[] : memref<i32>
async.await %token : !async.token
// -----
// unsupported: the order in which tasks print
%one = arith.constant 1 : i32
%token = async.execute {
  vector.print %one : i32
  async.yield
}
vector.print %one : i32
async.await %token : !async.token
// -----
// undefined: waits for what never becomes ready
%c1 = arith.constant 1 : index
%group = async.create_group %c1 : !async.group
async.await_all %group
// -----
// each: async.await async.runtime.await async.runtime.is_error async.runtime.set_available async.runtime.set_error
// undefined: has no reference left
%token = async.runtime.create : !async.token
async.runtime.drop_ref %token {count = 2 : i64} : !async.token
$1 %token : !async.token
// -----
// each: add_ref drop_ref
// undefined: has no reference left
%token = async.runtime.create : !async.token
async.runtime.drop_ref %token {count = 1 : i64} : !async.token
async.runtime.set_available %token : !async.token
async.runtime.$1 %token {count = 1 : i64} : !async.token
// -----
// each: async.add_to_group async.runtime.add_to_group
// undefined: reaches the address
%c1 = arith.constant 1 : index
%group = async.create_group %c1 : !async.group
%token = ub.poison : !async.token
%rank = $1 %token, %group : !async.token
// -----
// each: async.create_group async.runtime.create_group
// undefined: reaches the size
%size = ub.poison : index
%group = $1 %size : !async.group
// -----
// undefined: reaches the address of `async.execute`
%poison = ub.poison : !async.token
%token = async.execute [%poison] {
  async.yield
}
// -----
// undefined: reaches the address of `async.runtime.load`
%value = ub.poison : !async.value<i32>
%held = async.runtime.load %value : !async.value<i32>
// -----
// undefined: reaches the address of `async.runtime.store`
%one = arith.constant 1 : i32
%value = ub.poison : !async.value<i32>
async.runtime.store %one, %value : !async.value<i32>
// -----
// undefined: reaches the address of `async.runtime.await_and_resume`
%token = ub.poison : !async.token
%id = async.coro.id
%handle = async.coro.begin %id
async.runtime.await_and_resume %token, %handle : !async.token

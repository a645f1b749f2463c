ml_program.global private mutable @state(dense<3> : tensor<1xi32>) : tensor<1xi32>
ml_program.global private @weight(dense<5> : tensor<1xi32>) : tensor<1xi32>
ml_program.global private mutable @unset : i32
func.func @main() {
  %c0 = arith.constant 0 : index
  %eight = arith.constant dense<8> : tensor<1xi32>
$body
  return
}
// -----
// A store changes what is loaded after it, and not what was loaded before.
// oracle: 3 8 5
%before = ml_program.global_load @state : tensor<1xi32>
ml_program.global_store @state = %eight : tensor<1xi32>
%after = ml_program.global_load @state : tensor<1xi32>
%weight = ml_program.global_load_const @weight : tensor<1xi32>
%0 = tensor.extract %before[%c0] : tensor<1xi32>
%1 = tensor.extract %after[%c0] : tensor<1xi32>
%2 = tensor.extract %weight[%c0] : tensor<1xi32>
vector.print %0 : i32
vector.print %1 : i32
vector.print %2 : i32
// -----
// unsupported: a global that has no value yet
%value = ml_program.global_load @unset : i32
// -----
// undefined: races with another iteration
scf.forall (%i) in (2) {
  ml_program.global_store @state = %eight : tensor<1xi32>
}
// -----
// undefined: races with another task
%token = async.execute {
  ml_program.global_store @state = %eight : tensor<1xi32>
  async.yield
}
%early = ml_program.global_load @state : tensor<1xi32>
// -----
// expect: 8
ml_program.global private mutable @state(dense<3> : tensor<1xi32>) : tensor<1xi32>
func.func @main() {
  %c0 = arith.constant 0 : index
  %element = arith.constant 8 : i32
  %eight = tensor.from_elements %element : tensor<1xi32>
  ml_program.global_store @state = %eight : tensor<1xi32>
  %after = ml_program.global_load @state : tensor<1xi32>
  %seen = tensor.extract %after[%c0] : tensor<1xi32>
  vector.print %seen : i32
  return
}

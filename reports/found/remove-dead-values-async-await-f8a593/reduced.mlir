// passes: --remove-dead-values
// expect:
func.func @main() {
  %c0_i8 = arith.constant 0 : i8
  %token, %bodyResults = async.execute -> !async.value<i8> {
    %token_0, %bodyResults_1 = async.execute -> !async.value<i8> {
      async.yield %c0_i8 : i8
    }
    %token_2, %bodyResults_3 = async.execute [%token_0] (%bodyResults_1 as %arg0: !async.value<i8>) -> !async.value<i8> {
      async.yield %c0_i8 : i8
    }
    async.await %token_2 : !async.token
    async.yield %c0_i8 : i8
  }
  return
}

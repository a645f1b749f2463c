// The last layer of a quantized model: it adds a bias, scales the sum, and rounds that to a whole number.
func.func @quantize(%x: tensor<2x4xf32>, %bias: tensor<2x4xf32>) -> tensor<2x4xf32> {
  %scale = arith.constant dense<0.99999994> : tensor<2x4xf32>
  %sum = arith.addf %x, %bias : tensor<2x4xf32>
  %scaled = arith.mulf %sum, %scale : tensor<2x4xf32>
  %rounded = math.round %scaled : tensor<2x4xf32>
  return %rounded : tensor<2x4xf32>
}

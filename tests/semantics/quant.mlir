// expect: 15 6.0
%six = arith.constant 6.0 : f32
%quantized = quant.qcast %six : f32 to !quant.uniform<i8:f32, 0.5:3>
%stored = quant.scast %quantized : !quant.uniform<i8:f32, 0.5:3> to i8
%again = quant.dcast %quantized : !quant.uniform<i8:f32, 0.5:3> to f32
vector.print %stored : i8
vector.print %again : f32
// -----
// expect: 7
%large = arith.constant 100.0 : f32
%quantized = quant.qcast %large : f32 to !quant.uniform<i8<-8:7>:f32, 1.0>
%stored = quant.scast %quantized : !quant.uniform<i8<-8:7>:f32, 1.0> to i8
vector.print %stored : i8
// -----
// Each column has a scale and a zero point of its own, and the storage is unsigned.
// expect: 144.0
%c1 = arith.constant 1 : index
%stored = arith.constant dense<-56> : tensor<2x2xi8>
%quantized = quant.scast %stored : tensor<2x2xi8> to tensor<2x2x!quant.uniform<u8:f32:1, {0.5, 2.0:128}>>
%floats = quant.dcast %quantized : tensor<2x2x!quant.uniform<u8:f32:1, {0.5, 2.0:128}>> to tensor<2x2xf32>
%last = tensor.extract %floats[%c1, %c1] : tensor<2x2xf32>
vector.print %last : f32
// -----
// The way of rounding is open.
// oracle: ?
%between = arith.constant 1.5 : f32
%quantized = quant.qcast %between : f32 to !quant.uniform<i8:f32, 1.0>
%stored = quant.scast %quantized : !quant.uniform<i8:f32, 1.0> to i8
vector.print %stored : i8
// -----
// undefined: cannot fit 300.0 in 8 bits
%large = arith.constant 300.0 : f32
%quantized = quant.qcast %large : f32 to !quant.uniform<i8:f32, 1.0>
%stored = quant.scast %quantized : !quant.uniform<i8:f32, 1.0> to i8
vector.print %stored : i8
// -----
// undefined: different numbers of channels
%c3 = arith.constant 3 : index
%floats = tensor.empty(%c3) : tensor<?xf32>
%quantized = quant.qcast %floats : tensor<?xf32> to tensor<?x!quant.uniform<i8:f32:0, {1.0, 2.0}>>
// -----
// undefined: different numbers of channels
%c3 = arith.constant 3 : index
%quantized = tensor.empty(%c3) : tensor<?x!quant.uniform<i8:f32:0, {1.0, 2.0}>>
%floats = quant.dcast %quantized : tensor<?x!quant.uniform<i8:f32:0, {1.0, 2.0}>> to tensor<?xf32>

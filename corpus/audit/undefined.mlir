// For `audit speculation`: one op to a line, each undefined on the values that the first part defines.
%zero = arith.constant 0 : i32
%one = arith.constant 1 : i32
%minus = arith.constant -1 : i32
%least = arith.constant -2147483648 : i32
%c0 = arith.constant 0 : index
%c1 = arith.constant 1 : index
%c2 = arith.constant 2 : index
%back = arith.constant -1 : index
%far = arith.constant 1099511627776 : index
%pair = arith.constant dense<[1, 2]> : tensor<2xi32>
%triple = arith.constant dense<[1, 2, 3]> : tensor<3xi32>
%two = tensor.cast %pair : tensor<2xi32> to tensor<?xi32>
%three = tensor.cast %triple : tensor<3xi32> to tensor<?xi32>
%zeros = arith.constant dense<0> : tensor<2xi32>
%most = arith.constant dense<2147483647> : tensor<2xi32>
%leasts = arith.constant dense<-2147483648> : tensor<2xi32>
%sizes = arith.constant dense<[5]> : tensor<1xindex>
%places = arith.constant dense<[[7]]> : tensor<1x1xindex>
%single = arith.constant dense<0> : tensor<1x1xi32>
%tiles = arith.constant dense<0> : tensor<1x2xi32>
%fixed = memref.alloca() : memref<2xi32>
%buffer = memref.cast %fixed : memref<2xi32> to memref<?xi32>
%lanes = arith.constant dense<true> : vector<4xi1>
%vector = arith.constant dense<7> : vector<4xi32>
%zero8 = arith.constant dense<0> : tensor<1xi8>
%one8 = arith.constant dense<1> : tensor<1xi8>
%zero16 = arith.constant dense<0> : tensor<1xi16>
%zero32 = arith.constant dense<0> : tensor<1xi32>
%most32 = arith.constant dense<2147483647> : tensor<1xi32>
%pixel = arith.constant dense<1> : tensor<1x1x1x1xi8>
%voxel = arith.constant dense<1> : tensor<1x1x1x1x1xi8>
%row = arith.constant dense<-128> : tensor<1x1x131072xi8>
%column = arith.constant dense<-128> : tensor<1x131072x1xi8>
%image = arith.constant dense<32767> : tensor<1x257x257x1xi16>
%rows = arith.constant dense<0> : tensor<1x1x1xi32>
%beyond = arith.constant dense<9> : tensor<1x1xi32>
// -----
arith.divsi %one, %zero : i32
arith.divsi %least, %minus : i32
arith.divui %one, %zero : i32
arith.ceildivsi %one, %zero : i32
arith.ceildivsi %least, %minus : i32
arith.ceildivui %one, %zero : i32
arith.floordivsi %one, %zero : i32
arith.remsi %one, %zero : i32
arith.remui %one, %zero : i32
index.divs %c1, %c0
index.divu %c1, %c0
index.ceildivs %c1, %c0
index.ceildivu %c1, %c0
index.floordivs %c1, %c0
index.rems %c1, %c0
index.remu %c1, %c0
math.ipowi %zero, %minus : i32
llvm.sdiv %one, %zero : i32
llvm.udiv %one, %zero : i32
llvm.srem %one, %zero : i32
llvm.urem %one, %zero : i32
spirv.SDiv %one, %zero : i32
spirv.UDiv %one, %zero : i32
spirv.SRem %one, %zero : i32
spirv.UMod %one, %zero : i32
affine.apply affine_map<(d0)[s0] -> (d0 floordiv s0)>(%c1)[%c0]
affine.min affine_map<(d0)[s0] -> (d0 mod s0, 1)>(%c1)[%c0]
affine.max affine_map<(d0)[s0] -> (d0 mod s0, 1)>(%c1)[%c0]
affine.load %buffer[symbol(%far)] : memref<?xi32>
memref.load %buffer[%far] : memref<?xi32>
memref.dim %buffer, %far : memref<?xi32>
memref.cast %buffer : memref<?xi32> to memref<3xi32>
memref.subview %buffer[%far] [1] [1] : memref<?xi32> to memref<1xi32, strided<[1], offset: ?>>
memref.expand_shape %buffer [[0, 1]] output_shape [%c2, 2] : memref<?xi32> into memref<?x2xi32>
tensor.extract %two[%far] : tensor<?xi32>
tensor.insert %one into %two[%far] : tensor<?xi32>
tensor.dim %two, %far : tensor<?xi32>
tensor.cast %two : tensor<?xi32> to tensor<3xi32>
tensor.empty(%back) : tensor<?xi32>
tensor.splat %one[%back] : tensor<?xi32>
tensor.extract_slice %two[%far] [1] [1] : tensor<?xi32> to tensor<1xi32>
tensor.insert_slice %pair into %two[%far] [2] [1] : tensor<2xi32> into tensor<?xi32>
tensor.expand_shape %two [[0, 1]] output_shape [%c2, 2] : tensor<?xi32> into tensor<?x2xi32>
tensor.reshape %two(%sizes) : (tensor<?xi32>, tensor<1xindex>) -> tensor<?xi32>
tensor.gather %pair[%places] gather_dims([0]) : (tensor<2xi32>, tensor<1x1xindex>) -> tensor<1x1xi32>
tensor.scatter %single into %pair[%places] scatter_dims([0]) unique : (tensor<1x1xi32>, tensor<2xi32>, tensor<1x1xindex>) -> tensor<2xi32>
linalg.add ins(%two, %three : tensor<?xi32>, tensor<?xi32>) outs(%two : tensor<?xi32>) -> tensor<?xi32>
linalg.div ins(%pair, %zeros : tensor<2xi32>, tensor<2xi32>) outs(%pair : tensor<2xi32>) -> tensor<2xi32>
linalg.pack %three inner_dims_pos = [0] inner_tiles = [2] into %tiles : tensor<?xi32> -> tensor<1x2xi32>
vector.transfer_read %two[%far], %zero {in_bounds = [true]} : tensor<?xi32>, vector<4xi32>
vector.transfer_write %vector, %two[%far] {in_bounds = [true]} : vector<4xi32>, tensor<?xi32>
vector.maskedload %buffer[%far], %lanes, %vector : memref<?xi32>, vector<4xi1>, vector<4xi32> into vector<4xi32>
vector.gather %two[%far] [%vector], %lanes, %vector : tensor<?xi32>, vector<4xi32>, vector<4xi1>, vector<4xi32> into vector<4xi32>
tosa.add %most, %most : (tensor<2xi32>, tensor<2xi32>) -> tensor<2xi32>
tosa.sub %leasts, %most : (tensor<2xi32>, tensor<2xi32>) -> tensor<2xi32>
tosa.abs %leasts : (tensor<2xi32>) -> tensor<2xi32>
tosa.negate %leasts, %zero32, %zero32 : (tensor<2xi32>, tensor<1xi32>, tensor<1xi32>) -> tensor<2xi32>
tosa.mul %most, %most, %one8 : (tensor<2xi32>, tensor<2xi32>, tensor<1xi8>) -> tensor<2xi32>
tosa.intdiv %pair, %zeros : (tensor<2xi32>, tensor<2xi32>) -> tensor<2xi32>
tosa.logical_left_shift %pair, %most : (tensor<2xi32>, tensor<2xi32>) -> tensor<2xi32>
tosa.logical_right_shift %pair, %most : (tensor<2xi32>, tensor<2xi32>) -> tensor<2xi32>
tosa.arithmetic_right_shift %pair, %most {round = false} : (tensor<2xi32>, tensor<2xi32>) -> tensor<2xi32>
tosa.reduce_sum %most {axis = 0 : i32} : (tensor<2xi32>) -> tensor<1xi32>
tosa.gather %rows, %beyond : (tensor<1x1x1xi32>, tensor<1x1xi32>) -> tensor<1x1x1xi32>
tosa.matmul %row, %column, %zero8, %zero8 : (tensor<1x1x131072xi8>, tensor<1x131072x1xi8>, tensor<1xi8>, tensor<1xi8>) -> tensor<1x1x1xi32>
tosa.conv2d %pixel, %pixel, %most32, %zero8, %zero8 {acc_type = i32, dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>} : (tensor<1x1x1x1xi8>, tensor<1x1x1x1xi8>, tensor<1xi32>, tensor<1xi8>, tensor<1xi8>) -> tensor<1x1x1x1xi32>
tosa.depthwise_conv2d %pixel, %pixel, %most32, %zero8, %zero8 {acc_type = i32, dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>} : (tensor<1x1x1x1xi8>, tensor<1x1x1x1xi8>, tensor<1xi32>, tensor<1xi8>, tensor<1xi8>) -> tensor<1x1x1x1xi32>
tosa.conv3d %voxel, %voxel, %most32, %zero8, %zero8 {acc_type = i32, dilation = array<i64: 1, 1, 1>, pad = array<i64: 0, 0, 0, 0, 0, 0>, stride = array<i64: 1, 1, 1>} : (tensor<1x1x1x1x1xi8>, tensor<1x1x1x1x1xi8>, tensor<1xi32>, tensor<1xi8>, tensor<1xi8>) -> tensor<1x1x1x1x1xi32>
tosa.avg_pool2d %image, %zero16, %zero16 {acc_type = i32, kernel = array<i64: 257, 257>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>} : (tensor<1x257x257x1xi16>, tensor<1xi16>, tensor<1xi16>) -> tensor<1x1x1x1xi16>
tosa.rescale %most, %most32, %one8, %zero32, %zero32 {input_unsigned = false, output_unsigned = false, per_channel = false, rounding_mode = SINGLE_ROUND, scale32 = true} : (tensor<2xi32>, tensor<1xi32>, tensor<1xi8>, tensor<1xi32>, tensor<1xi32>) -> tensor<2xi32>

// One workgroup of 64 threads. Each gives `%r`, and the host prints those of threads 0, 1, 5, 16 and 63.
!shared = memref<512xi16, #gpu.address_space<workgroup>>
func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c8 = arith.constant 8 : index
  %c64 = arith.constant 64 : index
  %out = memref.alloc() : memref<64xi32>
  gpu.launch blocks(%b, %by, %bz) in (%nb = %c1, %nby = %c1, %nbz = %c1)
      threads(%t, %ty, %tz) in (%nt = %c64, %nty = %c1, %ntz = %c1) workgroup(%shared : !shared) {
    %id = arith.index_cast %t : index to i32
    %old = arith.constant -1 : i32
    // Each element of the shared buffer holds its own position, and a thread's row has eight.
    %row = arith.muli %t, %c8 : index
    scf.for %i = %c0 to %c8 step %c1 {
      %position = arith.addi %row, %i : index
      %number = arith.index_cast %position : index to i16
      memref.store %number, %shared[%position] : !shared
    }
    gpu.barrier
$body
    memref.store %r, %out[%t] : memref<64xi32>
    gpu.terminator
  }
  %shown = arith.constant dense<[0, 1, 5, 16, 63]> : vector<5xindex>
  %c5 = arith.constant 5 : index
  scf.for %i = %c0 to %c5 step %c1 {
    %thread = vector.extract %shown[%i] : index from vector<5xindex>
    %value = memref.load %out[%thread] : memref<64xi32>
    vector.print %value : i32
  }
  return
}
// -----
// oracle: -1 0 4 -1 62
%r = amdgpu.dpp %old %id row_shr(1 : i32) : i32
// -----
// oracle: 2 3 7 18 0
%r = amdgpu.dpp %old %id row_shl(2 : i32) {bound_ctrl = true} : i32
// -----
// oracle: 3 2 -1 19 -1
%r = rocdl.update.dpp %old, %id with 27, 15, 1, false : i32
// -----
// lanes: 64
// oracle: -1 -1 -1 15 47
%r = amdgpu.dpp %old %id row_bcast_15(unit) {row_mask = 10 : i32} : i32
// -----
// oracle: 4 5 1 20 59
%r = amdgpu.swizzle_bitmode %id 31 0 4 : i32
// -----
// oracle: 16 17 21 0 47
%r = amdgpu.permlane_swap %id 16 : i32
// -----
// Lane 4g + c gets elements 2c and 2c + 1 of row g.
// oracle: 1 3 11 33 319
%tile = nvgpu.ldmatrix %shared[%row] {numTiles = 1 : i32, transpose = false} : !shared -> vector<1x2xi16>
%second = vector.extract %tile[0, 1] : i16 from vector<1x2xi16>
%r = arith.extui %second : i16 to i32
// -----
// oracle: 8 24 25 12 319
%tile = nvgpu.ldmatrix %shared[%row] {numTiles = 1 : i32, transpose = true} : !shared -> vector<1x2xi16>
%second = vector.extract %tile[0, 1] : i16 from vector<1x2xi16>
%r = arith.extui %second : i16 to i32
// -----
// Lanes 4 to 7 of each 16 give the second row of a matrix of 4 by 16.
// lanes: 64
// oracle: 32 33 41 160 443
%column = amdgpu.transpose_load %shared[%row] : !shared -> vector<4xi16>
%second = vector.extract %column[1] : i16 from vector<4xi16>
%r = arith.extui %second : i16 to i32
// -----
// A[i][k] is i + 16k and B is all ones, so D[i][j] is 4i + 96. Element 1 of lane l is in row 4(l / 16) + 1.
// lanes: 64
// oracle: 100 100 100 116 148
%a = arith.sitofp %id : i32 to f32
%ones = arith.constant 1.0 : f32
%zeros = arith.constant dense<0.0> : vector<4xf32>
%d = amdgpu.mfma 16x16x4 %a * %ones + %zeros blgp = none : f32, f32, vector<4xf32>
%second = vector.extract %d[1] : f32 from vector<4xf32>
%r = arith.fptosi %second : f32 to i32
// -----
// With three bits of fraction, 63 rounds to 64.
// oracle: 0 1 5 16 64
%wide = arith.sitofp %id : i32 to f32
%packed = amdgpu.packed_trunc_2xfp8 %wide, undef into undef[word 1] : f32 to vector<4xf8E4M3FN>
%again = amdgpu.ext_packed_fp8 %packed[2] : vector<4xf8E4M3FN> to f32
%r = arith.fptosi %again : f32 to i32
// -----
// It is halved, where 31.5 rounds to 32, and then multiplied by four.
// oracle: 0 2 10 32 128
%wide = arith.sitofp %id : i32 to f32
%pair = vector.broadcast %wide : f32 to vector<2xf32>
%two = arith.constant 2.0 : f32
%four = arith.constant 4.0 : f32
%packed = amdgpu.packed_scaled_trunc %pair into undef[1], %two : vector<2xf32> to vector<4xf8E4M3FN>
%again = amdgpu.scaled_ext_packed %packed[1], %four : vector<4xf8E4M3FN> to vector<2xf16>
%second = vector.extract %again[1] : f16 from vector<2xf16>
%r = arith.fptosi %second : f16 to i32
// -----
// In the first wave a row i of A has eight times i and eight times i + 16. Element 1 of lane l is in row 8(l / 16) + 1.
// oracle: 144 144 144 272 784
%byte = arith.trunci %id : i32 to i8
%a = vector.broadcast %byte : i8 to vector<8xi8>
%ones = arith.constant dense<1> : vector<8xi8>
%zeros = arith.constant dense<0> : vector<8xi32>
%d = amdgpu.wmma 16x16x16 %a * %ones + %zeros : vector<8xi8>, vector<8xi8>, vector<8xi32>
%r = vector.extract %d[1] : i32 from vector<8xi32>
// -----
// Sixteen times 255 times -1.
// oracle: -4080 -4079 -4075 -4064 -4017
%full = arith.constant dense<-1> : vector<16xi8>
%c = vector.broadcast %id : i32 to vector<8xi32>
%d = amdgpu.wmma 16x16x16 %full * %full + %c {unsignedA} : vector<16xi8>, vector<16xi8>, vector<8xi32>
%r = vector.extract %d[1] : i32 from vector<8xi32>
// -----
// The second set of indices keeps 1, 2, 64 and 128, in each of four lanes.
// lanes: 64
// oracle: 780 781 785 796 843
%ones = arith.constant dense<1.0> : vector<4xf16>
%powers = arith.constant dense<[1.0, 2.0, 4.0, 8.0, 16.0, 32.0, 64.0, 128.0]> : vector<8xf16>
%own = arith.sitofp %id : i32 to f32
%c = vector.broadcast %own : f32 to vector<4xf32>
%kept = arith.constant dense<[0x44, 0xe4, 0x44, 0x44]> : vector<4xi8>
%d = amdgpu.sparse_mfma 16x16x32 %ones * %powers + %c sparse(%kept : vector<4xi8>) {abid = 1 : i32}
  : vector<4xf16>, vector<8xf16>, vector<4xf32>
%second = vector.extract %d[1] : f32 from vector<4xf32>
%r = arith.fptosi %second : f32 to i32

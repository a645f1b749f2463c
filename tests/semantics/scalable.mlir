// The oracle prints with a `vscale` of 1. The comparison has 1, 2 and 4, and native code 2.
// expect: 1 0 1 2 3
%vscale = vector.vscale
vector.print %vscale : index
%steps = vector.step : vector<[4]xindex>
%narrow = arith.index_cast %steps : vector<[4]xindex> to vector<[4]xi32>
vector.print %narrow : vector<[4]xi32>
// -----
// A constant mask has all lanes of a scalable dimension, so their sum is the length.
// expect: 0
%mask = vector.constant_mask [2] : vector<[2]xi1>
%ones = arith.extui %mask : vector<[2]xi1> to vector<[2]xi64>
%sum = vector.reduction <add>, %ones : vector<[2]xi64> into i64
%vscale = vector.vscale
%count = arith.index_cast %vscale : index to i64
%length = arith.addi %count, %count : i64
%rest = arith.subi %length, %sum : i64
vector.print %rest : i64
// -----
// The position of a scalable part is scaled, and that of a fixed part is not.
// expect: 2 3 2 3 2 3 0 0
%steps = vector.step : vector<[4]xindex>
%all = arith.index_cast %steps : vector<[4]xindex> to vector<[4]xi32>
%half = vector.scalable.extract %all[2] : vector<[2]xi32> from vector<[4]xi32>
vector.print %half : vector<[2]xi32>
%pair = vector.scalable.extract %all[2] : vector<2xi32> from vector<[4]xi32>
vector.print %pair : vector<2xi32>
%zeros = arith.constant dense<0> : vector<[4]xi32>
%moved = vector.scalable.insert %half, %zeros[0] : vector<[2]xi32> into vector<[4]xi32>
vector.print %moved : vector<[4]xi32>
// -----
// expect: 0 7 1 7 0 1
%steps = vector.step : vector<[2]xindex>
%even = arith.index_cast %steps : vector<[2]xindex> to vector<[2]xi32>
%seven = arith.constant 7 : i32
%odd = vector.broadcast %seven : i32 to vector<[2]xi32>
%both = vector.interleave %even, %odd : vector<[2]xi32> -> vector<[4]xi32>
vector.print %both : vector<[4]xi32>
%first, %second = vector.deinterleave %both : vector<[4]xi32> -> vector<[2]xi32>
vector.print %first : vector<[2]xi32>
// -----
// expect: 1 1 0 0
%base = arith.constant 5 : i32
%end = arith.constant 7 : i32
%mask = llvm.intr.get.active.lane.mask %base, %end : i32, i32 to vector<[4]xi1>
%wide = arith.extui %mask : vector<[4]xi1> to vector<[4]xi32>
vector.print %wide : vector<[4]xi32>

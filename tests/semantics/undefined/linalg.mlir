// `%m3` and its kin are buffers of that rank that have been freed.
!m0 = memref<i32>
!m1 = memref<1xi32>
!m2 = memref<1x1xi32>
!m3 = memref<1x1x1xi32>
!m4 = memref<1x1x1x1xi32>
!m5 = memref<1x1x1x1x1xi32>
!m6 = memref<1x1x1x1x1x1xi32>
!floats = memref<1xf32>
func.func @main() {
  %one = arith.constant 1 : i32
  %m0 = memref.alloc() : !m0
  memref.dealloc %m0 : !m0
  %m1 = memref.alloc() : !m1
  memref.dealloc %m1 : !m1
  %m2 = memref.alloc() : !m2
  memref.dealloc %m2 : !m2
  %m3 = memref.alloc() : !m3
  memref.dealloc %m3 : !m3
  %m4 = memref.alloc() : !m4
  memref.dealloc %m4 : !m4
  %m5 = memref.alloc() : !m5
  memref.dealloc %m5 : !m5
  %m6 = memref.alloc() : !m6
  memref.dealloc %m6 : !m6
  %floats = memref.alloc() : !floats
  memref.dealloc %floats : !floats
$body
  return
}
// -----
// each: dot/1/1/0 matvec/2/1/1 vecmat/1/2/1 matmul/2/2/2 mmt4d/4/4/4 batch_matvec/3/2/2 batch_vecmat/2/3/2
// each: batch_matmul/3/3/3 batch_mmt4d/5/5/5 batch_reduce_matmul/3/3/2 conv_1d/1/1/1 conv_2d/2/2/2 conv_3d/3/3/3
// each: conv_1d_ncw_fcw/3/3/3 conv_1d_nwc_wcf/3/3/3 conv_2d_nchw_fchw/4/4/4 conv_2d_nhwc_fhwc/4/4/4
// each: conv_2d_nhwc_hwcf/4/4/4 conv_2d_ngchw_fgchw/5/5/5 conv_2d_ngchw_gfchw/5/5/5 conv_2d_nhwgc_gfhwc/5/5/5
// each: conv_3d_ncdhw_fcdhw/5/5/5 conv_3d_ndhwc_dhwcf/5/5/5 depthwise_conv_1d_ncw_cw/3/2/3
// each: depthwise_conv_1d_nwc_wc/3/2/3 depthwise_conv_1d_nwc_wcm/3/3/4 depthwise_conv_2d_nchw_chw/4/3/4
// each: depthwise_conv_2d_nhwc_hwc/4/3/4 depthwise_conv_2d_nhwc_hwcm/4/4/5 depthwise_conv_3d_ncdhw_cdhw/5/4/5
// each: depthwise_conv_3d_ndhwc_dhwc/5/4/5 depthwise_conv_3d_ndhwc_dhwcm/5/5/6 pooling_ncw_max/3/1/3
// each: pooling_ncw_sum/3/1/3 pooling_nwc_max/3/1/3 pooling_nwc_max_unsigned/3/1/3 pooling_nwc_min/3/1/3
// each: pooling_nwc_min_unsigned/3/1/3 pooling_nwc_sum/3/1/3 pooling_nchw_max/4/2/4 pooling_nchw_sum/4/2/4
// each: pooling_nhwc_max/4/2/4 pooling_nhwc_max_unsigned/4/2/4 pooling_nhwc_min/4/2/4 pooling_nhwc_min_unsigned/4/2/4
// each: pooling_nhwc_sum/4/2/4 pooling_ndhwc_max/5/3/5 pooling_ndhwc_min/5/3/5 pooling_ndhwc_sum/5/3/5 add/1/1/1
// each: sub/1/1/1 mul/1/1/1 div/1/1/1 div_unsigned/1/1/1 max/1/1/1 min/1/1/1
// undefined: reads memory that is no longer allocated
linalg.$1 ins(%m$2, %m$3 : !m$2, !m$3) outs(%m$4 : !m$4)
// -----
// each: quantized_matmul/2/2/2 quantized_batch_matmul/3/3/3 conv_2d_nchw_fchw_q/4/4/4 conv_2d_nhwc_fhwc_q/4/4/4
// each: conv_2d_nhwc_hwcf_q/4/4/4 conv_2d_ngchw_gfchw_q/5/5/5 conv_2d_nhwgc_gfhwc_q/5/5/5 conv_3d_ndhwc_dhwcf_q/5/5/5
// each: depthwise_conv_2d_nhwc_hwc_q/4/3/4 depthwise_conv_2d_nhwc_hwcm_q/4/4/5
// undefined: reads memory that is no longer allocated
linalg.$1 ins(%m$2, %m$3, %one, %one : !m$2, !m$3, i32, i32) outs(%m$4 : !m$4)
// -----
// each: copy abs ceil erf exp floor log negf reciprocal round rsqrt sqrt square tanh
// undefined: reads memory that is no longer allocated
linalg.$1 ins(%floats : !floats) outs(%floats : !floats)
// -----
// undefined: reads memory that is no longer allocated
linalg.powf ins(%floats, %floats : !floats, !floats) outs(%floats : !floats)
// -----
// undefined: reads memory that is no longer allocated
%mask = memref.alloca() : memref<1xi1>
linalg.select ins(%mask, %m1, %m1 : memref<1xi1>, !m1, !m1) outs(%m1 : !m1)
// -----
// undefined: reads memory that is no longer allocated
linalg.elementwise kind=#linalg.elementwise_kind<exp> ins(%floats : !floats) outs(%floats : !floats)
// -----
// undefined: reads memory that is no longer allocated
linalg.contract indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>, affine_map<(i) -> ()>]
    ins(%m1, %m1 : !m1, !m1) outs(%m0 : !m0)
// -----
// undefined: reads memory that is no longer allocated
linalg.map { arith.addi } ins(%m1, %m1 : !m1, !m1) outs(%m1 : !m1)
// -----
// undefined: reads memory that is no longer allocated
linalg.reduce { arith.addi } ins(%m1 : !m1) outs(%m0 : !m0) dimensions = [0]
// -----
// undefined: reads memory that is no longer allocated
linalg.transpose ins(%m2 : !m2) outs(%m2 : !m2) permutation = [1, 0]
// -----
// undefined: reads memory that is no longer allocated
linalg.broadcast ins(%m1 : !m1) outs(%m2 : !m2) dimensions = [0]
// -----
// undefined: writes memory that is no longer allocated
linalg.fill ins(%one : i32) outs(%m1 : !m1)
// -----
// undefined: writes memory that is no longer allocated
%bound = arith.constant 1.0 : f64
linalg.fill_rng_2d ins(%bound, %bound, %one : f64, f64, i32) outs(%m2 : !m2)

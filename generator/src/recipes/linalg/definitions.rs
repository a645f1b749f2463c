//! The loops and the indices of the named products, convolutions and poolings. A test compares each row with what the
//! toolchain builds from the op's name.

use plumb_ir::AffineExpr::{self, Constant, Dim};
use plumb_ir::AffineOp::{Add, Mul};

#[derive(Clone, Copy)]
pub(super) struct Definition {
    pub name: &'static str,
    /// A letter for each loop, in order.
    pub loops: &'static str,
    /// The indices of the two inputs and of the output. `ws` is a window: `w` times a stride, plus `s` times a dilation.
    operands: [&'static str; 3],
}

const fn row(name: &'static str, loops: &'static str, operands: [&'static str; 3]) -> Definition {
    Definition { name, loops, operands }
}

/// The first three carry their maps, which may be others than these.
pub(super) const PRODUCTS: &[Definition] = &[
    row("matmul", "mnk", ["m k", "k n", "m n"]),
    row("batch_matmul", "bmnk", ["b m k", "b k n", "b m n"]),
    row("batch_reduce_matmul", "bmnk", ["b m k", "b k n", "m n"]),
    row("quantized_matmul", "mnk", ["m k", "k n", "m n"]),
    row("mmt4d", "mnkMNK", ["m k M K", "n k N K", "m n M N"]),
    row("batch_mmt4d", "bmnkMNK", ["b m k M K", "b n k N K", "b m n M N"]),
    row("quantized_batch_matmul", "bmnk", ["b m k", "b k n", "b m n"]),
    row("matvec", "mk", ["m k", "k", "m"]),
    row("vecmat", "nk", ["k", "k n", "n"]),
    row("batch_matvec", "bmk", ["b m k", "b k", "b m"]),
    row("batch_vecmat", "bnk", ["b k", "b k n", "b n"]),
    row("dot", "k", ["k", "k", ""]),
];

pub(super) const CONVOLUTIONS: &[Definition] = &[
    row("conv_1d", "ws", ["ws", "s", "w"]),
    row("conv_2d", "hwrs", ["hr ws", "r s", "h w"]),
    row("conv_3d", "dhwqrs", ["dq hr ws", "q r s", "d h w"]),
    row("conv_1d_nwc_wcf", "nwfsc", ["n ws c", "s c f", "n w f"]),
    row("conv_1d_ncw_fcw", "nfwcs", ["n c ws", "f c s", "n f w"]),
    row("conv_2d_nhwc_hwcf", "nhwfrsc", ["n hr ws c", "r s c f", "n h w f"]),
    row("conv_2d_nhwc_fhwc", "nhwfrsc", ["n hr ws c", "f r s c", "n h w f"]),
    row("conv_2d_nhwc_hwcf_q", "nhwfrsc", ["n hr ws c", "r s c f", "n h w f"]),
    row("conv_2d_nhwc_fhwc_q", "nhwfrsc", ["n hr ws c", "f r s c", "n h w f"]),
    row("conv_2d_nchw_fchw_q", "nfhwcrs", ["n c hr ws", "f c r s", "n f h w"]),
    row("conv_2d_nchw_fchw", "nfhwcrs", ["n c hr ws", "f c r s", "n f h w"]),
    row("conv_2d_ngchw_fgchw", "ngfhwcrs", ["n g c hr ws", "f g c r s", "n g f h w"]),
    row("conv_2d_ngchw_gfchw", "ngfhwcrs", ["n g c hr ws", "g f c r s", "n g f h w"]),
    row("conv_2d_nhwgc_gfhwc", "nhwgfrsc", ["n hr ws g c", "g f r s c", "n h w g f"]),
    row("conv_2d_nhwgc_gfhwc_q", "nhwgfrsc", ["n hr ws g c", "g f r s c", "n h w g f"]),
    row("conv_2d_ngchw_gfchw_q", "ngfhwcrs", ["n g c hr ws", "g f c r s", "n g f h w"]),
    row("conv_3d_ndhwc_dhwcf", "ndhwfqrsc", ["n dq hr ws c", "q r s c f", "n d h w f"]),
    row("conv_3d_ndhwc_dhwcf_q", "ndhwfqrsc", ["n dq hr ws c", "q r s c f", "n d h w f"]),
    row("conv_3d_ncdhw_fcdhw", "nfdhwcqrs", ["n c dq hr ws", "f c q r s", "n f d h w"]),
    row("depthwise_conv_1d_nwc_wc", "nwcs", ["n ws c", "s c", "n w c"]),
    row("depthwise_conv_1d_ncw_cw", "nwcs", ["n c ws", "c s", "n c w"]),
    row("depthwise_conv_1d_nwc_wcm", "nwcms", ["n ws c", "s c m", "n w c m"]),
    row("depthwise_conv_2d_nhwc_hwc", "nhwcrs", ["n hr ws c", "r s c", "n h w c"]),
    row("depthwise_conv_2d_nchw_chw", "nhwcrs", ["n c hr ws", "c r s", "n c h w"]),
    row("depthwise_conv_2d_nhwc_hwc_q", "nhwcrs", ["n hr ws c", "r s c", "n h w c"]),
    row("depthwise_conv_2d_nhwc_hwcm", "nhwcmrs", ["n hr ws c", "r s c m", "n h w c m"]),
    row("depthwise_conv_2d_nhwc_hwcm_q", "nhwcmrs", ["n hr ws c", "r s c m", "n h w c m"]),
    row("depthwise_conv_3d_ndhwc_dhwc", "ndhwqrsc", ["n dq hr ws c", "q r s c", "n d h w c"]),
    row("depthwise_conv_3d_ncdhw_cdhw", "ndhwqrsc", ["n c dq hr ws", "c q r s", "n c d h w"]),
    row("depthwise_conv_3d_ndhwc_dhwcm", "ndhwmqrsc", ["n dq hr ws c", "q r s c m", "n d h w c m"]),
];

pub(super) const POOLINGS: &[Definition] = &[
    row("pooling_nhwc_sum", "nhwcrs", ["n hr ws c", "r s", "n h w c"]),
    row("pooling_nchw_sum", "nchwrs", ["n c hr ws", "r s", "n c h w"]),
    row("pooling_nhwc_max", "nhwcrs", ["n hr ws c", "r s", "n h w c"]),
    row("pooling_nhwc_max_unsigned", "nhwcrs", ["n hr ws c", "r s", "n h w c"]),
    row("pooling_nchw_max", "nchwrs", ["n c hr ws", "r s", "n c h w"]),
    row("pooling_nhwc_min", "nhwcrs", ["n hr ws c", "r s", "n h w c"]),
    row("pooling_nhwc_min_unsigned", "nhwcrs", ["n hr ws c", "r s", "n h w c"]),
    row("pooling_nwc_sum", "nwcs", ["n ws c", "s", "n w c"]),
    row("pooling_ncw_sum", "ncws", ["n c ws", "s", "n c w"]),
    row("pooling_nwc_max", "nwcs", ["n ws c", "s", "n w c"]),
    row("pooling_nwc_max_unsigned", "nwcs", ["n ws c", "s", "n w c"]),
    row("pooling_ncw_max", "ncws", ["n c ws", "s", "n c w"]),
    row("pooling_nwc_min", "nwcs", ["n ws c", "s", "n w c"]),
    row("pooling_nwc_min_unsigned", "nwcs", ["n ws c", "s", "n w c"]),
    row("pooling_ndhwc_sum", "ndhwcqrs", ["n dq hr ws c", "q r s", "n d h w c"]),
    row("pooling_ndhwc_max", "ndhwcqrs", ["n dq hr ws c", "q r s", "n d h w c"]),
    row("pooling_ndhwc_min", "ndhwcqrs", ["n dq hr ws c", "q r s", "n d h w c"]),
];

impl Definition {
    /// Whether it also takes a zero point for each input.
    pub fn is_quantized(&self) -> bool {
        self.name.ends_with("_q") || self.name.starts_with("quantized_")
    }

    /// Whether it has `strides` and `dilations`. The convolutions that name no layout have none.
    pub fn has_strides(&self) -> bool {
        self.windows() > 0 && self.loops.contains('n')
    }

    pub fn windows(&self) -> usize {
        self.operands[0].split_whitespace().filter(|index| index.len() == 2).count()
    }

    /// The map of each operand, with a stride and a dilation for each window.
    pub fn maps(&self, strides: &[i64], dilations: &[i64]) -> Vec<Vec<AffineExpr>> {
        let scaled = |letter: u8, factor: i64| {
            let dim = Dim(self.loops.find(char::from(letter)).unwrap_or(0));
            if factor == 1 { dim } else { dim.with(Mul, Constant(factor)) }
        };
        let mut maps = Vec::new();
        for operand in self.operands {
            let mut map = Vec::new();
            let mut window = 0;
            for index in operand.split_whitespace().map(str::as_bytes) {
                if let [position, offset] = *index {
                    map.push(scaled(position, strides[window]).with(Add, scaled(offset, dilations[window])));
                    window += 1;
                } else {
                    map.push(scaled(index[0], 1));
                }
            }
            maps.push(map);
        }
        maps
    }
}

//! The crate's own `+` and `-` against the proved kernels, on limbs that make carries ripple.

macro_rules! compare {
    ($field:ident, $add:ident, $sub:ident, $modulus:ident) => {{
        use $field::{ffi, Element, LIMBS};
        let (mut state, mut p) = (1u64, [0u64; LIMBS]);
        for (i, byte) in unsafe { ffi::$modulus }.into_iter().enumerate() {
            p[i / 8] |= u64::from(byte) << (8 * (i % 8));
        }
        let mut draw = || loop {
            let limbs: [u64; LIMBS] = core::array::from_fn(|i| {
                state = state.wrapping_mul(6364136223846793005).wrapping_add(1);
                [0, 1, !0, p[i], p[i].wrapping_sub(1), p[i] / 2, !p[i], state.rotate_left(20)][(state >> 61) as usize]
            });
            if limbs.iter().rev().lt(p.iter().rev()) {
                break limbs;
            }
        };
        for _ in 0..200_000 {
            let (a, b, mut sum, mut difference) = (draw(), draw(), [0; LIMBS], [0; LIMBS]);
            let [x, y, sum, difference]: [Element; 4] = unsafe {
                ffi::$add(sum.as_mut_ptr(), a.as_ptr(), b.as_ptr());
                ffi::$sub(difference.as_mut_ptr(), a.as_ptr(), b.as_ptr());
                std::mem::transmute([a, b, sum, difference])
            };
            assert_eq!((x + y, x - y), (sum, difference));
        }
    }};
}

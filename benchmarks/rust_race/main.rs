//! Times each pair in turns, and prints `label ours theirs` in nanoseconds: the best of many batches.

use ark_bn254::Fr;
use std::{hint::black_box, time::Instant};

const CALLS: usize = 2048;
const BATCHES: usize = 400;

fn race(label: &str, mut ours: impl FnMut(), mut theirs: impl FnMut()) {
    fn time(batch: &mut impl FnMut()) -> f64 {
        let start = Instant::now();
        batch();
        start.elapsed().as_secs_f64() * 1e9 / CALLS as f64
    }
    let mut best = (f64::MAX, f64::MAX);
    for _ in 0..BATCHES {
        best = (best.0.min(time(&mut ours)), best.1.min(time(&mut theirs)));
    }
    println!("{label}\t{}\t{}", best.0, best.1);
}

type Kernel = unsafe extern "C" fn(*mut u64, *const u64, *const u64);

/// A dependent chain of calls, between two arrays, since Rust's references may not overlap.
fn chain(kernel: Kernel) -> impl FnMut() {
    let [mut x, mut y, z] = [3u64, 5, 7].map(|limb| [limb; 16]);
    move || {
        let kernel = black_box(kernel);
        for _ in 0..CALLS / 2 {
            unsafe {
                kernel(y.as_mut_ptr(), x.as_ptr(), z.as_ptr());
                kernel(x.as_mut_ptr(), y.as_ptr(), z.as_ptr());
            }
        }
    }
}

macro_rules! race_fiat {
    ($label:literal, $ours:ident, $sum:path => $carry:path) => {{
        unsafe extern "C" fn theirs(r: *mut u64, a: *const u64, b: *const u64) {
            let mut loose = std::mem::zeroed();
            $sum(&mut loose, &*a.cast(), &*b.cast());
            $carry(&mut *r.cast(), &loose)
        }
        extern "C" {
            fn $ours(r: *mut u64, a: *const u64, b: *const u64);
        }
        race($label, chain($ours), chain(theirs));
    }};
    ($label:literal, $ours:ident, $theirs:path, $($operand:ident)*) => {{
        extern "C" {
            fn $ours(r: *mut u64, a: *const u64, b: *const u64);
        }
        unsafe extern "C" fn theirs(r: *mut u64, $($operand: *const u64),*) {
            $theirs(&mut *r.cast(), $(&*$operand.cast()),*)
        }
        race($label, chain($ours), chain(unsafe { std::mem::transmute(theirs as *const ()) }));
    }};
}

fn dependent<T: Copy + std::ops::Mul<Output = T>>(mut x: T, y: T) -> impl FnMut() {
    move || {
        let (mut a, b) = black_box((x, y));
        for _ in 0..CALLS {
            a = a * b;
        }
        x = black_box(a);
    }
}

fn independent<T: Copy + std::ops::Mul<Output = T>>(x: T, y: T) -> impl FnMut() {
    let (mut xs, ys) = (vec![x; 256], vec![y; 256]);
    move || {
        for _ in 0..CALLS / 256 {
            for (a, b) in black_box(&mut xs).iter_mut().zip(&ys) {
                *a = *a * *b;
            }
        }
    }
}

/// One layer of a transform.
fn butterflies<T: Copy>(x: T, y: T, butterfly: impl Fn(&mut T, &mut T, &T)) -> impl FnMut() {
    let (mut us, mut vs, ws) = (vec![x; 256], vec![y; 256], vec![y; 256]);
    move || {
        for _ in 0..CALLS / 256 {
            for ((u, v), w) in black_box(&mut us).iter_mut().zip(&mut vs).zip(&ws) {
                butterfly(u, v, w);
            }
        }
    }
}

#[allow(dead_code)]
mod built {
    include!("built.rs");
}

extern "C" {
    fn fr_adx_mul(r: *mut u64, a: *const u64, b: *const u64);
    fn fr_adx_add(r: *mut u64, a: *const u64, b: *const u64);
}

fn main() {
    let (x, y) = (fr::Element::from(3), -fr::Element::from(5));
    let (u, v) = (Fr::from(3), -Fr::from(5));
    race("crate: `*`, dependent", dependent(x, y), dependent(u, v));
    race("crate: `*`, independent", independent(x, y), independent(u, v));
    race(
        "crate: butterfly",
        butterflies(x, y, fr::formulas::butterfly),
        butterflies(u, v, |u, v, w| {
            let t = *v * w;
            *v = *u - t;
            *u += t;
        }),
    );
    let [x, y] = [x, y].map(|one| built::Element::from_bytes(&one.to_bytes()).unwrap());
    race("`build --rust`: `*`, dependent", dependent(x, y), dependent(u, v));
    race("`build --rust`: `*`, independent", independent(x, y), independent(u, v));
    race("dispatch: `mul`", chain(fr::ffi::fr_mul), chain(fr_adx_mul));
    race("dispatch: `add`", chain(fr::ffi::fr_add), chain(fr_adx_add));
    include!("fiat.rs");
}

//! Times each pair in turns, and prints `label peer ours theirs` in nanoseconds: the best of many batches.

#![allow(unused)] // without fiat-crypto's races

use fr::ff::PrimeField;
use std::ops::{Add, Mul, Sub};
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

fn dependent<T: Copy>(mut x: T, y: T, operation: impl Fn(T, T) -> T) -> impl FnMut() {
    move || {
        let (mut a, b) = black_box((x, y));
        for _ in 0..CALLS {
            a = operation(a, b);
        }
        x = black_box(a);
    }
}

/// Over arrays.
fn each<T: Copy, U: Copy>(x: T, y: U, update: impl Fn(&mut T, &U)) -> impl FnMut() {
    let (mut xs, ys) = (vec![x; 256], vec![y; 256]);
    move || {
        for _ in 0..CALLS / 256 {
            black_box(&mut xs).iter_mut().zip(black_box(&ys)).for_each(|(a, b)| update(a, b));
        }
    }
}

fn butterfly<T: Copy + Add<Output = T> + Sub<Output = T> + Mul<Output = T>>((u, v): &mut (T, T), w: &T) {
    let t = *v * *w;
    (*u, *v) = (*u + t, *u - t);
}

macro_rules! race_operators {
    ($peer:literal, $theirs:ty) => {{
        let (x, y, u, v) = (fr::Element::from(3), -fr::Element::from(5), <$theirs>::from(3), -<$theirs>::from(5));
        let label = |what| format!("{what}\t{}", $peer);
        race(&label("`a = a * b`, a dependent chain"), dependent(x, y, Mul::mul), dependent(u, v, Mul::mul));
        race(&label("`*` over arrays"), each(x, y, |a, b| *a = *a * *b), each(u, v, |a, b| *a = *a * *b));
        race(&label("`a = a + b`, a dependent chain"), dependent(x, y, Add::add), dependent(u, v, Add::add));
        race(&label("`+` over arrays"), each(x, y, |a, b| *a = *a + *b), each(u, v, |a, b| *a = *a + *b));
        race(&label("A butterfly by operators"), each((x, y), y, butterfly), each((u, v), v, butterfly));
        let formula = each((x, y), y, |(u, v), w| fr::formulas::butterfly(u, v, w));
        race(&label("The formula `butterfly`"), formula, each((u, v), v, butterfly));
    }};
}

fn encodings<F: PrimeField>() -> [Box<dyn FnMut()>; 3] {
    let x = -F::from(5);
    [
        Box::new(each(x.to_repr(), x, |repr, x| *repr = x.to_repr())),
        Box::new(each(x, x.to_repr(), |x, repr| *x = F::from_repr(*repr).unwrap())),
        Box::new(each(x, u128::MAX, |x, k| *x = F::from_u128(*k))),
    ]
}

fn main() {
    race_operators!("halo2curves", halo2curves::bn256::Fr);
    let pairs = encodings::<fr::Element>().into_iter().zip(encodings::<halo2curves::bn256::Fr>());
    for (name, (ours, theirs)) in ["to_repr", "from_repr", "from_u128"].into_iter().zip(pairs) {
        race(&format!("`{name}`\thalo2curves"), ours, theirs);
    }
    race_operators!("arkworks", ark_bn254::Fr);
    include!("fiat.rs");
}

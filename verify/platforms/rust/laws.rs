//! Uses the crate `f` as generic code over `ff` does, and through its own wrappers.

use f::{constants, formulas, powers, Element, Fp2};
use f::ff::{Field, PrimeField};
use f::subtle::{Choice, ConditionallyNegatable, ConditionallySelectable};

struct Counter(u64);

impl rand_core::RngCore for Counter {
    fn next_u32(&mut self) -> u32 {
        self.next_u64() as u32
    }
    fn next_u64(&mut self) -> u64 {
        self.0 = self.0.wrapping_mul(6364136223846793005).wrapping_add(1);
        self.0.rotate_left(32)
    }
    fn fill_bytes(&mut self, bytes: &mut [u8]) {
        rand_core::impls::fill_bytes_via_next(self, bytes)
    }
    fn try_fill_bytes(&mut self, bytes: &mut [u8]) -> Result<(), rand_core::Error> {
        Ok(self.fill_bytes(bytes))
    }
}

fn laws<F: PrimeField>(seed: u64) {
    let (x, y) = (F::random(Counter(seed)), F::random(Counter(!seed)));
    assert_ne!(x, y);
    assert_eq!((x + y) * (x - &y), x.square() - y * y);
    assert_eq!(x * x.invert().unwrap(), F::ONE);
    assert_eq!(x.double() * F::TWO_INV, x);
    assert_eq!(x.square().sqrt().unwrap().square(), x.square());
    assert_eq!(F::from_repr(x.to_repr()).unwrap(), x);
    assert_ne!(bool::from(x.is_odd()), bool::from((-x).is_odd()));
    assert_eq!([x, y].iter().sum::<F>() + [x, y].into_iter().product::<F>(), x + y + x * y);
    let (is_square, root) = F::sqrt_ratio(&x, &y);
    assert_eq!(root.square() * y, if is_square.into() { x } else { x * F::ROOT_OF_UNITY });

    let mut ones = F::Repr::default();
    ones.as_mut().fill(0xFF);
    assert!(bool::from(F::from_repr(ones).is_none() & F::ZERO.invert().is_none()));
    assert!(bool::from(F::MULTIPLICATIVE_GENERATOR.sqrt().is_none()));
    assert_eq!(F::ROOT_OF_UNITY * F::ROOT_OF_UNITY_INV, F::ONE);
    assert_eq!((1..F::S).fold(F::ROOT_OF_UNITY, |root, _| root.square()), -F::ONE);
    assert_eq!((0..F::S).fold(F::MULTIPLICATIVE_GENERATOR, |power, _| power.square()), F::DELTA);
    assert_eq!(F::from_str_vartime("18446744073709551616").unwrap(), F::from_u128(1 << 64));
}

fn main() {
    // The first calls, which ask what the CPU has, come from many threads at once.
    let threads: Vec<_> = (0..8).map(|seed| std::thread::spawn(move || laws::<Element>(seed))).collect();
    threads.into_iter().for_each(|thread| thread.join().unwrap());

    let number = |k: u64| Element::from(k);
    let (mut u, mut v) = (number(100), number(7));
    formulas::butterfly(&mut u, &mut v, &constants::three);
    assert_eq!((u, v), (number(121), number(79)));
    assert_eq!(powers::fifth(&number(2)), number(2).pow_bytes(&[5]));
    assert_eq!(&u * &v, number(121 * 79));
    u.conditional_negate(Choice::from(1));
    assert_eq!(Element::conditional_select(&v, &u, Choice::from(1)), -number(121));
    let mut inverses = [Element::ONE; 2];
    Element::batch_invert(&mut inverses, &[number(2), Element::ZERO]);
    assert_eq!(inverses, [Element::ONE.half(), Element::ZERO]);
    zeroize::Zeroize::zeroize(&mut u);
    assert_eq!(u, Element::ZERO);

    let (z, mut r) = (constants::pair, Fp2::ZERO);
    assert_eq!(z * z.conjugate(), Fp2::from(number(5)));
    assert_eq!(z * z.invert().unwrap() + Fp2::I.square(), Fp2::ZERO);
    assert_eq!(z.square().sqrt().unwrap().square(), &z * &z);
    formulas::pick(&mut r, &[z, Fp2::I], Choice::from(1));
    assert_eq!(r, Fp2 { re: -number(2), im: number(1) });
    println!("{:?}", number(3).pow_vartime([1000]));
}

// What a crate and the bindings of `build --rust` have alike. `f` is either.

use f::{constants, powers, Element, Fp2};

const FIVE: Element = Element::from_hex("0x0_5");

fn some<T>(value: impl Into<Option<T>>) -> T {
    value.into().unwrap()
}

fn main() {
    let (two, big) = (Element::from(2), Element::from_u128(u128::MAX));
    assert_eq!(big + Element::ONE, two.pow_bytes(&[128]));
    assert_eq!(&two + &constants::three, FIVE);
    assert_eq!([two, FIVE].iter().product::<Element>(), FIVE.double());
    assert_eq!(powers::fifth(&two).half().mul_small(3), Element::from(48));
    assert_eq!(some::<Element>(FIVE.square().sqrt()), -FIVE);
    assert!(bool::from(FIVE.is_odd() & FIVE.square().is_square() & Element::default().is_zero()));
    assert_eq!(some::<Element>(Element::from_be_bytes(&big.to_be_bytes())), Element::reduce_bytes(&[0xFF; 16]));
    assert_eq!(Element::from_hex(&format!("{:?}", -two)), -two);

    let mut numbers = [-two, big, Element::from(256), FIVE, Element::ZERO];
    numbers.sort();
    assert_eq!(numbers, [Element::ZERO, FIVE, Element::from(256), big, -two]);
    assert_eq!(std::collections::HashSet::from([two, -(-two), FIVE - constants::three]).len(), 1);
    Element::batch_invert_in_place(&mut numbers);
    assert_eq!(numbers[..2], [Element::ZERO, FIVE.inv()]);

    let z = constants::pair;
    assert_eq!(some::<Fp2>(Fp2::from_bytes(&z.to_bytes())), z.double().half());
    assert_eq!(some::<Fp2>(z.square().sqrt()), -z);
    assert_eq!(z.pow_bytes(&[3]).mul_small(2), (z + z) * &z * z);
    let mut pairs = [z, Fp2::ZERO];
    Fp2::batch_invert_in_place(&mut pairs);
    assert_eq!(pairs, [some(z.invert()), Fp2::ZERO]);

    let mut bytes = big.to_bytes();
    f::wipe(&mut bytes);
    f::wipe_stack(1000);
    assert_eq!(bytes, [0; f::BYTES]);
    for wrong in ["", "0x", "g", &"f".repeat(2 * f::BYTES)] {
        assert!(std::panic::catch_unwind(|| Element::from_hex(wrong)).is_err());
    }
}

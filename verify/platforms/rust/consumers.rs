//! BN254's scalars and other fields under libraries from crates.io.

use f::Fp2;
use fr::Element;
use rand_core::OsRng;

/// The same circuit for each version: it shows that it knows a square root of the public input.
macro_rules! mock_prover {
    ($halo2:ident) => {{
        use $halo2::circuit::{Layouter, SimpleFloorPlanner, Value};
        use $halo2::plonk::{Advice, Circuit, Column, ConstraintSystem, Error, Selector};
        use $halo2::{dev::MockProver, poly::Rotation};

        struct Root(Element);

        impl Circuit<Element> for Root {
            type Config = (Column<Advice>, Selector);
            type FloorPlanner = SimpleFloorPlanner;

            fn without_witnesses(&self) -> Self {
                Root(Element::ZERO)
            }

            fn configure(system: &mut ConstraintSystem<Element>) -> Self::Config {
                let (root, square, is_on) = (system.advice_column(), system.instance_column(), system.selector());
                system.create_gate("square", |cells| {
                    let x = cells.query_advice(root, Rotation::cur());
                    [cells.query_selector(is_on) * (x.clone() * x - cells.query_instance(square, Rotation::cur()))]
                });
                (root, is_on)
            }

            fn synthesize(&self, (root, is_on): Self::Config, mut layouter: impl Layouter<Element>) -> Result<(), Error> {
                layouter.assign_region(
                    || "row",
                    |mut region| {
                        is_on.enable(&mut region, 0)?;
                        region.assign_advice(|| "root", root, 0, || Value::known(self.0)).map(drop)
                    },
                )
            }
        }

        let x = -Element::from(12345);
        let holds = |square| MockProver::run(4, &Root(x), vec![vec![square]]).unwrap().verify().is_ok();
        assert!(holds(x.square()) && !holds(x));
    }};
}

fn bits_under_bellman() {
    use bellman::gadgets::{num::AllocatedNum, test::TestConstraintSystem};
    use bellman::ConstraintSystem;
    for x in [-Element::ONE, Element::from(0xC0FFEE)] {
        let mut system = TestConstraintSystem::new();
        let number = AllocatedNum::alloc(system.namespace(|| "x"), || Ok(x)).unwrap();
        let bits = number.to_bits_le_strict(system.namespace(|| "bits")).unwrap();
        let sum = bits.iter().rev().fold(Element::ZERO, |sum, bit| sum.double() + Element::from(bit.get_value().unwrap() as u64));
        assert!(system.is_satisfied() && sum == x);
    }
}

fn documented_contracts() {
    use fr::ff_014::{FromUniformBytes, PrimeField, WithSmallOrderMulGroup};
    use halo2curves::{bn256::Fr, ff as theirs};
    assert!(Element::ZETA != Element::ONE && Element::ZETA.square() * Element::ZETA == Element::ONE);
    let bytes = core::array::from_fn(|i| 255 - i as u8);
    let expected = <Fr as theirs::FromUniformBytes<64>>::from_uniform_bytes(&bytes);
    assert_eq!(Element::from_uniform_bytes(&bytes).to_bytes(), expected.to_bytes());
    for x in [Element::ZERO, Element::ONE, -Element::ONE, Element::ZETA] {
        assert!(x.to_repr().iter().rev().eq(&x.to_be_bytes()) && Element::from_repr(x.to_repr()).unwrap() == x);
    }
    assert_eq!(Element::ROOT_OF_UNITY.to_bytes(), <Fr as theirs::PrimeField>::ROOT_OF_UNITY.to_bytes());
    assert_eq!(Element::ZETA.to_bytes(), <Fr as theirs::WithSmallOrderMulGroup<3>>::ZETA.to_bytes());

    use f::ff_014::Field;
    let (mut squares, div) = (0, f::constants::pair);
    for k in 1..40 {
        let num = Fp2 { re: k.into(), im: 1.into() };
        let ((is_square, root), (_, other)) = (Fp2::sqrt_ratio(&num, &div), Fp2::sqrt_ratio(&(num * div.square()), &div));
        assert_eq!(bool::from(is_square), root.square() * div == num);
        assert!(root != Fp2::ZERO && other.square() == root.square() * div.square());
        squares += is_square.unwrap_u8();
    }
    assert!((5..35).contains(&squares));
}

fn serialization() {
    let x = -Element::from(2);
    let text = serde_json::to_string(&x).unwrap();
    assert_eq!(text, format!("\"{x:?}\""));
    assert_eq!(serde_json::from_str::<Element>(&text).unwrap(), x);
    assert!(serde_json::from_str::<Element>(&format!("\"{}\"", <Element as fr::ff::PrimeField>::MODULUS)).is_err());
    let mut buffer = [0; 40];
    let packed = postcard::to_slice(&x, &mut buffer).unwrap();
    assert_eq!(postcard::from_bytes::<Element>(packed).unwrap(), x);
    packed[32] = 0xFF;
    assert!(postcard::from_bytes::<Element>(packed).is_err());
}

fn main() {
    use ff_group_tests::{field::*, prime_field::test_prime_field_bits};
    test_prime_field_bits::<_, Element>(&mut OsRng);
    test_prime_field_bits::<_, f::Element>(&mut OsRng);
    // Not `test_sqrt`: it looks among the integers for one that is no square, and in F_p^2 there is none.
    for test in [test_eq::<Fp2>, test_add::<Fp2>, test_sum::<Fp2>, test_sub::<Fp2>, test_mul::<Fp2>, test_invert::<Fp2>] {
        test();
    }
    test_random::<_, Fp2>(&mut OsRng);
    mock_prover!(halo2_old);
    mock_prover!(halo2_proofs);
    bits_under_bellman();
    documented_contracts();
    serialization();
}

//! A Weierstrass curve `w` and an Edwards curve `e`, through their own types and through others' traits.

use rand_core::{OsRng, RngCore};

macro_rules! signs {
    ($curve:ident) => {{
        use $curve::{Point, PublicKey, Scalar, SecretKey, Signature};
        fn signed<K: $curve::signature_3::Signer<Signature>>(key: &K) -> Signature {
            key.sign(b"text")
        }
        let key = SecretKey::generate(|bytes| OsRng.try_fill_bytes(bytes)).unwrap();
        let public = PublicKey::from_bytes(&key.public_key().to_bytes()).unwrap();
        let hedged = $curve::signature::RandomizedSigner::sign_with_rng(&key, &mut OsRng, b"text");
        for signature in [signed(&key), hedged] {
            assert!($curve::signature::Verifier::verify(&public, b"text", &signature).is_ok());
            assert!(public.verify(b"other", &signature).is_err());
        }
        assert_eq!(SecretKey::from_bytes(key.as_bytes()).unwrap().sign(b"text"), signed(&key));
        assert!(SecretKey::generate(|_| Err(())).is_err() && SecretKey::from_bytes(&[0xFF; $curve::SECRET_BYTES]).is_err());
        assert!(!format!("{key:?}").contains(&format!("{:?}", key.as_bytes())));

        ff_group_tests::group::test_prime_group_bits::<_, Point>(&mut OsRng);
        let k = -Scalar::from(3);
        let point = <Point as $curve::group_014::Group>::mul_by_generator(&k);
        assert_eq!(point, -(Point::GENERATOR + Point::GENERATOR) - Point::GENERATOR);
        assert_eq!(Point::decode(&point.encode()), Ok(Point::GENERATOR * k));
        key
    }};
}

fn main() {
    let (ours, theirs) = (signs!(w), w::SecretKey::from_bytes(&[1; w::SECRET_BYTES]).unwrap());
    let peer = w::PublicKey::from_compressed(&ours.public_key().to_compressed()).unwrap();
    assert_eq!(ours.shared(&theirs.public_key()).unwrap().as_bytes(), theirs.shared(&peer).unwrap().as_bytes());
    let signature = ours.sign_digest(&[7; 20]);
    assert_eq!(w::Signature::from_der(signature.to_der(&mut [0; w::DER_BYTES])), Ok(signature));
    assert!(peer.verify_digest(&[7; 20], &signature).is_ok());

    signs!(e);
    assert!(e::Point::decode(&(-e::Element::ONE).to_bytes()).is_err()); // (0, -1) has order 2
}

//! Times our curves and the peers' in turns, and prints `curve operation peer ours theirs`: the best batch, in microseconds.
//! Each side starts from bytes and ends in bytes, but a peer may keep its parsed keys.

use aws_lc_sys as lc;
use std::ptr::{null, null_mut};
use std::{hint::black_box, time::Instant};

const CALLS: usize = 16;
const BATCHES: usize = 150;

fn race(labels: [&str; 3], mut ours: impl FnMut(u8) -> bool, mut theirs: impl FnMut(u8) -> bool) {
    fn time(call: &mut impl FnMut(u8) -> bool) -> f64 {
        if is_x86_feature_detected!("avx") {
            unsafe { std::arch::x86_64::_mm256_zeroupper() } // wolfSSL leaves them in use, which slows any SSE code
        }
        let start = Instant::now();
        assert!((0..CALLS as u8).all(|i| call(black_box(i))));
        start.elapsed().as_secs_f64() * 1e6 / CALLS as f64
    }
    let mut best = (f64::MAX, f64::MAX);
    for _ in 0..BATCHES {
        best = (best.0.min(time(&mut ours)), best.1.min(time(&mut theirs)));
    }
    println!("{}\t{}\t{}", labels.join("\t"), best.0, best.1);
}

/// Our four functions, on a fixed key, as closures that take a byte of the digest.
macro_rules! ours {
    ($curve:ident) => {{
        let secret: [u8; $curve::SECRET_BYTES] = core::array::from_fn(|i| (i * i * 37) as u8);
        let key = $curve::SecretKey::from_bytes(&secret).unwrap();
        let (public, other, third) = (key.public_key(), key.clone(), key.clone());
        let signatures: Vec<_> = (0..CALLS as u8).map(|i| key.sign_digest(&[i + 1; 32])).collect();
        (
            secret,
            public.to_bytes(),
            move |_| $curve::SecretKey::from_bytes(&secret).is_ok(),
            move |_| other.shared(&public).is_ok(),
            move |i: u8| black_box(third.sign_digest(&[i + 1; 32])).to_bytes() != [0; $curve::SIGNATURE_BYTES],
            move |i: u8| public.verify_digest(&[i + 1; 32], &signatures[i as usize]).is_ok(),
        )
    }};
}

unsafe fn number(bytes: &[u8]) -> *mut lc::BIGNUM {
    lc::BN_bin2bn(bytes.as_ptr(), bytes.len(), null_mut())
}

/// p, a, b, the generator's x and y, and the order, in hexadecimal.
unsafe fn group_from(parameters: [&str; 6]) -> *mut lc::EC_GROUP {
    let [p, a, b, x, y, order] = parameters.map(|text| {
        let mut value = null_mut();
        lc::BN_hex2bn(&mut value, std::ffi::CString::new(text).unwrap().as_ptr());
        value
    });
    let group = lc::EC_GROUP_new_curve_GFp(p, a, b, null_mut());
    let generator = lc::EC_POINT_new(group);
    lc::EC_POINT_set_affine_coordinates_GFp(group, generator, x, y, null_mut());
    assert!(lc::EC_GROUP_set_generator(group, generator, order, number(&[1])) == 1);
    group
}

macro_rules! against_aws_lc {
    ($curve:ident, $group:expr) => {
        unsafe {
            let (secret, public, keygen, shared, sign, verify) = ours!($curve);
            let (group, key, k, mut bytes) = ($group, lc::EC_KEY_new(), number(&secret), public);
            let (point, form) = (lc::EC_POINT_new(group), lc::point_conversion_form_t::POINT_CONVERSION_UNCOMPRESSED);
            let label = |operation| [stringify!($curve), operation, "AWS-LC"];
            race(label("public"), keygen, |_| {
                lc::EC_POINT_mul(group, point, k, null(), null(), null_mut());
                lc::EC_POINT_point2oct(group, point, form, bytes.as_mut_ptr(), bytes.len(), null_mut()) > 0
            });
            assert!(bytes == public);
            lc::EC_KEY_set_group(key, group);
            lc::EC_KEY_set_private_key(key, k);
            lc::EC_POINT_oct2point(group, point, public.as_ptr(), public.len(), null_mut());
            lc::EC_KEY_set_public_key(key, point);
            race(label("shared"), shared, |_| lc::ECDH_compute_key(bytes.as_mut_ptr().cast(), bytes.len(), point, key, None) > 0);
            race(label("sign"), sign, |i| {
                lc::ECDSA_SIG_free(lc::ECDSA_do_sign([i + 1; 32].as_ptr(), 32, key));
                true
            });
            let signatures: Vec<_> = (0..CALLS as u8).map(|i| lc::ECDSA_do_sign([i + 1; 32].as_ptr(), 32, key)).collect();
            race(label("verify"), verify, |i| lc::ECDSA_do_verify([i + 1; 32].as_ptr(), 32, signatures[i as usize], key) == 1);
        }
    };
}

/// The crate builds these, and has bindings only for TLS.
mod wolf {
    use std::ffi::{c_int, c_void};
    pub type Object = *mut c_void;
    extern "C" {
        pub fn wolfCrypt_Init() -> c_int;
        pub fn wc_rng_new(nonce: *const u8, size: u32, heap: Object) -> Object;
        pub fn wc_ecc_key_new(heap: Object) -> Object;
        pub fn wc_ecc_set_rng(key: Object, rng: Object) -> c_int;
        pub fn wc_ecc_import_private_key(secret: *const u8, size: u32, public: *const u8, public_size: u32, key: Object) -> c_int;
        pub fn wc_ecc_make_pub(key: Object, point: Object) -> c_int;
        pub fn wc_ecc_export_x963(key: Object, out: *mut u8, size: *mut u32) -> c_int;
        pub fn wc_ecc_shared_secret(key: Object, peer: Object, out: *mut u8, size: *mut u32) -> c_int;
        pub fn wc_ecc_sign_hash(hash: *const u8, size: u32, out: *mut u8, out_size: *mut u32, rng: Object, key: Object) -> c_int;
        pub fn wc_ecc_verify_hash(sig: *const u8, size: u32, hash: *const u8, hash_size: u32, is_good: *mut c_int, key: Object) -> c_int;
    }
}
use wolfssl_sys as _;

macro_rules! against_wolfssl {
    ($curve:ident) => {
        unsafe {
            use wolf::*;
            let (secret, public, keygen, shared, sign, verify) = ours!($curve);
            assert!(wolfCrypt_Init() == 0);
            let (key, rng, mut bytes) = (wc_ecc_key_new(null_mut()), wc_rng_new(null(), 0, null_mut()), public);
            let (size, label) = (public.len() as u32, |operation| [stringify!($curve), operation, "wolfSSL"]);
            assert!(wc_ecc_import_private_key(secret.as_ptr(), secret.len() as u32, public.as_ptr(), size, key) == 0);
            wc_ecc_set_rng(key, rng);
            race(label("public"), keygen, |_| {
                wc_ecc_make_pub(key, null_mut()) == 0 && wc_ecc_export_x963(key, bytes.as_mut_ptr(), &mut { size }) == 0
            });
            assert!(bytes == public);
            race(label("shared"), shared, |_| wc_ecc_shared_secret(key, key, bytes.as_mut_ptr(), &mut { size }) == 0);
            let signed = |i: u8| {
                let (mut der, mut size) = ([0; 160], 160);
                assert!(wc_ecc_sign_hash([i + 1; 32].as_ptr(), 32, der.as_mut_ptr(), &mut size, rng, key) == 0);
                (der, size)
            };
            race(label("sign"), sign, |i| signed(i).1 > 0);
            let signatures: Vec<_> = (0..CALLS as u8).map(signed).collect();
            race(label("verify"), verify, |i| {
                let ((der, size), mut is_good) = (&signatures[i as usize], 0);
                wc_ecc_verify_hash(der.as_ptr(), *size, [i + 1; 32].as_ptr(), 32, &mut is_good, key) == 0 && is_good == 1
            });
        }
    };
}

fn against_libsecp256k1() {
    use secp256k1::{ecdh::shared_secret_point, Message, PublicKey, Secp256k1, SecretKey};
    let (secret, public, keygen, shared, sign, verify) = ours!(k256);
    let (context, key) = (Secp256k1::new(), SecretKey::from_byte_array(secret).unwrap());
    let (peer, digest) = (PublicKey::from_slice(&public).unwrap(), |i: u8| Message::from_digest([i + 1; 32]));
    let label = |operation| ["k256", operation, "libsecp256k1"];
    race(label("public"), keygen, |_| key.public_key(&context).serialize_uncompressed() == public);
    race(label("shared"), shared, |_| shared_secret_point(&peer, &key) != [0; 64]);
    race(label("sign"), sign, |i| context.sign_ecdsa(digest(i), &key).serialize_compact() != [0; 64]);
    let signatures: Vec<_> = (0..CALLS as u8).map(|i| context.sign_ecdsa(digest(i), &key)).collect();
    race(label("verify"), verify, |i| context.verify_ecdsa(digest(i), &signatures[i as usize], &peer).is_ok());
}

unsafe fn ed25519_against_aws_lc() {
    let (seed, mut public, mut secret, mut signature) = ([7; 32], [0; 32], [0; 64], [0; 64]);
    let (key, label) = (ed25519::SecretKey::from_seed(&seed), |operation| ["ed25519", operation, "AWS-LC"]);
    race(label("public"), |_| ed25519::SecretKey::from_seed(&seed).public_key() == key.public_key(), |_| {
        lc::ED25519_keypair_from_seed(public.as_mut_ptr(), secret.as_mut_ptr(), seed.as_ptr());
        true
    });
    let signatures: Vec<_> = (0..CALLS as u8).map(|i| key.sign(&[i; 32])).collect();
    race(label("sign"), |i| key.sign(&[i; 32]) == signatures[i as usize], |i| {
        lc::ED25519_sign(signature.as_mut_ptr(), [i; 32].as_ptr(), 32, secret.as_ptr());
        signature == signatures[i as usize].to_bytes()
    });
    race(label("verify"), |i| key.public_key().verify(&[i; 32], &signatures[i as usize]).is_ok(), |i| {
        lc::ED25519_verify([i; 32].as_ptr(), 32, signatures[i as usize].to_bytes().as_ptr(), public.as_ptr()) == 1
    });
}

unsafe fn x25519_against_aws_lc() {
    extern "C" {
        fn x25519_public(public: *mut u8, secret: *const u8, rng: *const ()) -> i32;
        fn x25519_shared(shared: *mut u8, secret: *const u8, peer: *const u8, rng: *const ()) -> i32;
    }
    let (secret, mut ours, mut theirs, label) = ([7; 32], [0; 32], [0; 32], |operation| ["x25519", operation, "AWS-LC"]);
    race(label("public"), |_| x25519_public(ours.as_mut_ptr(), secret.as_ptr(), null()) == 0, |_| {
        lc::X25519_public_from_private(theirs.as_mut_ptr(), secret.as_ptr());
        true
    });
    assert!(ours == theirs);
    let peer = ours;
    race(label("shared"), |_| x25519_shared(ours.as_mut_ptr(), secret.as_ptr(), peer.as_ptr(), null()) == 0, |_| {
        lc::X25519(theirs.as_mut_ptr(), secret.as_ptr(), peer.as_ptr()) == 1
    });
    assert!(ours == theirs);
}

include!("curves.rs");

fn main() {
    against_aws_lc!(secp256r1, lc::EC_GROUP_new_by_curve_name(lc::NID_X9_62_prime256v1));
    against_aws_lc!(secp384r1, lc::EC_GROUP_new_by_curve_name(lc::NID_secp384r1));
    against_aws_lc!(secp521r1, lc::EC_GROUP_new_by_curve_name(lc::NID_secp521r1));
    against_wolfssl!(secp256r1);
    against_wolfssl!(secp384r1);
    against_wolfssl!(secp521r1);
    against_libsecp256k1();
    against_aws_lc!(brainpoolP256r1, group_from(BRAINPOOL));
    unsafe { ed25519_against_aws_lc() }
    unsafe { x25519_against_aws_lc() }
}

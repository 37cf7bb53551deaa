use f::{formulas, lanes, Element};

fn main() {
    let a: Vec<Element> = (1..=19).map(|k| -Element::from(k)).collect();
    let mut u = vec![Element::default(); 19];
    lanes::mul_many(&mut u, &a, &a);
    lanes::scale(&mut u, &a);
    assert!((1..=19).zip(&u).all(|(k, cube)| -*cube == Element::from(k * k * k)));

    let flags: Vec<_> = (0..19).map(|k| k % 3).collect();
    let (mut r, before) = (vec![[Element::default(); 2]; 19], u.clone());
    lanes::pick_many(&mut r, &mut u, &a, &flags);
    for i in 0..19 {
        let (mut wanted, mut own) = ([Element::default(); 2], before[i]);
        formulas::pick(&mut wanted, &mut own, &a[i], u8::from(flags[i] != 0).into());
        assert_eq!((wanted, own), (r[i], u[i]));
    }

    if let Some(x) = lanes::X8::load(a[..8].try_into().unwrap()) {
        let mut cube = &x.square() * &x;
        let mut pair = [x; 2];
        lanes::x8_pick(&mut pair, &mut cube, &x, 0b1011_0110);
        cube += &-&x;
        assert_eq!(pair[0].store(), core::array::from_fn(|i| r[i][0]));
        assert_eq!((&cube + &x).store(), u[..8]);
    }
    println!("{}", lanes::supported());
}

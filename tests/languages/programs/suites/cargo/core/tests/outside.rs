#[test]
fn from_outside() {
    let got = shop_core::abs(-1);
    assert!(got > 0, "{got} is negative");
}

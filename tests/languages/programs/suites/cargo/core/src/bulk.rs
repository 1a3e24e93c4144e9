#[test]
fn needs_its_feature() {
    assert_eq!(crate::abs(-1), 1);
}

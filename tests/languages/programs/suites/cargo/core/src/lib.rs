#[cfg(feature = "bulk")]
mod bulk;

pub fn abs(n: i32) -> i32 {
    if n < -1 {
        return -n;
    }
    n
}

#[cfg(test)]
mod tests {
    use super::abs;
    use std::num::ParseIntError;

    #[test]
    fn has_cargos_folder_and_environment() {
        assert!(std::path::Path::new("src/lib.rs").exists());
        assert_eq!(std::env::var("CARGO_PKG_NAME").unwrap(), "shop-core");
        assert_eq!(std::env::var("SHOP_CURRENCY").unwrap(), "EUR");
    }

    #[test]
    fn catches_its_panics() {
        assert!(std::panic::catch_unwind(|| panic!("caught")).is_err());
        assert!(std::thread::spawn(|| panic!("joined")).join().is_err());
    }

    #[test]
    fn handles_an_error() -> Result<(), ParseIntError> {
        fn check(text: &str) -> Result<(), ParseIntError> {
            text.parse::<i32>()?;
            Ok(())
        }
        assert!(check("x").is_err());
        check("1")
    }

    #[test]
    #[ignore]
    fn is_ignored() {
        panic!("never run");
    }

    #[test]
    #[should_panic(expected = "too dear")]
    fn panics_as_expected() {
        panic!("far too dear");
    }

    #[test]
    #[should_panic(expected = "too dear")]
    fn panics_otherwise() {
        panic!("sold out");
    }

    #[test]
    #[should_panic]
    fn never_panics() {
        abs(1);
    }

    #[test]
    fn question_mark() -> Result<(), ParseIntError> {
        let text = "3x";
        text.parse::<i32>()?;
        Ok(())
    }

    #[test]
    fn returns_err() -> Result<(), String> {
        Err(format!("got {}", abs(-1)))
    }

    #[test]
    fn rows() {
        for (given, wanted) in [(4, 4), (-1, 1), (9, 9)] {
            assert_eq!(abs(given), wanted, "of {given}");
        }
    }
}

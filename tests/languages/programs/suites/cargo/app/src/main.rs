fn main() {
    let args: Vec<String> = std::env::args().skip(1).collect();
    println!("{} {:?} {}", shop_core::abs(-4), args, std::env::var("SHOP_CURRENCY").unwrap());
}

#[test]
fn app_passes() {}

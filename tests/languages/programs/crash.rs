fn pick(prices: &[i32], count: usize) -> i32 {
    prices[count] // CRASH
}

fn main() {
    let prices = vec![3, 5, 7];
    println!("{}", pick(&prices, prices.len()));
}

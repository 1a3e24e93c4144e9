#![allow(unused)]
struct Item { name: String, price: i32 }

fn add(total: i32, price: i32) -> i32 {
    let result = total + price; // ADD
    result
}

fn main() {
    let prices = vec![3, 5, 7];
    let stock = std::collections::HashMap::from([("cup", 2)]);
    let kettle = Item { name: "kettle".to_string(), price: 39 };
    let discount = Some(4);
    let mut total = 0;
    for &price in &prices {
        total = add(total, price); // LOOP
    }
    println!("total {total}"); // PRINT
    std::process::exit(3);
}

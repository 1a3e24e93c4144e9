#![allow(dead_code)]
use std::borrow::Cow;
use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet, VecDeque};
use std::fmt::Debug;
use std::num::NonZeroU32;
use std::path::PathBuf;
use std::rc::Rc;
use std::sync::Arc;

#[derive(Debug)]
enum Event { Quit, Move { x: i32, y: i32 }, Say(String), Pair(u8, bool) }
#[derive(Debug)]
enum Colour { Red, Green }
#[derive(Debug)]
enum Only { One(i32) }
#[derive(Debug)]
enum List { Cons(i32, Box<List>), Nil }
#[derive(Debug)]
enum Tree { Leaf(u64), Many(Vec<Tree>), Word(String) }
#[derive(Debug)]
struct Point { x: i32, y: i32 }
#[derive(Debug)]
struct Metres(f64);
#[derive(Debug)]
struct Marker;
#[derive(Debug)]
struct Order { id: u64, note: Option<String>, at: Point }

macro_rules! show {
    ($($name:ident)*) => { $(println!("{} = {:?}", stringify!($name), $name);)* };
}

fn main() {
    let negative = -7i32;
    let byte = 200u8;
    let small = -3i8;
    let widest = u64::MAX;
    let huge = -(1i128 << 100);
    let real = 0.1f64;
    let single = 1.1f32;
    let yes = true;
    let letter = 'é';
    let unit = ();
    let text = "tab\t \"quoted\" é";
    let owned = String::from("two\nlines");
    let empty = String::new();
    let words = ["one", "two"];
    let word = &words[0];
    let borrowed = &owned;
    let number_ref = &negative;
    let tuple = (1, "a", false);
    let array = [1u8, 2, 3];
    let slice = &array[1..];
    let vector = vec![3, 5, 7];
    let vector_ref = &vector;
    let no_items: Vec<i32> = Vec::new();
    let nested = vec![vec![1], vec![2, 3]];
    let options = vec![Some(1), None];
    let trees = vec![Tree::Leaf(1), Tree::Leaf(2), Tree::Many(vec![])];
    let tree_array = [Tree::Leaf(1), Tree::Leaf(2)];
    let tree_queue = VecDeque::from([Tree::Leaf(1), Tree::Leaf(2)]);
    let tree_slice: Rc<[Tree]> = Rc::new([Tree::Leaf(1), Tree::Leaf(2)]);
    let tree_map = HashMap::from([(1, Tree::Leaf(2))]);
    let deque = VecDeque::from([4, 5]);
    let map = HashMap::from([("cup", 2)]);
    let by_string = HashMap::from([(String::from("k"), vec![1])]);
    let by_tuple = HashMap::from([((1, 2), 'x')]);
    let set = HashSet::from([9]);
    let tree = BTreeMap::from([(1, "one"), (40, "forty")]);
    let tree_set = BTreeSet::from([2, 1]);
    let quit = Event::Quit;
    let moved = Event::Move { x: 1, y: 2 };
    let say = Event::Say("hi".into());
    let pair = Event::Pair(1, true);
    let event_ref = &moved;
    let colour = Colour::Green;
    let no_colour: Option<Colour> = None;
    let only = Only::One(1);
    let list = List::Cons(1, Box::new(List::Nil));
    let none: Option<String> = None;
    let no_vector: Option<Vec<u8>> = None;
    let some = Some(String::from("x"));
    let some_ref = Some(&negative);
    let no_ref: Option<&i32> = None;
    let some_none: Option<Option<bool>> = Some(None);
    let some_wide = Some(5u128);
    let no_char: Option<char> = None;
    let ok: Result<u32, String> = Ok(7);
    let done: Result<(), String> = Ok(());
    let failed: Result<u32, String> = Err("bad".into());
    let point = Point { x: 1, y: -2 };
    let point_ref = &point;
    let metres = Metres(2.5);
    let marker = Marker;
    let order = Order { id: 1, note: None, at: Point { x: 3, y: 4 } };
    let boxed = Box::new(5);
    let boxed_text: Box<str> = "box".into();
    let boxed_slice: Box<[i32]> = Box::new([1, 2]);
    let object: Box<dyn Debug> = Box::new(Point { x: 8, y: 9 });
    let object_ref: &dyn Debug = &metres;
    let counted = Rc::new(Point { x: 5, y: 6 });
    let counted_text: Rc<str> = "rc".into();
    let shared = Arc::new(String::from("arc"));
    let cell = Cell::new(3);
    let ref_cell = RefCell::new(vec![1]);
    let cow: Cow<str> = Cow::Borrowed("cow");
    let non_zero = NonZeroU32::new(4).unwrap();
    let path = PathBuf::from("/a/b");
    let range = 1..4;
    let long = "0123456789".repeat(1200) + "end";
    show!(negative byte small widest huge real single yes letter unit text owned empty words word
        borrowed number_ref tuple array slice vector vector_ref no_items nested options deque map
        trees tree_array tree_queue tree_slice tree_map
        by_string by_tuple set tree tree_set quit moved say pair event_ref colour no_colour only list
        none no_vector some some_ref no_ref some_none some_wide no_char ok done failed point point_ref
        metres marker order boxed boxed_text boxed_slice object object_ref counted counted_text shared
        cell ref_cell cow non_zero path range long);
    println!("stop"); // STOP
}

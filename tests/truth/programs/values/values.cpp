#include <array>
#include <deque>
#include <iomanip>
#include <iostream>
#include <list>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <tuple>
#include <unordered_map>
#include <unordered_set>
#include <variant>
#include <vector>

enum class Colour { Red, Green };
struct Point { int x, y; };
struct Base { int id = 1; };
struct Derived : Base { int extra = 2; };
struct Order { std::string name; std::vector<int> items; };

// Each leaf goes through the stream's own operator<<.
template <class T> void put(const T &value);
void put(const std::string &text) { std::cout << std::quoted(text); }
void put(std::string_view text) { std::cout << std::quoted(text); }
void put(const char *text) { std::cout << std::quoted(text); }
void put(Colour colour) { std::cout << (colour == Colour::Red ? "Red" : "Green"); }
void put(const Point &point) { std::cout << "x " << point.x << " y " << point.y; }
void put(const Derived &it) { std::cout << "Base id " << it.id << " extra " << it.extra; }
void put(const Order &it) { std::cout << "name ", put(it.name), std::cout << " items ", put(it.items); }
template <class A, class B> void put(const std::pair<A, B> &it) { put(it.first), std::cout << ' ', put(it.second); }
template <class... T> void put(const std::tuple<T...> &it) { std::apply([](auto &...each) { ((put(each), std::cout << ' '), ...); }, it); }
template <class... T> void put(const std::variant<T...> &it) { std::visit([](auto &held) { put(held); }, it); }
template <class T> void put(const std::optional<T> &it) { it ? put(*it) : void(std::cout << "nullopt"); }
template <class T> void put(const std::unique_ptr<T> &it) { it ? put(*it) : void(std::cout << "NULL"); }
template <class T> void put(const std::shared_ptr<T> &it) { it ? put(*it) : void(std::cout << "NULL"); }
template <class T> void put(const T &value) {
    if constexpr (std::is_arithmetic_v<T>) std::cout << std::boolalpha << value;
    else for (const auto &item : value) put(item), std::cout << ' ';
}
#define SHOW(name) std::cout << #name " = ", put(name), std::cout << std::endl

int main() {
    int negative = -7;
    unsigned long long widest = -1;
    double real = 0.1;
    bool no = false;
    Colour colour = Colour::Green;
    const char *literal = "plain";
    std::string text = "say \"hi\" é";
    std::string empty;
    std::string heap(40, 'z');
    std::string_view view = std::string_view(literal).substr(1, 3);
    int &reference = negative;
    const std::string &text_reference = text;
    Point point{1, -2};
    Point &point_reference = point;
    Derived derived;
    Order order{"ada", {1, 2}};
    std::array<int, 3> array{3, 5, 7};
    std::vector<int> vector{3, 5, 7};
    const std::vector<int> &vector_reference = vector;
    std::vector<int> no_items;
    std::vector<bool> flags{true, false};
    std::vector<std::string> words{"one", "two"};
    std::vector<std::vector<int>> nested{{1}, {2, 3}};
    std::vector<Point> points{{1, 2}, {3, 4}};
    std::deque<int> deque{4, 5};
    std::list<int> list{6, 7};
    std::set<int> set{9, 4};
    std::unordered_set<int> hashed_set{8};
    std::map<int, std::string> map{{1, "one"}, {40, "forty"}};
    std::map<std::string, std::vector<int>> by_string{{"k", {1, 2}}};
    std::map<std::pair<int, int>, int> by_pair{{{1, 2}, 3}};
    std::multimap<int, int> multimap{{1, 2}, {1, 3}};
    std::unordered_map<std::string, int> hashed{{"cup", 2}};
    std::pair<int, std::string> pair{1, "a"};
    std::tuple<int, bool, std::string> tuple{1, true, "t"};
    std::optional<int> some = 4;
    std::optional<std::string> none;
    std::variant<int, std::string> variant = "held";
    auto unique = std::make_unique<Point>(Point{5, 6});
    std::unique_ptr<int> no_owner;
    auto shared = std::make_shared<int>(11);
    std::shared_ptr<Point> not_shared;
    std::string long_text;
    for (int i = 0; i < 1200; i++) long_text += "0123456789";
    long_text += "end";

    SHOW(negative), SHOW(widest), SHOW(real), SHOW(no), SHOW(colour), SHOW(literal), SHOW(text);
    SHOW(empty), SHOW(heap), SHOW(view), SHOW(reference), SHOW(text_reference), SHOW(point);
    SHOW(point_reference), SHOW(derived), SHOW(order), SHOW(array), SHOW(vector), SHOW(no_items);
    SHOW(vector_reference), SHOW(flags), SHOW(words), SHOW(nested), SHOW(points), SHOW(deque);
    SHOW(list), SHOW(set), SHOW(hashed_set), SHOW(map), SHOW(by_string), SHOW(by_pair);
    SHOW(multimap), SHOW(hashed), SHOW(pair), SHOW(tuple), SHOW(some), SHOW(none), SHOW(variant);
    SHOW(unique), SHOW(no_owner), SHOW(shared), SHOW(not_shared), SHOW(long_text);
    return 0; // STOP
}

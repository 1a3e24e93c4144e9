// Each `if` says in which rounds its condition holds. One marked `!` may be refused.
#include <cstdio>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#define HELD std::printf("held %d %d\n", __LINE__, round)
enum class Colour { red, green, blue };
struct Order {
  std::string name;
  std::vector<int> items;
  int size() const { return 7 - items.size(); }
};

static void check(int round, const Order &order, const std::string &word) {
  int n = round % 3;
  Colour colour = Colour(n);
  const std::vector<int> *items = n ? &order.items : nullptr;
  std::map<int, int> stock;
  for (int key = 0; key < n; key++) stock[key] = 1;
  std::optional<int> found = n ? std::optional(n - 1) : std::nullopt;
  std::unique_ptr<int> owned(n == 1 ? new int(4) : nullptr);
  if (colour == Colour::green) HELD;
  if (word == "tea") HELD;
  if (order.name != "pot") HELD;
  if (word.empty()) HELD;
  if (word.size() == 2) HELD;
  if (order.items.size() > 1) HELD;
  if (order.items.size() - 1 > 5) HELD;
  if (order.size() == 6) HELD;
  if (items && items->size() == 1) HELD;
  if (items == nullptr) HELD;
  if (!order.items.empty() && order.items[0] == 5) HELD;
  if (stock.size() == 2) HELD;
  if (found.has_value()) HELD;
  if (found) HELD; // !
  if (owned) HELD; // !
  if (order.name == word) HELD; // !
}

int main() {
  const char *names[] = {"cup", "pot", "tea"}, *words[] = {"", "12", "tea"};
  for (int round = 0; round < 6; round++)
    check(round, {names[round % 3], std::vector<int>(round % 3, 5)}, words[round % 3]);
}

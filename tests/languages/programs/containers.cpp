#include <map>
#include <optional>
#include <set>
#include <string>
#include <unordered_map>
#include <vector>

int main() {
    std::map<int, std::string> names{{1, "one"}, {40, "forty"}};
    std::unordered_map<std::string, int> stock{{"cup", 2}};
    std::vector<int> many(5000, 7), none;
    std::set<int> seen{4, 9};
    std::optional<int> maybe = 4;
    return 0;  // END
}

#include <vector>

int pick(const std::vector<int> &prices, int count) {
    return prices.at(count);  // CRASH
}

int main() { return pick({3, 5, 7}, 3); }

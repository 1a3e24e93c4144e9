#include <cstring>
#include <map>
#include <vector>

int main() {
    std::vector<int> large(20000, 7), endless;
    std::map<int, int> broken;
    // As containers may look before their constructors have run.
    char *ends[] = {(char *)large.data(), (char *)large.data() + (1L << 40), nullptr};
    std::memcpy((void *)&endless, ends, sizeof endless);
    std::memset((void *)&broken, 0x11, sizeof broken);
    int sound = 5;
    return sound;  // END
}

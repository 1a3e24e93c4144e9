// Each function logs the lines that it runs, with T. A line marked `?` has no place for that.
#include <cstdio>
#include <stdexcept>
#include <string>
#include <vector>

static int logged(int line, int value) { printf(" %d", line); return value; }
#define T(value) logged(__LINE__, (value))

int straight(int n) {
    int a = T(n + 1);
    int b = T(a * 2);
    return T(b);
}
int guard_passed(int n) {
    if (T(n < 0)) return 0;
    T(n++);
    return T(n);
}
int guard_taken(int n) {
    if (T(n > 0)) return 0;
    T(n++);
    return T(n);
}
int branches(int n) {
    if (T(n == 0)) {
        T(n = 5);
    } else if (T(n == 2)) {
        T(n = 6);
    } else {
        T(n = 7);
    }
    return T(n);
}
int counted(int n) {
    int sum = T(0);
    for (int i = 0; T(i < n); i++) {
        sum += T(i);
    }
    return T(sum);
}
int at_least_once(int n) {
    do { // ?
        T(n--);
    } while (T(n > 0));
    return T(n);
}
int skipping(int n) {
    for (int i = 0; T(i < 5); i++) {
        if (T(i == 0)) continue;
        if (T(i == n)) break;
        T(0);
    }
    return T(n);
}
int nested(int n) {
    for (int i = 0; T(i < n); i++)
        for (int j = 0; T(j < i); j++)
            T(j);
    return T(n);
}
int falling(int n) {
    switch (T(n)) {
    case 1: T(n = 10);
    case 2: T(n = 20);
    case 3: T(n = 30); break;
    default: T(n = 40);
    }
    return T(n);
}
int from_a_loop(int n) {
    while (T(n < 9)) {
        if (T(n == 3)) {
            return T(n);
        }
        T(n++);
    }
    return T(-1);
}
int recursive(int n) {
    if (T(n == 0)) return 1;
    int rest = recursive(T(n - 1));
    return T(n * rest);
}
static int fail(int n) { throw std::runtime_error("no"); }
static int recover(int n) { try { return fail(n); } catch (...) { return n; } }
int ranged(int n) {
    std::vector<int> items{T(1), 2};
    for (int item : items) { // ?
        n += T(item);
    }
    return T(n);
}
int catching(int n) {
    try { // ?
        return fail(T(n));
    } catch (const std::exception &) { // ?
        T(n++);
    } // ?
    return T(n);
}
int caught_below(int n) {
    n = recover(T(n));
    return T(n);
}
int destroying(int n) {
    if (T(n > 0)) {
        std::string name(T(40), 'x');
        n += T(name.size());
    }
    return T(n);
}
int escaping(int n) {
    T(n++);
    fail(T(n));
    return T(n);
}
struct Shape {
    static int method(int n) {
        if (T(n < 0)) return 0;
        T(n++);
        return T(n);
    }
};

static void run(const char *name, int (*shape)(int)) {
    printf("%s:", name);
    try {
        printf(" = %d\n", shape(2));
    } catch (...) {
        puts(" raised");
    }
}
#define RUN(shape) run(#shape, shape)
int main() {
    RUN(straight), RUN(guard_passed), RUN(guard_taken), RUN(branches), RUN(counted);
    RUN(at_least_once), RUN(skipping), RUN(nested), RUN(falling), RUN(from_a_loop), RUN(recursive);
    RUN(ranged), RUN(catching), RUN(caught_below), RUN(destroying), RUN(escaping);
    run("method", Shape::method);
}

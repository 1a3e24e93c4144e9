// Each function logs the lines that it runs, with T. A line marked `?` has no place for that.
#include <stdio.h>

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
int braceless(int n) {
    if (T(n < 0))
        return T(0);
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
int never_entered(int n) {
    while (T(n < 0)) {
        T(n++);
    }
    return T(n);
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
int jumping(int n) {
again: // ?
    T(n--);
    if (T(n > 0)) goto again;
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
int unindented(int n) {
if (T(n > 0)) {
char buffer[8] = {T(1)};
T(n += buffer[0]);
}
T(n++);
return T(n);
}
int recursive(int n) {
    if (T(n == 0)) return 1;
    int rest = recursive(T(n - 1));
    return T(n * rest);
}
int misleading(int n) {
    int return_code = T(n); /* }
    return 0; */
    const char *text = T(1) ? "}" : "misleading(";
    return T(return_code + text[0]);
}
int one_line(int n) { return T(n + 1); }

#define RUN(shape) printf(#shape ":"), result = shape(2), printf(" = %d\n", result)
int main(void) {
    int result;
    RUN(straight), RUN(guard_passed), RUN(guard_taken), RUN(braceless), RUN(branches);
    RUN(counted), RUN(never_entered), RUN(at_least_once), RUN(skipping), RUN(nested);
    RUN(falling), RUN(jumping), RUN(from_a_loop), RUN(unindented), RUN(recursive);
    RUN(misleading), RUN(one_line);
}

#include <limits.h>
#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum colour { RED, GREEN };
struct point { int x, y; };
struct line { struct point from, to; };
struct bits { unsigned low : 3; int high : 4; };
struct node { int value; struct node *next; };
struct named { char name[8]; const char *note; };
typedef struct { double re, im; } complex_t;

#define SHOW(name, format, ...) printf(#name " = " format "\n", __VA_ARGS__)

int main(void) {
    int negative = -7;
    unsigned widest = UINT_MAX;
    long long least = LLONG_MIN;
    uint64_t all_ones = UINT64_MAX;
    short small = -300;
    size_t size = 12;
    uint8_t byte = 200;
    int8_t tiny = -3;
    unsigned char zero = 0;
    char letter = 'a';
    bool yes = true;
    float single = 1.5f;
    double real = 0.1;
    double vast = 1e300;
    double infinite = INFINITY;
    enum colour colour = GREEN;
    enum colour stray = 7;
    const char *text = "plain";
    const char *quoted = "say \"hi\"";
    const char *accented = "café";
    const char *empty = "";
    const char *no_text = NULL;
    char buffer[16] = "abc";
    char full[3] = {'x', 'y', 'z'};
    uint8_t bytes[4] = {1, 0, 2, 255};
    int array[3] = {3, 5, 7};
    int zeros[8] = {0};
    int grid[2][2] = {{1, 2}, {3, 4}};
    const char *words[2] = {"one", "two"};
    struct point point = {1, -2};
    struct point points[2] = {{1, 2}, {3, 4}};
    struct line line = {{1, 2}, {3, 4}};
    struct bits bits = {5, -2};
    struct named named = {"ada", "first"};
    complex_t complex = {0.5, -1.5};
    int *pointer = &negative;
    struct point *point_pointer = &point;
    struct point *nowhere = NULL;
    struct node last = {2, NULL};
    struct node first = {1, &last};
    static int kept = 9;
    char *runs = memset(calloc(41, 1), 'z', 40);
    char *long_text = calloc(12004, 1);
    for (int i = 0; i < 1200; i++) strcat(long_text, "0123456789");
    strcat(long_text, "end");

    SHOW(negative, "%d", negative);
    SHOW(widest, "%u", widest);
    SHOW(least, "%lld", least);
    SHOW(all_ones, "%lu", all_ones);
    SHOW(small, "%hd", small);
    SHOW(size, "%zu", size);
    SHOW(byte, "%u", byte);
    SHOW(tiny, "%d", tiny);
    SHOW(zero, "%u", zero);
    SHOW(letter, "%d '%c'", letter, letter);
    SHOW(yes, "%s", yes ? "true" : "false");
    SHOW(single, "%g", single);
    SHOW(real, "%g", real);
    SHOW(vast, "%g", vast);
    SHOW(infinite, "%g", infinite);
    SHOW(colour, "%s", colour == GREEN ? "GREEN" : "RED");
    SHOW(stray, "%d", stray);
    SHOW(text, "\"%s\"", text);
    SHOW(quoted, "\"%.4s\\\"%.2s\\\"\"", quoted, quoted + 5);
    SHOW(accented, "\"%s\"", accented);
    SHOW(empty, "\"%s\"", empty);
    SHOW(no_text, "%s", no_text ? no_text : "NULL");
    SHOW(buffer, "\"%s\"", buffer);
    SHOW(full, "\"%.3s\"", full);
    SHOW(bytes, "%u %u %u %u", bytes[0], bytes[1], bytes[2], bytes[3]);
    SHOW(array, "%d %d %d", array[0], array[1], array[2]);
    printf("zeros =");
    for (int i = 0; i < 8; i++) printf(" %d", zeros[i]);
    puts("");
    SHOW(grid, "%d %d %d %d", grid[0][0], grid[0][1], grid[1][0], grid[1][1]);
    SHOW(words, "\"%s\" \"%s\"", words[0], words[1]);
    SHOW(point, "x %d y %d", point.x, point.y);
    SHOW(points, "x %d y %d x %d y %d", points[0].x, points[0].y, points[1].x, points[1].y);
    SHOW(line, "from x %d y %d to x %d y %d", line.from.x, line.from.y, line.to.x, line.to.y);
    SHOW(bits, "low %u high %d", bits.low, bits.high);
    SHOW(named, "name \"%s\" note \"%s\"", named.name, named.note);
    SHOW(complex, "re %g im %g", complex.re, complex.im);
    SHOW(pointer, "%d", *pointer);
    SHOW(point_pointer, "x %d y %d", point_pointer->x, point_pointer->y);
    SHOW(nowhere, "%s", nowhere ? "somewhere" : "NULL");
    SHOW(first, "value %d next value %d next NULL", first.value, first.next->value);
    SHOW(kept, "%d", kept);
    SHOW(runs, "\"%s\"", runs);
    SHOW(long_text, "\"%s\"", long_text);
    return fflush(stdout); // STOP
}

#include <assert.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int main(int argc, char **argv) {
    const char *name = argv[1];
    if (!strcmp(name, "passes")) return !getenv("CURRENCY") || remove("stock");
    if (!strcmp(name, "complains")) return puts("ERROR: no till") < 0;
    assert(strcmp(name, "asserts"));
    exit(3);
}

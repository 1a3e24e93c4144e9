// Preloaded into a program that forks: holds each child until a debugger has attached to it.
// The debugger inherits the same environment, so this does nothing in any other program.
#define _GNU_SOURCE
#include <errno.h>
#include <limits.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

static struct sockaddr_un host = {.sun_family = AF_UNIX};

// The host closes the connection to let the child go, so it also goes if the host is gone.
static void wait_for_a_debugger(void) {
    int saved = errno, line = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    pid_t self = getpid();
    char nothing;
    if (line >= 0 && connect(line, (struct sockaddr *)&host, sizeof host) == 0) {
        prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);  // Yama lets only an ancestor attach
        if (send(line, &self, sizeof self, MSG_NOSIGNAL) > 0)
            while (read(line, &nothing, 1) < 0 && errno == EINTR) {}
        prctl(PR_SET_PTRACER, 0);
    }
    if (line >= 0) close(line);
    errno = saved;
}

__attribute__((constructor)) static void start(void) {
    char self[PATH_MAX] = "";
    const char *program = getenv("DEBUG_MCP_FORKING"), *path = getenv("DEBUG_MCP_FORK_GATE");
    if (!program || !path || readlink("/proc/self/exe", self, sizeof self - 1) < 0) return;
    if (strcmp(self, program) != 0) return;
    strncpy(host.sun_path, path, sizeof host.sun_path - 1);
    pthread_atfork(NULL, NULL, wait_for_a_debugger);

    // The program gets the environment that it would have had. This library is last in the list.
    char *preloaded = getenv("LD_PRELOAD"), *ours = preloaded ? strrchr(preloaded, ':') : NULL;
    if (ours) *ours = '\0';
    else unsetenv("LD_PRELOAD");
    unsetenv("DEBUG_MCP_FORKING");
    unsetenv("DEBUG_MCP_FORK_GATE");
}

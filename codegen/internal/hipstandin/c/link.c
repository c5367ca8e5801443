#include "link.h"

#include <assert.h>
#include <dlfcn.h>
#include <libgen.h>
#include <pthread.h>
#include <spawn.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

static pthread_mutex_t turn = PTHREAD_MUTEX_INITIALIZER;
static FILE *to, *from;

/* The program lies two folders above this library. It ends when this process does, at the end of its input. */
static void start(void) {
  Dl_info self;
  char *path;
  int ends[2];
  pid_t child;
  posix_spawn_file_actions_t actions;
  assert(dladdr(&turn, &self) && asprintf(&path, "%s/../../gpus", dirname(strdup(self.dli_fname))) > 0);
  assert(!socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends));
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, ends[1], STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
  assert(!posix_spawn(&child, path, &actions, NULL, (char *[]){path, NULL}, environ));
  close(ends[1]);
  to = fdopen(ends[0], "w"), from = fdopen(ends[0], "r");
}

struct reply ask_gpus(struct request request, const void *payload, void *answer) {
  struct reply reply;
  pthread_mutex_lock(&turn);
  if (!to) start();
  assert(fwrite(&request, sizeof request, 1, to) && (!request.length || fwrite(payload, request.length, 1, to)) && !fflush(to));
  assert(fread(&reply, sizeof reply, 1, from) && (!reply.length || fread(answer, reply.length, 1, from)));
  pthread_mutex_unlock(&turn);
  return reply;
}

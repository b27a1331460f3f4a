/* The processes that the monitors are measured on. In C, so that 5,000 of them fit in memory.
 *
 *   load root MIB THREADS   holds memory, then obeys lines: "children N" or "short N"
 *   load child WAKES        holds 8 descriptors and sleeps, waking every 0.4 s if WAKES is 1
 *   load work MS MIB STAY   uses CPU, writes a file, adds both to ./truth, and stays STAY seconds
 *   load share MIB N        shares memory with N forks
 */
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define MIB (1L << 20)

char *held;

static void *rest(void *unused) {
  for (;;) pause();
}

static void hold(long mib) {
  held = malloc(mib * MIB + 1);
  memset(held, 1, mib * MIB);
}

static double cpu_seconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &now);
  return now.tv_sec + now.tv_nsec / 1e9;
}

static pid_t start(char *program, char *mode, char *argument) {
  pid_t pid = vfork();
  if (pid == 0) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    execlp(program, program, mode, argument, NULL);
    _exit(1);
  }
  return pid;
}

static void root(long mib, int threads) {
  pthread_t thread;
  char order[16];
  int count, started = 0;
  hold(mib);
  while (--threads > 0) pthread_create(&thread, NULL, rest, NULL);
  while (scanf("%15s %d", order, &count) == 2) {
    while (count-- > 0) {
      if (strcmp(order, "short") == 0) waitpid(start("true", NULL, NULL), NULL, 0);
      else start("load", "child", ++started % 10 ? "0" : "1");
    }
    puts("done");
    fflush(stdout);
  }
}

static void child(int wakes) {
  for (int n = 0; n < 8; n++) open("/dev/null", O_RDONLY);
  while (wakes) usleep(400000);
  rest(NULL);
}

static void work(double seconds, long mib, int stay) {
  static char block[MIB];
  char name[] = "written-XXXXXX";
  int file = mkstemp(name);
  /* Linux charges twice for a write from pages that have never been touched. */
  memset(block, 1, MIB);
  /* The writes are spread over its life, as a sample may come at any moment. */
  for (long done = 0; done < mib; done++) {
    if (write(file, block, MIB) != MIB) exit(1);
    while (cpu_seconds() < seconds * (done + 1) / mib) {}
  }
  int truth = open("truth", O_WRONLY | O_APPEND);
  dprintf(truth, "%f %ld\n", cpu_seconds(), mib * MIB);
  sleep(stay);
}

static void share(long mib, int forks) {
  hold(mib);
  while (forks-- > 0 && fork()) {}
  rest(NULL);
}

int main(int count, char **words) {
  if (strcmp(words[1], "root") == 0) root(atol(words[2]), atoi(words[3]));
  if (strcmp(words[1], "child") == 0) child(atoi(words[2]));
  if (strcmp(words[1], "work") == 0) work(atof(words[2]) / 1000, atol(words[3]), atoi(words[4]));
  if (strcmp(words[1], "share") == 0) share(atol(words[2]), atoi(words[3]));
  return 0;
}

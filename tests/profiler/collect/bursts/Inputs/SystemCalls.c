// Calls that a ptrace stop would make fail, or cut short.
#include "Subject.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/epoll.h>
#include <sys/random.h>
#include <sys/sendfile.h>
#include <sys/socket.h>
#include <sys/uio.h>
#include <time.h>

enum { Size = 1 << 20 };
static char data[Size], received[Size];
static struct iovec parts[3] = {
    {data, 1000}, {data + 1000, Size / 2 - 1000}, {data + Size / 2, Size / 2}};
static int ends[2], file, staging[2];

static void timeouts(void) {
  const int poller = epoll_create1(0);
  const struct timespec moment = {0, 20000};
  struct epoll_event event;
  sigset_t never;
  sigemptyset(&never);
  sigaddset(&never, SIGUSR1);
  REPEAT {
    for (int i = 0; i < 30; i++) {
      work(3000);
      CHECK(sigtimedwait(&never, NULL, &moment) == -1 && errno == EAGAIN);
    }
    work(500000);
    CHECK(epoll_wait(poller, &event, 1, 1) == 0);
  }
}

static void socketTimeouts(void) {
  const struct timeval moment = {0, 1};
  CHECK(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0);
  CHECK(setsockopt(ends[0], SOL_SOCKET, SO_RCVTIMEO, &moment, sizeof moment) ==
        0);
  REPEAT {
    work(500000);
    CHECK(recv(ends[0], received, 1, 0) == -1 && errno == EAGAIN);
  }
}

// An ignored signal wakes a thread that is being traced. Were the wait to start
// over each time, it would never end.
static void ignoredSignals(void) {
  const int poller = epoll_create1(0);
  const pid_t child = fork();
  if (child == 0)
    for (;; usleep(200))
      kill(getppid(), SIGCHLD);
  REPEAT {
    struct epoll_event event;
    work(200000);
    CHECK(epoll_wait(poller, &event, 1, 3) == 0);
  }
  kill(child, SIGKILL);
}

static void fills(void) {
  const int zero = open("/dev/zero", O_RDONLY);
  REPEAT {
    work(20000);
    CHECK(getrandom(data, Size / 16, 0) == Size / 16);
    CHECK(read(zero, data, Size) == Size);
    CHECK(readv(zero, parts, 3) == Size);
  }
}

static ssize_t byWrite(void) { return write(ends[1], data, Size); }
static ssize_t byWritev(void) { return writev(ends[1], parts, 3); }
static ssize_t bySend(void) { return send(ends[1], data, Size, 0); }
static ssize_t bySendmsg(void) {
  return sendmsg(ends[1], &(struct msghdr){.msg_iov = parts, .msg_iovlen = 3},
                 0);
}
static ssize_t bySendfile(void) {
  return sendfile(ends[1], file, &(off_t){0}, Size);
}
static ssize_t bySplice(void) {
  CHECK(write(staging[1], data, Size) == Size);
  return splice(staging[0], NULL, ends[1], NULL, 2UL * Size, 0);
}

static ssize_t byRead(void) {
  ssize_t total = 0;
  for (ssize_t got = 1; got > 0 && total < Size; total += got)
    got = read(ends[0], received + total, Size - total);
  return total;
}
static ssize_t byRecv(void) {
  return recv(ends[0], received, Size, MSG_WAITALL);
}
static ssize_t byRecvmsg(void) {
  struct iovec halves[2] = {{received, Size / 2},
                            {received + Size / 2, Size / 2}};
  return recvmsg(ends[0], &(struct msghdr){.msg_iov = halves, .msg_iovlen = 2},
                 MSG_WAITALL);
}

// Each call must move all of the bytes, and each byte must arrive once.
static void transfer(ssize_t (*sender)(void), ssize_t (*receiver)(void)) {
  CHECK((receiver == byRead ? pipe(ends)
                            : socketpair(AF_UNIX, SOCK_STREAM, 0, ends)) == 0);
  for (int i = 0; i < Size; i++)
    data[i] = (char)(i % 251);
  file = memfd_create("data", 0);
  CHECK(write(file, data, Size) == Size);
  CHECK(pipe(staging) == 0 && fcntl(staging[0], F_SETPIPE_SZ, Size) == Size);

  const pid_t child = fork();
  close(ends[child == 0]);
  while (child == 0) {
    const ssize_t got = receiver();
    if (got == 0)
      _exit(0);
    CHECK(got == Size && memcmp(data, received, Size) == 0);
  }
  REPEAT {
    work(50000);
    CHECK(sender() == Size);
  }
  close(ends[1]);
  CHECK(statusOf(child) == 0);
}

static void writes(void) { transfer(byWrite, byRead); }
static void gatheredWrites(void) { transfer(byWritev, byRead); }
static void sends(void) { transfer(bySend, byRecv); }
static void messages(void) { transfer(bySendmsg, byRecvmsg); }
static void sendfiles(void) { transfer(bySendfile, byRecv); }
static void splices(void) { transfer(bySplice, byRecv); }

// These are short by nature. Finishing them would hang.
static void shortTransfers(void) {
  CHECK(pipe2(ends, O_NONBLOCK) == 0 && pipe(staging) == 0);
  REPEAT {
    work(2000);
    const ssize_t written = write(ends[1], data, Size);
    CHECK(written > 0 && written < Size &&
          read(ends[0], received, Size) == written);
    CHECK(write(staging[1], data, 100) == 100 &&
          read(staging[0], received, Size) == 100);
  }
}

int main(int argc, char **argv) {
  SCENARIO(timeouts);
  SCENARIO(socketTimeouts);
  SCENARIO(ignoredSignals);
  SCENARIO(fills);
  SCENARIO(writes);
  SCENARIO(gatheredWrites);
  SCENARIO(sends);
  SCENARIO(messages);
  SCENARIO(sendfiles);
  SCENARIO(splices);
  SCENARIO(shortTransfers);
  return 2;
}

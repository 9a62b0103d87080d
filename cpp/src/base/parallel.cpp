#include "base/parallel.hpp"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <exception>
#include <mutex>
#include <thread>
#include <utility>
#include <vector>

#ifdef __linux__
#include <sched.h>
#endif

namespace stillfair {
namespace {

using Clock = std::chrono::steady_clock;

// Apple's standard library has no std::jthread.
struct JoinedThreads {
  std::vector<std::thread> threads;

  ~JoinedThreads() {
    for (std::thread& thread : threads) thread.join();
  }
};
constexpr std::chrono::milliseconds kPollInterval{20};
constexpr unsigned kMaxWorkers = 256;

struct Abandoned : std::exception {};

thread_local std::function<void()> poll_hook;
thread_local Clock::time_point next_poll;
thread_local const std::atomic<bool>* loop_failed = nullptr;

unsigned usable_cores() {
#ifdef __linux__
  cpu_set_t cores;
  if (sched_getaffinity(0, sizeof cores, &cores) == 0) return CPU_COUNT(&cores);
#endif
  return std::thread::hardware_concurrency();
}

}  // namespace

unsigned worker_count(unsigned threads, std::size_t tasks) {
  if (tasks <= 1) return 1;
  const unsigned wanted = std::clamp(threads == 0 ? usable_cores() : threads, 1U, kMaxWorkers);
  return static_cast<unsigned>(std::min<std::size_t>(wanted, tasks));
}

void check_interrupt() {
  if (loop_failed != nullptr && loop_failed->load(std::memory_order_relaxed)) throw Abandoned{};
  if (!poll_hook) return;
  const auto now = Clock::now();
  if (now < next_poll) return;
  next_poll = now + kPollInterval;
  poll_hook();
}

InterruptScope::InterruptScope(std::function<void()> poll)
    : outer_(std::exchange(poll_hook, std::move(poll))) {
  next_poll = Clock::now() + kPollInterval;
}

InterruptScope::~InterruptScope() { poll_hook = std::move(outer_); }

void parallel_for(std::size_t tasks, unsigned threads,
                  const std::function<void(std::size_t, unsigned)>& task) {
  const unsigned workers = worker_count(threads, tasks);
  // A loop inside a parallel loop runs in place: the cores are already taken.
  if (workers == 1 || loop_failed != nullptr) {
    for (std::size_t index = 0; index < tasks; ++index) {
      check_interrupt();
      task(index, 0);
    }
    return;
  }

  std::atomic<std::size_t> next{0};
  std::atomic<bool> failed{false};
  std::exception_ptr error;
  std::mutex mutex;
  std::condition_variable finished;
  unsigned running = workers - 1;

  const auto keeping_first_error = [&](const auto& step) {
    try {
      step();
    } catch (...) {
      if (!failed.exchange(true)) error = std::current_exception();
    }
  };
  const auto work = [&](unsigned worker) {
    loop_failed = &failed;
    keeping_first_error([&] {
      for (std::size_t index = next++; index < tasks; index = next++) {
        check_interrupt();
        task(index, worker);
      }
    });
    loop_failed = nullptr;
  };

  {
    JoinedThreads helpers;
    helpers.threads.reserve(workers - 1);
    for (unsigned worker = 1; worker < workers; ++worker) {
      helpers.threads.emplace_back([&, worker] {
        work(worker);
        const std::scoped_lock lock(mutex);
        --running;
        finished.notify_one();
      });
    }
    work(0);
    // Only this thread can see an interrupt, so it keeps looking while the others finish.
    std::unique_lock lock(mutex);
    while (!finished.wait_for(lock, kPollInterval, [&] { return running == 0; })) {
      if (!failed) keeping_first_error(check_interrupt);
    }
  }
  if (error) std::rethrow_exception(error);
}

}  // namespace stillfair

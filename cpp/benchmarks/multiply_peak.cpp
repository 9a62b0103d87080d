// The most single-precision multiply-adds that all cores do in a second, from registers alone.

#include <algorithm>
#include <chrono>
#include <cstdio>

#include "base/parallel.hpp"
#include "kernels/isa.hpp"

#ifdef __x86_64__
#include <immintrin.h>

namespace {

using namespace stillfair;

// Enough independent sums to hide each step's delay.
constexpr int kSums = 12;
constexpr long kSteps = 20'000'000;
volatile float factor = 0.5F;

[[gnu::target("avx512f")]] float run_avx512() {
  const __m512 half = _mm512_set1_ps(factor);
  __m512 sums[kSums];
  for (__m512& sum : sums) sum = _mm512_set1_ps(factor);
  for (long step = 0; step < kSteps; ++step) {
    for (__m512& sum : sums) sum = _mm512_fmadd_ps(sum, half, half);
  }
  float total = 0;
  for (const __m512& sum : sums) total += sum[0];
  return total;
}

[[gnu::target("avx2,fma")]] float run_avx2() {
  const __m256 half = _mm256_set1_ps(factor);
  __m256 sums[kSums];
  for (__m256& sum : sums) sum = _mm256_set1_ps(factor);
  for (long step = 0; step < kSteps; ++step) {
    for (__m256& sum : sums) sum = _mm256_fmadd_ps(sum, half, half);
  }
  float total = 0;
  for (const __m256& sum : sums) total += sum[0];
  return total;
}

}  // namespace

int main() {
  const unsigned cores = worker_count(0, 1024);
  for (const Isa isa : supported_isas()) {
    if (isa == Isa::portable) continue;
    std::chrono::duration<double> best(1e9);
    for (int run = 0; run < 10; ++run) {
      const auto start = std::chrono::steady_clock::now();
      parallel_for(cores, cores, [&](std::size_t, unsigned) {
        [[maybe_unused]] const volatile float kept = isa == Isa::avx512 ? run_avx512() : run_avx2();
      });
      best = std::min<decltype(best)>(best, std::chrono::steady_clock::now() - start);
    }
    const double done = 1.0 * cores * kSteps * kSums * (isa == Isa::avx512 ? 16 : 8);
    std::printf("%s: %.0f billion a second on %u cores\n", name_of(isa).data(),
                done / best.count() / 1e9, cores);
  }
}
#else
int main() { std::puts("It measures only x86-64."); }
#endif

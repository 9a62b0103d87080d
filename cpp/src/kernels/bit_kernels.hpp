#pragma once

#include <cstddef>
#include <cstdint>

#include "kernels/isa.hpp"

namespace stillfair::kernels {

// The number of bits set in both `a` and `b`, each of `words` words.
template <Isa>
std::uint64_t count_common(const std::uint64_t* a, const std::uint64_t* b, std::size_t words);

// Or 0 if there are none.
template <Isa>
std::uint32_t largest(const std::uint32_t* values, std::size_t size);

enum class Test { equal, at_least };

// Sets bit i of `out` if values[i] passes the test against `target`. Writes ceil(size / 64) words,
// with zeros past `size`.
template <Isa, Test, typename Number>
void pack_where(const Number* values, std::size_t size, Number target, std::uint64_t* out);

// Writes bit i of `words` to out[i], as 0 or 1.
template <Isa>
void unpack(const std::uint64_t* words, std::size_t size, std::uint8_t* out);

}  // namespace stillfair::kernels

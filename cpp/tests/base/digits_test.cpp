#include "base/digits.hpp"

#include <gtest/gtest.h>

#include <cmath>
#include <random>
#include <string>

namespace stillfair {
namespace {

TEST(RealFrom, RoundsAsTheCompilerDoes) {
  EXPECT_EQ(real_from<double>("0.3"), 0.3);
  EXPECT_EQ(real_from<double>("-.5"), -0.5);
  EXPECT_EQ(real_from<double>("9007199254740993"), 9007199254740992.0);
  EXPECT_EQ(real_from<double>("5e-324"), 5e-324);
  EXPECT_EQ(real_from<double>("-inf"), -HUGE_VAL);
  EXPECT_EQ(real_from<float>("1.00000005960464477539062501"), 1.00000005960464477539062501F);
  EXPECT_EQ(real_from<long double>("0.1"), 0.1L);
  EXPECT_TRUE(std::signbit(real_from<double>("-0").value_or(0)));
}

TEST(RealFrom, RefusesWhatFromCharsRefuses) {
  for (const char* text :
       {"", ".", "-", "+1", " 1", "1 ", "1,5", "1.2.3", "0x10", "-0X1", "1e", "1e999", "1e-999"}) {
    EXPECT_FALSE(real_from<double>(text)) << text;
  }
}

#ifdef __cpp_lib_to_chars
template <typename Number>
bool read_alike(const std::string& text) {
  const auto ours = real_from<Number>(text);
  const auto theirs = number_from<Number>(text);
  if (!ours || !theirs) return !ours && !theirs;
  if (std::isnan(*ours)) return std::isnan(*theirs);
  return ours == theirs && std::signbit(*ours) == std::signbit(*theirs);
}

TEST(RealFrom, AgreesWithFromChars) {
  const char* const others[] = {".",  ".", ".", ".", "-",   "-",  "e",
                                "E-", "+", " ", "x", "inf", "nan"};
  std::mt19937 random(1);
  for (int trial = 0; trial < 100'000; ++trial) {
    std::string text;
    for (auto left = random() % 22; left > 0; --left) {
      text +=
          random() % 8 == 0 ? others[random() % std::size(others)] : std::to_string(random() % 10);
    }
    ASSERT_TRUE(read_alike<float>(text) && read_alike<double>(text)) << text;
  }
}
#endif

}  // namespace
}  // namespace stillfair

#include <gtest/gtest.h>

#include <memory>

#include "base/random.hpp"
#include "data/ids.hpp"
#include "data/numbers.hpp"
#include "data/packing.hpp"
#include "every_isa.hpp"

namespace stillfair {
namespace {

// Texts of every length up to 70 that differ only in their last byte or in trailing zero bytes.
std::vector<std::string> similar_texts(std::size_t rows) {
  Random random(1);
  std::vector<std::string> texts(rows);
  for (std::string& text : texts) {
    text.assign(random.below(71), random.below(2) == 0 ? 'a' : '\0');
    if (!text.empty()) text.back() = static_cast<char>(random.below(4));
  }
  return texts;
}

TEST(Dictionary, GivesEachTextOneCodeInEveryLayoutAndFromAnyThread) {
  const std::vector<std::string> texts = similar_texts(100'000);
  std::vector<char> bytes;
  std::vector<std::int32_t> offsets{0};
  std::vector<ViewTexts::View> views(texts.size());
  for (std::size_t row = 0; row < texts.size(); ++row) {
    const std::string& text = texts[row];
    views[row] = {static_cast<std::int32_t>(text.size()), {}, 0, offsets.back()};
    if (text.size() <= ViewTexts::kLongestInline)
      std::ranges::copy(text, reinterpret_cast<char*>(&views[row]) + 4);
    bytes.insert(bytes.end(), text.begin(), text.end());
    offsets.push_back(static_cast<std::int32_t>(bytes.size()));
  }
  // With no spare capacity, AddressSanitizer sees any read past the end.
  bytes.shrink_to_fit();
  const char* const buffer = bytes.data();

  Dictionary dictionary;
  std::vector<Code> codes(texts.size() - 5);
  for (const Column::Values& values : {Column::Values{texts.data()},
                                       {OffsetTexts<std::int32_t>{offsets.data(), buffer}},
                                       {ViewTexts{views.data(), &buffer}}}) {
    dictionary.encode({.values = values, .size = codes.size(), .offset = 5}, codes, 3);
    for (std::size_t row = 0; row < codes.size(); ++row)
      ASSERT_EQ(dictionary.values()[codes[row]], texts[row + 5]);
  }
  EXPECT_EQ(dictionary.values().size(), 1 + 4 + 69 * 8);
}

TEST(Dictionary, RefusesTooManyValues) {
  std::vector<std::int64_t> values(Dictionary::kMaxValues + 1);
  for (std::size_t row = 0; row < values.size(); ++row)
    values[row] = static_cast<std::int64_t>(row);
  std::vector<Code> codes(values.size());
  EXPECT_THROW(Dictionary().encode(Column::of(values), codes, 2), TooManyValues);
}

TEST(Grouping, KeepsTuplesApartWhoseJoinedNamesCollide) {
  const std::vector<std::string> first{"x,y", "x", "x,y"};
  const std::vector<std::string> second{"z", "y,z", "z"};
  const std::vector<double> third{1e5, -0.0, 1e5};
  Grouping grouping(3);
  std::vector<Code> codes(3);
  grouping.encode(std::vector{Column::of(first), Column::of(second), Column::of(third)}, codes);
  EXPECT_EQ(grouping.size(), 2);
  EXPECT_EQ(grouping.values_of(codes[2]), (std::vector<std::string>{"x,y", "z", "100000"}));
  EXPECT_EQ(grouping.values_of(codes[1]), (std::vector<std::string>{"x", "y,z", "0"}));
}

TEST(Packing, AgreesWithAPlainComparisonAtEverySizeAndInstructionSet) {
  at_every_isa([] {
    Random random(2);
    for (const std::size_t size : {0, 1, 63, 64, 65, 5000}) {
      std::vector<float> scores(size);
      std::vector<std::int64_t> ones(size);
      Bits expected(size);
      for (std::size_t row = 0; row < size; ++row) {
        scores[row] = static_cast<float>(random.below(10)) / 10;
        expected.set(row, scores[row] > 0.65);
        ones[row] = expected[row] ? 1 : 0;
      }
      EXPECT_EQ(pack_at_least(scores, 0.7), expected);
      EXPECT_EQ(pack_binary(Column::of(ones)), expected);
      const auto bools = std::make_unique<bool[]>(size);
      expected.unpack({bools.get(), size});
      EXPECT_EQ(Bits::from_bools({bools.get(), size}), expected);
      ones.push_back(2);
      EXPECT_FALSE(pack_binary(Column::of(ones)));
    }
  });
}

TEST(Numbers, AreReadUnderOneDecimalMarkOrNotAtAll) {
  EXPECT_EQ(parse_number(" 1,234.5 ", '.'), 1234.5);
  EXPECT_EQ(parse_number("-1.234,5", ','), -1234.5);
  EXPECT_EQ(parse_number("1 234 567", ','), 1234567);
  EXPECT_EQ(parse_number("+1,5e-1", ','), 0.15);
  EXPECT_EQ(parse_number("1,234", ','), 1.234);
  for (const char* text :
       {"0,500", "1,23", "1234,567", "1.2.3", "1,234,5", "+-1", "5%", "0x10", "-"}) {
    EXPECT_FALSE(parse_number(text, '.')) << text;
  }
  EXPECT_FALSE(parse_number("0.5", ','));
}

TEST(IdIndex, FindsTheFirstRepeatAcrossBatchesAndSpellings) {
  std::vector<std::int32_t> numbers(50'000);
  for (std::size_t row = 0; row < numbers.size(); ++row)
    numbers[row] = static_cast<std::int32_t>(row);
  std::vector<std::uint32_t> units(numbers.size());
  IdIndex index;
  EXPECT_FALSE(index.encode(Column::of(numbers), Bits(numbers.size()), units));
  const std::vector<std::string> texts{"007", "Ab", " 49999.0", "aB "};
  units.resize(4);
  EXPECT_EQ(index.encode(Column::of(texts), Bits(4), units), 2);
  EXPECT_EQ(units, (std::vector<std::uint32_t>{50'000, 50'001, 49'999, 50'001}));
}

}  // namespace
}  // namespace stillfair

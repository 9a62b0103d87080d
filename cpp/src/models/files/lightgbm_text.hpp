#pragma once

#include "models/files/loaders.hpp"

namespace stillfair {

// LightGBM's text form. It points into the text.
struct LightGbmText {
  // The lines of the header or of a tree, each a name and a value.
  struct Block {
    using Line = std::pair<std::string_view, std::string_view>;
    std::vector<Line> lines;

    explicit Block(std::string_view text = {});
    std::optional<std::string_view> find(std::string_view name) const;
    std::string_view operator[](std::string_view name) const;
  };
  // The ways in which the splits read a feature.
  enum Use : std::uint8_t { kNumber = 1, kZeroIsMissing = 2, kCategory = 4 };

  explicit LightGbmText(std::string_view text);

  Block header;
  std::vector<Block> trees;
  std::string_view tail;
  Words names;
  // A frame's categories, for each column that had them.
  std::vector<Json> labels;

  // Its first trees, whose leaves hold their values of the line `leaf`, times the factor.
  Model model(std::size_t count, double factor, std::string_view leaf,
              std::vector<std::uint8_t>& uses) const;
  // Checks what LightGBM takes on trust when it loads and runs a file, and would crash on. The
  // rest is checked by making the model().
  void require_sound() const;
  // Only the checked parts. Given tree_sizes, LightGBM aborts on a parsing error.
  std::string for_library() const;
};

// What follows the first `mark`, if anything.
inline std::string_view after(std::string_view text, std::string_view mark) {
  const std::size_t at = text.find(mark);
  return at < text.size() ? text.substr(at + mark.size()) : "";
}

}  // namespace stillfair

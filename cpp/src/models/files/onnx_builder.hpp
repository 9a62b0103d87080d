#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/text.hpp"

namespace stillfair {

// A protocol buffer's message. A field that is added again is a repeated one.
struct ProtoMessage {
  std::string bytes;

  ProtoMessage& whole(int field, std::int64_t value);
  ProtoMessage& text(int field, std::string_view value);
  ProtoMessage& nested(int field, const ProtoMessage& value) { return text(field, value.bytes); }
};

enum class OnnxType : std::uint8_t { int32 = 6, int64 = 7, text = 8, boolean = 9, real = 11 };

// An ONNX file, built one step at a time. Each value is known by its name.
class OnnxBuilder {
 public:
  using Shape = std::vector<std::int64_t>;
  static constexpr std::int64_t kRows = -1;

  // No other value gets the name of one of these.
  explicit OnnxBuilder(Texts inputs) : inputs_(std::move(inputs)) {}

  // A column, of the shape [rows, 1].
  void input(const std::string& name, OnnxType type);
  void output(std::string name, const std::string& value, OnnxType type, const Shape& shape);

  // Of doubles, 32-bit or 64-bit integers, or bytes that stand for booleans.
  template <typename Value>
  std::string constant(const std::vector<Value>& values, const Shape& shape);
  template <typename Value>
  std::string scalar(Value value) {
    return constant(std::vector{value}, {});
  }

  std::string apply(std::string_view operation, const Texts& values);
  std::string along(std::int64_t axis, std::string_view operation, const Texts& values);
  std::string cast(const std::string& value, OnnxType type);
  std::string reshaped(const std::string& value, const Shape& shape);
  // Each key's code, and 0 for any other value. Key is double or std::string.
  template <typename Key>
  std::string looked_up(const std::string& value, const std::vector<Key>& keys,
                        const std::vector<std::int64_t>& codes);

  std::string file() const;

 private:
  std::string unused(std::string name) const;
  std::string add_node(std::string_view operation, const Texts& values, ProtoMessage node = {},
                       std::optional<std::string> name = {});

  Texts inputs_;
  ProtoMessage graph_;
  std::size_t values_ = 0;
};

}  // namespace stillfair

// The numbers of fields are those of onnx.proto.

#include "models/files/onnx_builder.hpp"

#include <algorithm>
#include <bit>

namespace stillfair {
namespace {

static_assert(std::endian::native == std::endian::little, "Tensors are written as they are held.");

constexpr int kAttributeOfNode = 5;
constexpr std::string_view kLearningDomain = "ai.onnx.ml";
enum class AttributeKind : std::uint8_t { whole = 2, tensor = 4, wholes = 7, texts = 8 };

void append_varint(std::string& bytes, std::uint64_t value) {
  for (; value >= 0x80; value >>= 7U) bytes += static_cast<char>(value | 0x80U);
  bytes += static_cast<char>(value);
}

ProtoMessage attribute(std::string_view name, AttributeKind kind) {
  return ProtoMessage().text(1, name).whole(20, std::int64_t(kind));
}

ProtoMessage node_with(std::string_view name, std::int64_t value) {
  return ProtoMessage().nested(kAttributeOfNode,
                               attribute(name, AttributeKind::whole).whole(3, value));
}

template <typename Value>
ProtoMessage tensor_of(const std::vector<Value>& values, const OnnxBuilder::Shape& shape) {
  constexpr OnnxType kType = std::is_same_v<Value, double> ? OnnxType::real
                             : sizeof(Value) == 8          ? OnnxType::int64
                             : sizeof(Value) == 4          ? OnnxType::int32
                                                           : OnnxType::boolean;
  ProtoMessage tensor;
  for (const std::int64_t size : shape) tensor.whole(1, size);
  tensor.whole(2, std::int64_t(kType));
  tensor.text(9, {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(Value)});
  return tensor;
}

ProtoMessage declaration(const std::string& name, OnnxType type, const OnnxBuilder::Shape& shape) {
  ProtoMessage sizes;
  for (const std::int64_t size : shape) {
    ProtoMessage one;
    sizes.nested(1, size == OnnxBuilder::kRows ? one.text(2, "rows") : one.whole(1, size));
  }
  const ProtoMessage tensor = ProtoMessage().whole(1, std::int64_t(type)).nested(2, sizes);
  return ProtoMessage().text(1, name).nested(2, ProtoMessage().nested(1, tensor));
}

}  // namespace

ProtoMessage& ProtoMessage::whole(int field, std::int64_t value) {
  append_varint(bytes, std::uint64_t(field) * 8);
  append_varint(bytes, std::uint64_t(value));
  return *this;
}

ProtoMessage& ProtoMessage::text(int field, std::string_view value) {
  append_varint(bytes, std::uint64_t(field) * 8 + 2);
  append_varint(bytes, value.size());
  bytes += value;
  return *this;
}

void OnnxBuilder::input(const std::string& name, OnnxType type) {
  graph_.nested(11, declaration(name, type, {kRows, 1}));
}

void OnnxBuilder::output(std::string name, const std::string& value, OnnxType type,
                         const Shape& shape) {
  graph_.nested(12, declaration(add_node("Identity", {value}, {}, std::move(name)), type, shape));
}

template <typename Value>
std::string OnnxBuilder::constant(const std::vector<Value>& values, const Shape& shape) {
  std::string name = unused("constant " + std::to_string(values_++));
  graph_.nested(5, tensor_of(values, shape).text(8, name));
  return name;
}
template std::string OnnxBuilder::constant(const std::vector<double>&, const Shape&);
template std::string OnnxBuilder::constant(const std::vector<std::int64_t>&, const Shape&);
template std::string OnnxBuilder::constant(const std::vector<std::int32_t>&, const Shape&);
template std::string OnnxBuilder::constant(const std::vector<std::uint8_t>&, const Shape&);

std::string OnnxBuilder::apply(std::string_view operation, const Texts& values) {
  return add_node(operation, values);
}

std::string OnnxBuilder::along(std::int64_t axis, std::string_view operation, const Texts& values) {
  return add_node(operation, values, node_with("axis", axis));
}

std::string OnnxBuilder::cast(const std::string& value, OnnxType type) {
  return add_node("Cast", {value}, node_with("to", std::int64_t(type)));
}

std::string OnnxBuilder::reshaped(const std::string& value, const Shape& shape) {
  return apply("Reshape", {value, constant(shape, {std::ssize(shape)})});
}

template <typename Key>
std::string OnnxBuilder::looked_up(const std::string& value, const std::vector<Key>& keys,
                                   const std::vector<std::int64_t>& codes) {
  ProtoMessage known, given = attribute("values_int64s", AttributeKind::wholes);
  if constexpr (std::is_same_v<Key, double>) {
    known = attribute("keys_tensor", AttributeKind::tensor);
    known.nested(5, tensor_of(keys, {std::ssize(keys)}));
  } else {
    known = attribute("keys_strings", AttributeKind::texts);
    for (const std::string& key : keys) known.text(9, key);
  }
  for (const std::int64_t code : codes) given.whole(8, code);
  ProtoMessage node = node_with("default_int64", 0);
  node.nested(kAttributeOfNode, known).nested(kAttributeOfNode, given).text(7, kLearningDomain);
  return add_node("LabelEncoder", {value}, std::move(node));
}
template std::string OnnxBuilder::looked_up(const std::string&, const std::vector<double>&,
                                            const std::vector<std::int64_t>&);
template std::string OnnxBuilder::looked_up(const std::string&, const Texts&,
                                            const std::vector<std::int64_t>&);

std::string OnnxBuilder::file() const {
  ProtoMessage model;
  model.whole(1, 9).text(2, "stillfair").nested(7, ProtoMessage(graph_).text(2, "model"));
  model.nested(8, ProtoMessage().text(1, "").whole(2, 18));
  return model.nested(8, ProtoMessage().text(1, kLearningDomain).whole(2, 4)).bytes;
}

std::string OnnxBuilder::unused(std::string name) const {
  while (std::ranges::count(inputs_, name) > 0) name += '_';
  return name;
}

std::string OnnxBuilder::add_node(std::string_view operation, const Texts& values,
                                  ProtoMessage node, std::optional<std::string> name) {
  std::string made = unused(name ? std::move(*name) : "value " + std::to_string(values_++));
  for (const std::string& value : values) node.text(1, value);
  graph_.nested(1, node.text(2, made).text(4, operation));
  return made;
}

}  // namespace stillfair

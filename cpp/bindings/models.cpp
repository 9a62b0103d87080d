// Building models from a live object's arrays.

#include "models.hpp"

#include "base/error.hpp"
#include "models/output_model.hpp"
#include "models/tree_columns.hpp"

namespace stillfair::python {
namespace {

// The parts of a TreeColumns.
using TreeArrays = std::pair<std::vector<Vector>, std::vector<CategorySet>>;
using Doubles = nb::ndarray<const double, nb::c_contig, nb::device::cpu>;

FeatureRows rows_of(const std::vector<Vector>& arrays) {
  std::vector<FeatureColumn> columns;
  for (const Vector& array : arrays) {
    require(array.size() == arrays[0].size(), "Arrays differ in length: ", arrays[0].size(),
            " and ", array.size(), ".");
    columns.push_back(feature_column_of(array));
  }
  return {arrays.empty() ? 0 : arrays[0].size(), std::move(columns)};
}

Model ensemble_from(std::size_t features, const std::vector<TreeArrays>& arrays,
                    SplitTest comparison, double base, bool averaged, Scale scale,
                    unsigned threads) {
  std::vector<TreeColumns> trees;
  trees.reserve(arrays.size());
  for (const auto& [columns, sets] : arrays) trees.push_back({rows_of(columns), sets});
  return Model(Ensemble{features, trees_from(trees, comparison, threads), base, averaged}, scale);
}

std::vector<double> copy_of(const Doubles& array) {
  return {array.data(), array.data() + array.size()};
}

Model mlp_from(const std::vector<std::pair<Doubles, Doubles>>& layers, Activation activation,
               Scale scale) {
  Mlp mlp{{}, activation};
  for (const auto& [weights, biases] : layers)
    mlp.layers.push_back({copy_of(weights), copy_of(biases)});
  return Model(std::move(mlp), scale);
}

}  // namespace

FeatureColumn feature_column_of(const Vector& array) {
  FeatureColumn column{static_cast<const std::uint8_t*>(array.data()), array.stride(0)};
  const auto take = [&]<typename Number>(Number) {
    if (array.dtype() != nb::dtype<Number>()) return false;
    column.first = static_cast<const Number*>(array.data());
    return true;
  };
  require(take(double()) || take(float()) || take(std::int64_t()) || take(std::int32_t()) ||
              take(std::uint8_t()) || array.dtype() == nb::dtype<bool>(),
          "Expected float64, float32, int64, int32, uint8 or bool values.");
  return column;
}

void bind_models(nb::module_& module) {
  nb::enum_<Scale>(module, "Scale")
      .value("log_odds", Scale::log_odds)
      .value("probability", Scale::probability)
      .value("margin", Scale::margin);
  nb::enum_<Link>(module, "Link")
      .value("identity", Link::identity)
      .value("exp", Link::exp)
      .value("logistic", Link::logistic)
      .value("softmax", Link::softmax);
  nb::enum_<Activation>(module, "Activation")
      .value("identity", Activation::identity)
      .value("relu", Activation::relu)
      .value("tanh", Activation::tanh)
      .value("logistic", Activation::logistic);
  nb::enum_<SplitTest>(module, "SplitTest")
      .value("at_most", SplitTest::at_most)
      .value("single_at_most", SplitTest::single_at_most);

  nb::class_<Model>(module, "Model")
      .def_static(
          "from_weights",
          [](const Doubles& weights, double bias, Scale scale) {
            return Model(Linear{copy_of(weights), bias}, scale);
          },
          "weights"_a, "bias"_a, "scale"_a = Scale::log_odds)
      .def_static("from_layers", &mlp_from, "layers"_a, "activation"_a, "scale"_a = Scale::log_odds)
      .def_static("from_trees", &ensemble_from, "features"_a, "trees"_a, nb::kw_only(),
                  "comparison"_a = SplitTest::at_most, "base"_a = 0.0, "averaged"_a = false,
                  "scale"_a = Scale::log_odds, "threads"_a = 0, Interruptible())
      .def_prop_ro("features", &Model::features)
      .def_prop_ro("cut", &Model::cut)
      .def("with_cut", &Model::with_cut);
  bind_model_scoring(module);
}

}  // namespace stillfair::python

#include "models/files/lightgbm_text.hpp"
#include "models/reference.hpp"

namespace stillfair {
namespace {

using enum LightGbmText::Use;

// A booster's trees differ in shape, so this many are looked at for the most telling leaf counts.
constexpr std::size_t kCountedTrees = 16;
// Wider than a double's own, for the few steps that LightGBM takes beside the sums that we bound.
constexpr double kRoundoff = 0x1p-50;

constexpr std::string_view kHeaderOptions =
    " average_output feature_infos feature_names label_index max_feature_idx monotone_constraints "
    "num_class num_tree_per_iteration objective tree tree_sizes version ";
constexpr std::string_view kTreeOptions =
    " Tree cat_boundaries cat_threshold decision_type internal_count internal_value "
    "internal_weight is_linear leaf_count leaf_value leaf_weight left_child num_cat num_leaves "
    "right_child shrinkage split_feature split_gain threshold ";

std::string with_plain_newlines(std::string_view text) {
  std::string plain;
  for (const std::string_view line : split(text, "\r\n")) plain.append(line) += '\n';
  plain.pop_back();
  return plain;
}

class LightGbm final : public Imported {
 public:
  LightGbm(const LightGbmText& saved, const Provenance& provenance) : labels_(saved.labels) {
    if (provenance.is_file) {
      saved.require_sound();
      checked_text_ = saved.for_library();
    }
    format = ModelFormat::lightgbm;
    width = saved.names.size();
    read_features(saved);
    const Words words = split(saved.header.find("objective").value_or("custom"), " ");
    const bool is_logistic = words[0] == "binary" || words[0] == "cross_entropy";
    if (is_logistic || words[0] == "multiclass" || words[0] == "multiclassova") {
      classes = numbered_classes(std::max<std::int64_t>(parsed(saved.header["num_class"]), 2));
    }
    translate(*this, [&] {
      const std::span options = std::span(words).subspan(1);
      require_known_trees(saved, options, provenance);
      if (is_logistic && (!provenance.wrapper || provenance.wrapper->has_two_classes)) {
        translation = translated(saved, options);
      } else {
        output_model = outputs_of(saved, words[0], options);
      }
    });
    std::vector<std::uint8_t> uses;
    // Its library will run the trees, and follows their indexes unchecked.
    if (provenance.is_file && !translation && !output_model)
      saved.model(saved.trees.size(), 1, "leaf_value", uses);
    try {
      leaf_counts_ = saved.model(kCountedTrees, 1, "leaf_count", uses);
    } catch (const InputError&) {
      // Counts play no part in deciding, so a model may lack them or hold them damaged.
      leaf_counts_.reset();
    }
  }

  std::vector<Input> inputs(const Features& features) const override {
    std::vector<Input> all = numbers_and_labels(features);
    for (std::size_t at = 0; at < all.size(); ++at) {
      const std::uint8_t use = at < uses_.size() ? uses_[at] : 0;
      if (all[at].labels && use == kZeroIsMissing) {
        throw Untranslatable("it takes an ordered category's first label as missing");
      }
      all[at].zero_is_missing = use == kZeroIsMissing;
      all[at].truncated = use == kCategory && !all[at].labels;
      // LightGBM reads a matrix of integers in single precision.
      all[at].single = features.batch.matrix() == Matrix::wide_integers;
    }
    return all;
  }

  std::vector<Input> library_inputs(const Features& features) const override {
    return features.batch.matrix() != Matrix::none ? std::vector<Input>()
                                                   : numbers_and_labels(features);
  }

  double probability(std::span<const double> row) const override {
    return 1 / (1 + std::exp(-slope_ * score(raw_.value(), row)));
  }

  std::optional<Model> leaf_counts() const override { return leaf_counts_; }
  std::string for_library() const override { return checked_text_; }

 private:
  void read_features(const LightGbmText& saved) {
    const Words infos = split(saved.header["feature_infos"], " ");
    const Words listed = split(split(after(saved.tail, "[categorical_feature: "), "]")[0], ",");
    const std::set<std::string_view> declared(listed.begin(), listed.end());
    highest_codes_.assign(width, -1);
    for (std::size_t at = 0; at < width; ++at) {
      if (names.empty() && saved.names[at] != "Column_" + std::to_string(at)) {
        names.assign(saved.names.begin(), saved.names.end());
      }
      const bool is_range = infos[at].starts_with('[');
      if (declared.contains(std::to_string(at)) || !(is_range || infos[at] == "none")) {
        categorical_.insert(at);
      }
      for (const std::string_view word :
           split(is_range ? infos[at].substr(1, infos[at].size() - 2) : infos[at], ":")) {
        if (word.empty() || word.find_first_not_of("0123456789") < word.size()) continue;
        highest_codes_[at] = std::max(highest_codes_[at], parsed<double>(word));
      }
    }
  }

  static void require_known_trees(const LightGbmText& saved,
                                  std::span<const std::string_view> options,
                                  const Provenance& provenance) {
    if (saved.trees.empty()) throw Untranslatable("it has no trees");
    for (const LightGbmText::Block& tree : saved.trees) {
      if (tree.find("is_linear").value_or("0") != "0") throw Untranslatable("it has linear trees");
    }
    if (provenance.wrapper && provenance.wrapper->stops_predicting_early) {
      throw Untranslatable("it stops predicting early");
    }
    require_known(
        options, [](std::string_view word) { return split(word, ":")[0]; }, " num_class sigmoid ");
    constexpr auto kName = &LightGbmText::Block::Line::first;
    require_known(saved.header.lines, kName, kHeaderOptions);
    for (const auto& tree : saved.trees) require_known(tree.lines, kName, kTreeOptions);
  }

  // All its trees, as one model.
  Model read_trees(const LightGbmText& saved) {
    std::vector<std::uint8_t> uses;
    Model all = saved.model(saved.trees.size(), 1, "leaf_value", uses);
    for (const auto& [way, what] : {std::pair(kZeroIsMissing, "0 as missing"),
                                    std::pair(kCategory, "a feature as a category")}) {
      for (const std::uint8_t use : uses) {
        if ((use & way) == 0 || use == way) continue;
        throw Untranslatable(say("only some of its trees take ", what));
      }
    }
    uses_ = std::move(uses);
    return all;
  }

  OutputModel outputs_of(const LightGbmText& saved, std::string_view objective,
                         std::span<const std::string_view> options) {
    for (const std::string_view option : options) {
      if (option.starts_with("sigmoid:") && option != "sigmoid:1")
        throw Untranslatable("its sigmoid is not 1");
    }
    const Link link =
        objective == "multiclass" ? Link::softmax
        : objective == "multiclassova" || objective == "binary" || objective == "cross_entropy"
            ? Link::logistic
            : link_of(objective,
                      " fair huber lambdarank mape quantile rank_xendcg regression regression_l1 ",
                      " gamma poisson tweedie ");
    const auto count = parsed<std::uint32_t>(saved.header["num_tree_per_iteration"]);
    std::vector<double> output_of(saved.trees.size());
    for (std::size_t at = 0; at < output_of.size(); ++at) output_of[at] = double(at % count);
    const Model all = read_trees(saved);
    return {dealt(all.ensemble()->trees, output_of, count, width, all.ensemble()->averaged), link};
  }

  Translation translated(const LightGbmText& saved, std::span<const std::string_view> options) {
    if (!options.empty()) slope_ = parsed<double>(after(options.back(), ":"));
    require(slope_ > 0, "its sigmoid is ", slope_);
    const std::size_t count = saved.trees.size();
    raw_ = read_trees(saved);
    std::vector<std::uint8_t> uses;
    margin_factor = raw_->ensemble()->averaged ? slope_ / double(count) : slope_;
    // The text keeps six digits of the slope, which matters only away from a cut of 0.
    return {.model = slope_ == 1 ? *raw_ : saved.model(count, slope_, "leaf_value", uses),
            .rounding = {kRoundoff},
            .takes_threshold = slope_ == 1};
  }

  // Whether the values that the feature had in training could be these labels' codes.
  bool could_label(std::size_t at, const std::vector<Json>& labels) const {
    return at < width && highest_codes_[at] < double(labels.size());
  }

  // Whether the first rows suggest that some labels are an ordered category's, which LightGBM
  // takes as a number, rather than those of the column that it declares.
  bool fit_elsewhere(const std::vector<Input>& all, const Batch& batch) const {
    const auto holds_only = [&](const Input& holder, const Input& input) {
      std::vector<Json> values = distinct_values(batch, holder.column).values;
      std::erase_if(values, [](const Json& value) { return value.is_null() || value == ""; });
      return !values.empty() && std::ranges::min(find_labels(input, values, batch)) >= 0;
    };
    return batch.first_row == 0 && std::ranges::any_of(all, [&](const Input& input) {
             if (!input.labels || holds_only(input, input)) return false;
             return std::ranges::any_of(all, [&](const Input& other) {
               return !other.labels && could_label(&other - all.data(), *input.labels) &&
                      holds_only(other, input);
             });
           });
  }

  // LightGBM keeps a frame's labels, but not which columns they belong to. It takes a matrix to
  // hold their codes.
  std::vector<Input> numbers_and_labels(const Features& features) const {
    std::vector<Input> numbers;
    for (const std::string& column : features.columns) numbers.push_back({column});
    if (labels_.empty() || features.batch.matrix() != Matrix::none) return numbers;
    // A frame's own categories are the ones that LightGBM would take.
    const std::set<std::size_t> native = features.native_categorical();
    for (const std::set<std::size_t>* positions : {&native, &features.categorical, &categorical_}) {
      if (positions->size() != labels_.size() || *positions->rbegin() >= numbers.size()) continue;
      std::vector<Input> all = numbers;
      bool fits = true;
      for (auto labels = labels_.begin(); const std::size_t at : *positions) {
        fits = could_label(at, all[at].labels.emplace(labels++->array())) && fits;
        all[at].of_library = true;
      }
      if (positions == &native ||
          (fits && (positions != &categorical_ || !fit_elsewhere(all, features.batch)))) {
        return all;
      }
    }
    refuse("The model was trained on ", labels_.size(),
           " pandas category columns, and does not say which. Name exactly those with "
           "`categorical`.");
  }

  std::vector<Json> labels_;
  std::string checked_text_;
  // The features that were trained as categories, whether codes or a frame's labels.
  std::set<std::size_t> categorical_;
  std::vector<double> highest_codes_;
  std::vector<std::uint8_t> uses_;
  // Without the slope of its sigmoid.
  std::optional<Model> raw_;
  double slope_ = 1;
  std::optional<Model> leaf_counts_;
};

}  // namespace

std::shared_ptr<Imported> load_lightgbm(std::string_view text, const Provenance& provenance) {
  std::string plain;
  if (text.find('\r') < text.size()) text = plain = with_plain_newlines(text);
  return std::make_shared<LightGbm>(LightGbmText(text), provenance);
}

}  // namespace stillfair

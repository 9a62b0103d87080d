#include "models/files/xgboost_document.hpp"

namespace stillfair {
namespace {

constexpr std::string_view kXgboostTreeOptions =
    " base_weights categories categories_nodes categories_segments categories_sizes default_left "
    "id leaf_child_counts left_children loss_changes parents right_children split_conditions "
    "split_indices split_type sum_hessian tree_param ";

bool is_logistic(const XGBoostDocument& saved) {
  return saved.objective == "binary:logistic" || saved.objective == "reg:logistic";
}

// From version 3.1 on it is a list, with a number for each output.
std::vector<float> priors_of(const XGBoostDocument& saved) {
  std::string_view text = saved.shape["base_score"].text();
  if (text.starts_with('[')) text = text.substr(1, text.size() - 2);
  std::vector<float> priors;
  for (const std::string_view word : split(text, ",")) priors.push_back(parsed<float>(word));
  return priors;
}

float margin_of(float prior, Link link) {
  return link == Link::logistic ? -std::log(1 / prior - 1)
         : link == Link::exp    ? std::log(prior)
                                : prior;
}

void require_known_trees(const XGBoostDocument& saved) {
  if (saved.targets != 1) throw Untranslatable("it has several outputs");
  if (saved.forest == nullptr) throw Untranslatable("it is a linear booster");
  if (saved.trees.empty()) throw Untranslatable("it has no trees");
  require_known(saved.booster.children, &Document::key, " gbtree model name weight_drop ");
  require_known(saved.shape.children, &Document::key,
                " base_score boost_from_average num_class num_feature num_target ");
  require_known(saved.forest->children, &Document::key,
                " cats gbtree_model_param iteration_indptr tree_info trees ");
  require_known(saved.trees[0].children, &Document::key, kXgboostTreeOptions);
}

std::vector<Tree> all_trees(const XGBoostDocument& saved) {
  std::vector<Tree> trees;
  trees.reserve(saved.trees.size());
  for (std::size_t at = 0; at < saved.trees.size(); ++at) {
    trees.push_back(saved.tree(at, saved.weights.empty() ? 1 : saved.weights[at]));
  }
  return trees;
}

// A Booster uses all its rounds, and a scikit-learn wrapper stops at its best, as they do.
class XGBoost final : public Imported {
 public:
  XGBoost(const XGBoostDocument& saved, const Provenance& provenance) {
    if (provenance.is_file) saved.require_sound();
    format = ModelFormat::xgboost;
    width = saved.features;
    for (const Document& name : saved.learner.or_empty("feature_names").items()) {
      names.push_back(name.text());
    }
    for (const Document& type : saved.learner.or_empty("feature_types").items()) {
      if (type.text() == "c") categorical_.push_back(type.place);
    }
    labels_ = saved.labels();
    for (const auto& [feature, labels] : labels_) labelled.insert(feature);
    read_attributes(saved, provenance);
    translate(*this, [&] {
      require_known_trees(saved);
      if (is_logistic(saved) && (!provenance.wrapper || provenance.wrapper->has_two_classes)) {
        translation = translated(saved);
      } else {
        output_model = outputs_of(saved);
      }
    });
    // Its library will run the trees, and follows their indexes unchecked.
    if (provenance.is_file && !translation && !output_model && saved.forest != nullptr) {
      const Model checked(Ensemble{width, all_trees(saved)});
    }
    keep_traces_of_training(saved);
  }

  std::vector<Input> inputs(const Features& features) const override {
    if (!labels_.empty() && !std::isnan(missing)) {
      throw Untranslatable("it has both categories and a value for missing");
    }
    if (lacks_labels(features)) {
      throw Untranslatable("it does not hold readable labels for its categories");
    }
    // Before version 3.1 XGBoost kept no labels, and the label 10 could pass for a code.
    for (const std::size_t at : categorical_) {
      if (features.batch.is_callers_frame() || labels_.contains(at) ||
          features.categorical.contains(at) || at >= features.columns.size()) {
        continue;
      }
      refuse("The model reads ", quote(features.columns[at]),
             " as a category, but does not hold its labels. If the column holds the codes that it "
             "was trained on, name it with `categorical`.");
    }
    std::vector<Input> all = numbers_and_labels(features);
    for (Input& input : all) {
      if (!std::isnan(missing)) input.missing_code = missing;
    }
    return all;
  }

  std::vector<Input> library_inputs(const Features& features) const override {
    const bool holds_codes = !labels_.empty() && features.batch.matrix() != Matrix::none;
    return holds_codes || lacks_labels(features) ? std::vector<Input>()
                                                 : numbers_and_labels(features);
  }

  double probability(std::span<const double> row) const override {
    const std::vector<Tree>& trees = translation.value().model.ensemble()->trees;
    const float base = margin_of(prior_, Link::logistic);
    float margin = base;
    for (std::size_t at = 0; at < trees.size(); ++at) {
      const double leaf = trees[at].value_for(row);
      if (weights_.empty()) {
        margin += static_cast<float>(leaf);
      } else if (weights_[at] != 0) {
        // DART adds the base to each tree, takes it away again and then weighs the rest.
        margin += (base + static_cast<float>(leaf / weights_[at]) - base) * weights_[at];
      }
    }
    return 1 / (std::exp(std::min(-margin, 88.7F)) + 1);
  }

  std::optional<Model> leaf_counts() const override { return leaf_counts_; }

  bool learnt_as_number(std::size_t feature, double code,
                        std::vector<double> others) const override {
    if (others.empty() || splits_.empty()) return false;
    // That split is at the lowest of the training rows, which a few new ones lie below.
    const double rank = 0.005 * double(others.size() - 1);
    const auto above = others.begin() + std::ptrdiff_t(std::ceil(rank));
    std::ranges::partial_sort(others, above + 1);
    const auto low = float(std::lerp(others[std::size_t(rank)], *above, rank - std::floor(rank)));
    return std::ranges::any_of(splits_, [&](const Split& split) {
      return split.feature == double(feature) && float(code) < split.cut && split.cut <= low;
    });
  }

  std::string for_library() const override { return std::string(text_in(bytes)); }

 private:
  struct Split {
    double feature;
    double cut;
  };

  void read_attributes(const XGBoostDocument& saved, const Provenance& provenance) {
    const Document* attributes = saved.learner.find("attributes");
    const auto attribute = [&](const char* name) {
      return attributes != nullptr ? attributes->find(name) : nullptr;
    };
    // XGBoost marks the files that its scikit-learn wrapper wrote. Before version 2, the wrapper
    // saved its settings and labels there.
    const Document* mark = attribute("scikit_learn");
    const Document settings = Document::from_json(mark != nullptr ? mark->text() : "{}");
    if (provenance.wrapper) {
      missing = provenance.wrapper->missing;
    } else {
      forgot_missing = settings.find("missing") == nullptr;
      if (!forgot_missing && !settings["missing"].is_null()) missing = settings["missing"].number();
      if (saved.objective == "multi:softprob") classes = numbered_classes(saved.classes);
      if (is_logistic(saved) && saved.targets == 1) classes = numbered_classes(2);
      const Document& own = settings.or_empty("classes_");
      if (!classes.empty() && own.size() == classes.size()) classes = own.values();
    }
    if (attribute("best_iteration") == nullptr) return;
    const std::int64_t best = parsed<std::int32_t>(attribute("best_iteration")->text()) + 1LL;
    const bool stops = provenance.wrapper || (provenance.is_file && mark != nullptr);
    if (stops && saved.forest != nullptr) rounds = best;
    if (!provenance.is_file) return;
    const auto all = static_cast<std::int64_t>(saved.rounds());
    require(best > 0 && best <= all, "its best round is ", best, " of ", all);
    if (best < all && rounds == 0) {
      notes.push_back(say("uses all its ", all, " rounds, as Booster.predict does, though round ",
                          best, " was its best"));
    }
  }

  OutputModel outputs_of(const XGBoostDocument& saved) const {
    if (!saved.weights.empty()) throw Untranslatable("it is DART, and not of two classes");
    const bool has_classes =
        saved.objective == "multi:softprob" || saved.objective == "multi:softmax";
    const Link link =
        has_classes ? Link::softmax
        : is_logistic(saved)
            ? Link::logistic
            : link_of(
                  saved.objective,
                  " rank:map rank:ndcg rank:pairwise reg:absoluteerror reg:linear "
                  "reg:pseudohubererror reg:quantileerror reg:squarederror reg:squaredlogerror ",
                  " count:poisson reg:gamma reg:tweedie ");
    std::vector<Tree> trees = all_trees(saved);
    if (rounds > 0)
      trees.erase(trees.begin() + std::ptrdiff_t(std::min(saved.trees_in(rounds), trees.size())),
                  trees.end());
    OutputModel made{dealt(std::move(trees), (*saved.forest)["tree_info"].wholes(),
                           has_classes ? saved.classes : 1, width),
                     link};
    const std::vector<float> priors = priors_of(saved);
    if (priors.size() != 1 && priors.size() != made.scores.size())
      throw Malformed("its base score");
    for (std::size_t at = 0; at < made.scores.size(); ++at) {
      made.single_starts.push_back(margin_of(priors[at % priors.size()], link));
    }
    return made;
  }

  Translation translated(const XGBoostDocument& saved) {
    if (priors_of(saved).size() != 1) throw Untranslatable("it has several outputs");
    const double prior = prior_ = priors_of(saved)[0];
    if (!(prior > 1e-5 && prior < 1 - 1e-5)) {
      throw Untranslatable("its base score is " + shortest(prior));
    }
    Model model(Ensemble{width, all_trees(saved), std::log(prior / (1 - prior))});
    if (const std::size_t used = rounds > 0 ? saved.trees_in(rounds) : saved.trees.size();
        used < saved.trees.size()) {
      const auto first = model.ensemble()->trees.begin();
      model = Model(Ensemble{width, {first, first + std::ptrdiff_t(used)}, model.ensemble()->base});
    }
    weights_.assign(saved.weights.begin(), saved.weights.end());
    if (weights_.empty()) {
      output_model = {.scores = {model},
                      .link = Link::logistic,
                      .single_starts = {margin_of(prior_, Link::logistic)}};
    }
    // DART rounds four times for each tree.
    return {model,
            {kSingleRoundoff * (weights_.empty() ? 1 : 4), 4 * kSingleRoundoff / (1 - prior)}};
  }

  void keep_traces_of_training(const XGBoostDocument& saved) {
    if (saved.trees.empty()) return;
    try {
      // A leaf keeps its rows' summed curvature, which only in the first tree is one for all.
      if (is_logistic(saved) || saved.objective == "reg:squarederror") {
        const double prior = is_logistic(saved) ? priors_of(saved)[0] : 0;
        const double curvature = is_logistic(saved) ? prior * (1 - prior) : 1;
        leaf_counts_.emplace(Ensemble{width, {saved.tree(0, 1 / curvature, "sum_hessian")}});
      }
    } catch (const InputError&) {
      // Counts play no part in deciding, so a model may lack them or hold them damaged.
      leaf_counts_.reset();
    }
    // Where training had no missing values, XGBoost sends them right at every split.
    const auto saw_none = [](const Document& tree) {
      return all_within(tree["default_left"].wholes(), 1);
    };
    if (!forgot_missing || !std::ranges::all_of(saved.trees, saw_none)) return;
    for (const Document& tree : saved.trees) {
      const std::span left = tree["left_children"].wholes();
      const std::span features = tree["split_indices"].wholes();
      const std::span cuts = tree["split_conditions"].numbers();
      for (std::size_t at = 0; at < std::min({left.size(), features.size(), cuts.size()}); ++at) {
        if (left[at] >= 0) splits_.push_back({features[at], cuts[at]});
      }
    }
  }

  bool lacks_labels(const Features& features) const {
    return std::ranges::any_of(features.native_categorical(), [&](std::size_t at) {
      return !labels_.contains(at) || !labels_.at(at);
    });
  }

  std::vector<Input> numbers_and_labels(const Features& features) const {
    std::vector<Input> all;
    for (const std::string& column : features.columns) all.push_back({column});
    // XGBoost takes a matrix to hold the categories' codes.
    if (features.batch.matrix() != Matrix::none) return all;
    for (const auto& [at, labels] : labels_) {
      if (at >= all.size()) break;
      require(labels.has_value(), "XGBoost did not keep the categories of ", quote(all[at].column),
              ", as some are not ASCII. Pass a pandas frame whose column has its training "
              "categories.");
      all[at].labels = labels;
      all[at].refuses_unseen = all[at].of_library = true;
    }
    return all;
  }

  XGBoostDocument::Labels labels_;
  std::vector<std::size_t> categorical_;
  float prior_ = 0;
  std::vector<float> weights_;
  std::optional<Model> leaf_counts_;
  // Empty unless it may have learnt a code for missing values as a number.
  std::vector<Split> splits_;
};

}  // namespace

std::shared_ptr<Imported> load_xgboost(const Document& document, const Provenance& provenance) {
  return std::make_shared<XGBoost>(XGBoostDocument(document), provenance);
}

}  // namespace stillfair

#include "tasks/repair/repair.hpp"

#include "bindings.hpp"

namespace stillfair::python {
namespace {

using Gil = nb::gil_scoped_acquire;

// As stillfair.repaired reads a tree.
Json nested(const AddedTree& tree, std::size_t at = 0) {
  const TreeNode& node = tree.nodes[at];
  if (node.feature < 0) return node.value;
  return Json::Array{
      Json(node.feature),
      node.categories < 0 ? Json(node.value) : Json(tree.category_sets[node.categories]),
      Json(node.missing_left), nested(tree, node.left), nested(tree, node.right)};
}

// Of a Mender in the package.
class PythonMendable final : public Mendable {
 public:
  PythonMendable(const std::shared_ptr<const ModelSource>& source, nb::handle mender)
      : Mendable(source), mender_(hold(mender)) {}

  std::string library() const override { return "scikit-learn"; }

 private:
  Read read(const Batch& batch, std::span<const std::size_t> rows) override {
    const Gil gil;
    const nb::object found = held(mender_).attr("read")(
        to_python(batch), to_numpy(std::vector<std::int64_t>(rows.begin(), rows.end())));
    const auto copy = [](const VectorIn<double>& array) {
      return std::vector<double>(array.data(), array.data() + array.size());
    };
    return {copy(nb::cast<VectorIn<double>>(found[0])), copy(nb::cast<VectorIn<double>>(found[1]))};
  }

  std::vector<FeatureUse> uses() const override {
    const Gil gil;
    std::vector<FeatureUse> all;
    for (const nb::handle use : held(mender_).attr("uses")()) {
      all.push_back(use.is_none()         ? FeatureUse::none
                    : nb::cast<bool>(use) ? FeatureUse::category
                                          : FeatureUse::number);
    }
    return all;
  }

  bool surely_ignores(std::size_t column) const override { return source_->drops(column); }

  MendedModel with_second(std::span<const AddedTree> trees) override {
    Json::Array all;
    all.reserve(trees.size());
    for (const AddedTree& tree : trees) all.push_back(nested(tree));
    MendedModel mended;
    GivenModel given;
    {
      const Gil gil;
      const nb::object made = held(mender_).attr("with_trees")(Json(all).dump());
      given.object = hold(nb::object(made[0]));
      const auto file = nb::cast<nb::bytes>(made[1]);
      mended.file.assign(file.c_str(), file.size());
      mended.notes = nb::cast<Texts>(made[2]);
    }
    mended.model = opened(std::move(given), source_->terms->positive);
    return mended;
  }

  Held mender_;
};

Repaired repair_with(const Request& request, const RepairOptions& options, nb::handle mender_of) {
  const InterruptibleCall call;
  return repair(request, options, [&](const auto& source) -> std::unique_ptr<Mendable> {
    const Gil gil;
    const nb::object mender = mender_of(held(source->live->as_asked(*source)));
    return mender.is_none() ? nullptr : std::make_unique<PythonMendable>(source, mender);
  });
}

}  // namespace

void bind_repair(nb::module_& module) {
  bind_fields<RepairOptions>(module, "RepairOptions");
  nb::class_<Repaired>(module, "Repaired")
      .def_ro("result", &Repaired::result)
      .def_prop_ro("file",
                   [](const Repaired& run) { return nb::bytes(run.file.data(), run.file.size()); })
      .def_prop_ro("object", [](const Repaired& run) {
        return run.object ? nb::borrow(held(run.object)) : nb::none();
      });
  module.def("repair", &repair_with);
}

}  // namespace stillfair::python

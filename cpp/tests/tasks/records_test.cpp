#include <gtest/gtest.h>

#include <array>
#include <stillfair/stillfair.hpp>

#include "base/files.hpp"
#include "data/arrow.hpp"
#include "scratch_folder.hpp"

namespace stillfair {
namespace {

// One batch of 900 rows, as an Arrow stream. Half of each group is selected, and the update turns
// down everyone in group 1.
class Lending {
 public:
  Lending() {
    for (std::size_t row = 0; row < kRows; ++row) {
      values[0][row] = static_cast<std::int8_t>(row % 3 == 0);
      values[1][row] = static_cast<std::int8_t>(row % 2);
      values[2][row] = static_cast<std::int8_t>(row % 2 == 1 && row % 3 != 0);
    }
    for (std::size_t at = 0; at < kNames.size(); ++at) {
      buffers_[at] = {nullptr, values[at].data()};
      fields_[at] = {.format = "c", .name = kNames[at], .release = release};
      columns_[at] = {
          .length = kRows, .n_buffers = 2, .buffers = buffers_[at].data(), .release = release};
    }
  }

  Data data() {
    is_read_ = false;
    ArrowArrayStream stream{
        .get_schema = schema, .get_next = next, .release = release, .private_data = this};
    return arrow_stream(&stream);
  }

  static constexpr std::size_t kRows = 900;
  std::array<std::array<std::int8_t, kRows>, 3> values{};

 private:
  static constexpr std::array kNames{"sex", "old", "new"};

  template <typename Part>
  static void release(Part* part) {
    part->release = nullptr;
  }
  static int schema(ArrowArrayStream* stream, ArrowSchema* out) {
    auto& self = *static_cast<Lending*>(stream->private_data);
    *out = {
        .format = "+s", .n_children = 3, .children = self.field_list_.data(), .release = release};
    return 0;
  }
  static int next(ArrowArrayStream* stream, ArrowArray* out) {
    auto& self = *static_cast<Lending*>(stream->private_data);
    *out = {.length = kRows,
            .n_buffers = 1,
            .n_children = 3,
            .buffers = self.buffers_[0].data(),
            .children = self.column_list_.data(),
            .release = release};
    if (std::exchange(self.is_read_, true)) out->release = nullptr;
    return 0;
  }

  std::array<std::array<const void*, 2>, 3> buffers_{};
  std::array<ArrowSchema, 3> fields_{};
  std::array<ArrowArray, 3> columns_{};
  std::array<ArrowSchema*, 3> field_list_{&fields_[0], &fields_[1], &fields_[2]};
  std::array<ArrowArray*, 3> column_list_{&columns_[0], &columns_[1], &columns_[2]};
  bool is_read_ = false;
};

class Records : public InScratchFolder {
 protected:
  void SetUp() override {
    InScratchFolder::SetUp();
    audit({.data = rows.data(),
           .spec = {.group = {"sex"}, .checks = 2},
           .decision = Source{.column = "old"},
           .save = "audit.json"});
  }
  Request update_saved_as(const char* path) {
    return {.data = rows.data(),
            .updates = {{.column = "new"}},
            .against = "audit.json",
            .save = path,
            .force = true};
  }

  Lending rows;
};

TEST_F(Records, FollowFromTheirRowsAndFromNoOthers) {
  const Json checked = check(update_saved_as("check.json")).json;
  EXPECT_EQ(checked["verdict"].text(), "fail");
  EXPECT_EQ(checked["delta"].number(), 0.025);
  EXPECT_EQ(checked["against"]["left"].number(), 1);
  const auto is_verified = [&](const char* record) {
    return verify(record, {.data = rows.data()}).json["verified"].boolean();
  };
  EXPECT_TRUE(is_verified("audit.json") && is_verified("check.json"));
  rows.values[2][7] ^= 1;
  EXPECT_TRUE(is_verified("audit.json"));
  EXPECT_FALSE(is_verified("check.json"));
}

TEST_F(Records, ReplaceNoInputAndABadPathCostsNoCheck) {
  write_atomically("rows.csv", "kept");
  for (const char* path : {"audit.json", "./audit.ledger.json", "rows.csv", "absent/check.json"}) {
    Request request = update_saved_as(path);
    request.data_files = {"rows.csv"};
    EXPECT_THROW(check(request), InputError) << path;
  }
  EXPECT_FALSE(std::filesystem::exists("audit.ledger.json"));
}

}  // namespace
}  // namespace stillfair

#pragma once

#include "tasks/results/small_groups.hpp"

// Takes figures out of a result's JSON.

namespace stillfair::hiding {

constexpr std::string_view kHidden = "hidden";
using Keys = std::initializer_list<std::string_view>;

// The member to change, which is added if there is none.
Json& at(Json& object, std::string_view key);

// Hides every figure but those `kept`, so that a new member is hidden too.
void blank(Json& object, Keys kept = {});
void hide(Json& object, Keys keys);
void clear(Json& object, Keys keys);

// A group's size is no secret, but its rows under a rate of outcomes are.
void blank_group(Json& row, const Hidden& hidden);

// Of a floor that a hidden group takes part in, only the verdict stays, and the groups of a fail.
void conceal_floor(Json& floor, const Hidden& hidden);

// Of a metric over classes or cut-offs that a hidden group takes part in. Which one stands out
// could tell a person's label or score, and so could any figure of that one. False for another
// metric.
bool conceal_part(Json& metric);
// Visits the JSON and the details of each of a metric's classes.
void for_each_class(Json& metric, Json& details, const std::function<void(Json&, Json&)>& visit);
// Hides each group that is small, or has too few people in some band, and names the second kind.
Texts conceal_calibration(Json& result, const SmallGroups& small);

const Json& measures_in(const Json& details);

}  // namespace stillfair::hiding

#pragma once

#include "counts/amounts.hpp"
#include "stats/bounds/contrast.hpp"
#include "stats/property.hpp"

// The measures that are the mean of a number in each row.

namespace stillfair {

Property mean_of(std::string name, double (*amount)(double output, double truth), bool reads_truth);

// A mean's term in a form that needs no tally, so that it can join those of other rows. Any other
// term stays as it is.
Term detached(const Term& term);

// The values that the measure, or its change, can take in one row.
Span reach_of(const Property& property, const Span& range, double before, double after);

// Of the audited model's known amounts in all rows, with n as the divisor. Exact under `scale` sd,
// and otherwise from the bins.
double standard_deviation(const Tally& tally, const Property& property);

// The same under `scale` sd, which is refused if they hardly vary.
double unit_of(const Tally& tally, const Property& property);

// The share of that unit's square that comes from the rows farthest from the mean, where those have
// the share `farthest` of the weight.
double share_of_variance(const Tally& tally, const Property& property, double farthest);

// The same estimator, with its figures and bounds in that unit.
std::shared_ptr<const Estimator> standardised(std::shared_ptr<const Estimator> estimator,
                                              const Tally& tally, const Property& property);

// As so many times the rows, all like these, would give it. Null unless it is of independent rows'
// means.
std::shared_ptr<const Estimator> with_more_rows(const std::shared_ptr<const Estimator>& estimator,
                                                double times);

// The rows that this update, the audited model or the truth puts outside a range that nobody chose.
double rows_beyond_range(const Tally& tally, std::size_t update);

}  // namespace stillfair

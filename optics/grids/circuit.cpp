// Each port gathers the rays of all rounds so far, so the last round's cones bound those of any.
#include "optics/grids/circuit.hpp"

#include <algorithm>

namespace undula::grids {

Circuit::Circuit(std::vector<Leg> legs, std::vector<Rays> starts, Index count, Pair<double> band,
                 double wavelength)
    : legs_(std::move(legs)), ports_(starts.size()), count_(count) {
  Rectangle halfway;
  for (Index round = 1; round <= rounds_followed(); ++round) {
    go_round(starts, band, wavelength);
    if (round == rounds_followed() / 2) halfway = lit_.positions();
  }
  if (count_ == rounds_followed()) return;
  lit_ = extrapolated(lit_, halfway);
  at_end_ = lit_;
}

Index Circuit::rounds_followed() const {
  constexpr Index most_rounds = 64;
  return std::min(count_, most_rounds);
}

double Circuit::halves_left() const {
  return 2 * static_cast<double>(count_) / static_cast<double>(rounds_followed()) - 2;
}

void Circuit::go_round(std::vector<Rays>& ports, Pair<double> band, double wavelength) {
  cones_.clear();
  for (const Leg& leg : legs_) cones_.emplace_back(leg.way.path, ports[leg.from], band, wavelength);
  for (std::size_t number = 0; number < legs_.size(); ++number) {
    const Cones& cones = cones_[number];
    ports[legs_[number].to].include(cones.at_end());
    at_end_.include(cones.at_end());
    for (const std::size_t stage : legs_[number].way.on_samples) lit_.include(cones.leaving(stage));
  }
}

void Circuit::go_back(std::vector<Wanted>& ports, const Wanted& on_the_way, Backward& all) const {
  const std::vector<Wanted> later = ports;
  for (std::size_t number = 0; number < legs_.size(); ++number) {
    const Leg& leg = legs_[number];
    const Cones& cones = cones_[number];
    const Cones::Backward way =
        cones.backward(later[leg.to].among(cones.at_end()), on_the_way, leg.way.on_samples);
    ports[leg.from].include(way.at_start);
    all.at_start.include(way.at_start);
    for (const std::size_t stage : leg.way.on_samples) all.on_grid.include(way.leaving[stage]);
  }
}

Circuit::Backward Circuit::backward(const Wanted& at_end, const Wanted& on_the_way) const {
  std::vector<Wanted> ports(ports_, at_end);
  Backward all;
  Wanted halfway;
  for (Index round = 1; round <= rounds_followed(); ++round) {
    go_back(ports, on_the_way, all);
    if (round == rounds_followed() / 2) halfway = all.on_grid;
  }
  if (count_ == rounds_followed()) return all;
  Wanted& wanted = all.on_grid;
  wanted.rays = extrapolated(wanted.rays, halfway.rays.positions());
  // The last rounds' light may be wanted from further out than any that was followed.
  wanted.rays.include(at_end.among(lit_).rays);
  for (const Axis axis : transverse_axes)
    wanted.spread[axis] += halves_left() * (wanted.spread[axis] - halfway.spread[axis]);
  return all;
}

Rays Circuit::extrapolated(const Rays& rays, const Rectangle& halfway) const {
  if (rays.is_empty() || halfway.x.is_empty()) return rays;
  Rays wider = rays;
  for (const Axis axis : transverse_axes) {
    const double growth = rays[axis].positions().width() - halfway[axis].width();
    wider[axis] = rays[axis].widened({halves_left() * growth, 0});
  }
  return wider;
}

}  // namespace undula::grids

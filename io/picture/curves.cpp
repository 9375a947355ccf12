// Values along one axis: profiles, and measurements of each plane.
#include <algorithm>
#include <cmath>
#include <utility>

#include "io/names.hpp"
#include "io/picture/shading.hpp"
#include "io/picture/views.hpp"

namespace undula::io::picture {
namespace {

/// The first free one of x, y and z, or else the longer of wavelength and batch.
Axis running_axis(const Selection& selection) {
  for (const Axis axis : {Axis::x, Axis::y, Axis::z}) {
    if (selection.is_free(axis)) return axis;
  }
  const auto length = [&](Axis axis) {
    return selection.is_free(axis) ? selection.shape()[axis] : 1;
  };
  return length(Axis::wavelength) > 1 && length(Axis::wavelength) >= length(Axis::batch)
             ? Axis::wavelength
             : Axis::batch;
}

/// The further axes that get a curve for each entry, for as long as there are colours for them.
std::vector<Axis> family_axes(const Selection& selection, Axis running) {
  std::vector<Axis> axes;
  Index count = 1;
  for (const Axis axis : {Axis::polarization, Axis::wavelength, Axis::batch, Axis::z}) {
    const bool adds_up = axis == Axis::polarization && selection.content() == Content::field;
    const Index more = count * selection.shape()[axis];
    if (axis == running || adds_up || !selection.is_free(axis) || more > most_curves) continue;
    axes.push_back(axis);
    count = more;
  }
  return axes;
}

std::vector<Selection> members_of(const Selection& selection, const std::vector<Axis>& axes) {
  std::vector<Selection> members{selection};
  for (const Axis axis : axes) {
    for (const Selection& member : std::exchange(members, {})) {
      std::ranges::copy(member.along(axis), std::back_inserter(members));
    }
  }
  return members;
}

/// In SI units, and in the order of the coordinate.
Curve curve_along(Axis running, const Selection& member) {
  const bool is_in_plane = running == Axis::x || running == Axis::y;
  Sheet plane = is_in_plane ? member.values() : Sheet(0);
  std::vector<std::pair<double, double>> points;
  for (const Selection& point : member.along(running)) {
    if (!is_in_plane) plane = point.values();
    points.emplace_back(point.coordinate(running, point.index(running)),
                        plane.at(point.index(Axis::x), point.index(Axis::y)));
  }
  std::ranges::stable_sort(points, {}, &std::pair<double, double>::first);
  Curve curve{.has_dots = points.size() <= 40};
  for (const auto& [x, y] : points) {
    curve.x.push_back(x);
    curve.y.push_back(std::isfinite(y) ? y : NAN);
  }
  return curve;
}

/// Leaves out of profiles what a picture of the plane would leave out.
void zoom_profiles(std::vector<Curve>& curves, Axis running, const Selection& selection,
                   const Choice& choice) {
  const Index count = selection.shape()[running];
  std::vector<Sheet> lines(
      curves.size(), Sheet(running == Axis::x ? Pair<Index>(count, 1) : Pair<Index>(1, count)));
  for (std::size_t number = 0; number < curves.size(); ++number)
    lines[number].values = curves[number].y;
  const double floor = selection.content() == Content::measure ? 0 : black_below(choice);
  const Stretch kept = viewport_of(largest_of(lines), floor, selection, choice)[running];
  for (Curve& curve : curves) {
    for (std::vector<double>* values : {&curve.x, &curve.y}) {
      *values = {values->begin() + kept.first, values->begin() + kept.first + kept.count};
    }
  }
}

/// Gives the panel scales that hold its curves, and puts the curves on them.
void fit_scales(Panel& panel, const Meaning& along, const Meaning& values, const Choice& choice) {
  std::vector<double> all_x;
  std::vector<double> all_y;
  for (const Curve& curve : panel.curves) {
    all_x.insert(all_x.end(), curve.x.begin(), curve.x.end());
    all_y.insert(all_y.end(), curve.y.begin(), curve.y.end());
  }
  const auto [left, right] = std::ranges::minmax(all_x);
  const double beside = left == right && along.is_whole ? 0.5 : 0.03 * (right - left);
  const Gauge x = linear_gauge(along, left - beside, right + beside);
  const auto [low, high] = range_with_zero(all_y);
  const double above = 0.05 * (high - low);
  const Gauge y = choice.log ? logarithmic_gauge(values, 2 * high, choice.decades + std::log10(2.0))
                             : linear_gauge(values, low - above, high + above);
  for (Curve& curve : panel.curves) {
    for (double& value : curve.x) value = x.place(value);
    for (double& value : curve.y) value = y.place(value);
  }
  panel.x = x.scale;
  panel.y = y.scale;
}

std::string texts_of(const Selection& selection, const std::vector<Axis>& axes) {
  std::vector<std::string> texts;
  texts.reserve(axes.size());
  for (const Axis axis : axes) texts.push_back(selection.text(axis));
  std::erase(texts, "");
  return joined(texts);
}

}  // namespace

Picture curves_view(const Selection& selection, const Choice& choice) {
  const Axis running = running_axis(selection);
  std::vector<Axis> shown = family_axes(selection, running);
  Panel panel{.aspect = 0.65};
  for (const Selection& member : members_of(selection, shown)) {
    Curve curve = curve_along(running, member);
    curve.label = texts_of(member, shown);
    curve.color = curve_color(std::ssize(panel.curves));
    panel.curves.push_back(std::move(curve));
  }
  if (running == Axis::x || running == Axis::y)
    zoom_profiles(panel.curves, running, selection, choice);

  // The title has what all curves share within a plane. A single number is best read as one.
  std::vector<Axis> shared;
  for (const Axis axis : transverse_axes) {
    if (axis != running && selection.shape()[axis] > 1) shared.push_back(axis);
  }
  if (!selection.is_free(Axis::polarization)) shared.push_back(Axis::polarization);
  panel.title = texts_of(selection, shared);
  const Meaning values = selection.values_meaning();
  const bool is_single = !selection.is_free(running);
  if (is_single) {
    for (Curve& curve : panel.curves) {
      curve.label += (curve.label.empty() ? "" : ": ") + value_text(curve.y.front(), values.units);
    }
  }
  fit_scales(panel, selection.meaning(running), values, choice);
  if (is_single) {
    panel.x = {"", panel.x.low, panel.x.high};
    panel.aspect = 4;
  } else {
    shown.push_back(running);
  }
  return {.caption = selection.caption(shown), .panels = {std::move(panel)}};
}

}  // namespace undula::io::picture

#include "io/picture/panels.hpp"

#include <fmt/core.h>

#include <cmath>

#include "io/names.hpp"
#include "io/picture/views.hpp"
#include "undula/error.hpp"

namespace undula::io::picture {
namespace {

constexpr std::array<std::pair<std::string_view, View*>, 10> named_views{{
    {"intensity", intensity_view},
    {"phase", phase_view},
    {"complex", complex_view},
    {"stokes", stokes_view},
    {"ellipses", ellipses_view},
    {"xz", xz_view},
    {"yz", yz_view},
    {"true_color", true_color_view},
    {"values", values_view},
    {"curves", curves_view},
}};

View* suitable_view(const Selection& selection) {
  const Shape& shape = selection.shape();
  if (shape.x > 1 && shape.y > 1) {
    if (selection.content() == Content::field) return intensity_view;
    const bool is_vector =
        selection.content() == Content::stokes && selection.is_free(Axis::polarization);
    return is_vector ? stokes_view : values_view;
  }
  const bool is_stack_of_lines = shape.x * shape.y > 1 && selection.is_free(Axis::z);
  if (!is_stack_of_lines || selection.content() == Content::measure) return curves_view;
  return shape.x > 1 ? xz_view : yz_view;
}

}  // namespace

const std::vector<std::string_view>& view_names() {
  static const Names names = [] {
    Names all;
    for (const auto& [name, view] : named_views) all.push_back(name);
    return all;
  }();
  return names;
}

Picture picture_of(const Subject& subject, const Choice& choice) {
  if (!(choice.decades >= 1 && choice.decades <= 100)) {
    throw InputError(fmt::format("decades is {}, and must be from 1 to 100", choice.decades));
  }
  if (choice.zoom && !(*choice.zoom >= 1 && std::isfinite(*choice.zoom))) {
    throw InputError(fmt::format("zoom is {}, and must be 1 or more", *choice.zoom));
  }
  const Selection selection(subject, choice.at);
  View* view = choice.view.empty()
                   ? suitable_view(selection)
                   : named_views[find_name("view", choice.view, view_names())].second;
  Picture picture = view(selection, choice);
  picture.title = printable(subject.name);
  return picture;
}

}  // namespace undula::io::picture

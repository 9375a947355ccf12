// The panels of `undula plot`, as plain data for Matplotlib.
#include <nanobind/ndarray.h>

#include "io/picture/panels.hpp"
#include "python/module/bindings.hpp"

namespace undula::python {
namespace {

namespace picture = io::picture;

nb::dict scale_to_python(const picture::Scale& scale) {
  nb::list places;
  nb::list texts;
  for (const picture::Tick& tick : scale.ticks) {
    places.append(tick.place);
    texts.append(tick.text);
  }
  nb::dict result;
  result["label"] = scale.label;
  result["ends"] = nb::make_tuple(scale.low, scale.high);
  result["places"] = places;
  result["texts"] = texts;
  return result;
}

/// A copy, as (row, column, colour).
nb::object pixels_to_python(const std::vector<picture::Color>& pixels, std::size_t columns) {
  static_assert(sizeof(picture::Color) == 3);
  const nb::ndarray<nb::numpy, const std::uint8_t> view(pixels.data(),
                                                        {pixels.size() / columns, columns, 3});
  return nb::cast(view, nb::rv_policy::copy);
}

nb::dict panel_to_python(const picture::Panel& panel) {
  nb::list curves;
  for (const picture::Curve& curve : panel.curves) {
    const auto [red, green, blue] = curve.color;
    curves.append(nb::make_tuple(curve.label, nb::make_tuple(red, green, blue), curve.x, curve.y,
                                 curve.has_dots));
  }
  nb::dict result;
  result["title"] = panel.title;
  result["x"] = scale_to_python(panel.x);
  result["y"] = scale_to_python(panel.y);
  result["aspect"] = panel.aspect;
  result["curves"] = curves;
  result["image"] =
      panel.image ? pixels_to_python(panel.image->pixels, panel.image->size.x) : nb::none();
  result["bar"] = panel.bar ? nb::object(nb::make_tuple(scale_to_python(panel.bar->scale),
                                                        pixels_to_python(panel.bar->colors, 1)))
                            : nb::none();
  return result;
}

picture::Choice choice_from(const nb::dict& given) {
  picture::Choice choice;
  take(given, "view", choice.view);
  take(given, "log", choice.log);
  take(given, "decades", choice.decades);
  if (given.contains("zoom")) take(given, "zoom", choice.zoom.emplace());
  for (const Axis axis : all_axes) {
    const std::string key(name_of(axis));
    if (given.contains(key.c_str())) take(given, key.c_str(), choice.at[axis]);
  }
  return choice;
}

nb::tuple picture_of_field(const Field& field, const std::string& name, const std::string& quantity,
                           const nb::dict& given) {
  const ExitDelay delay;  // NumPy releases the GIL while it copies the pixels.
  const picture::Subject subject{field.samples(), field.frame(), name, quantity};
  const picture::Choice choice = choice_from(given);
  const picture::Picture made = without_gil([&] { return picture::picture_of(subject, choice); });
  nb::list panels;
  for (const picture::Panel& panel : made.panels) panels.append(panel_to_python(panel));
  return nb::make_tuple(made.title, made.caption, made.columns, panels);
}

}  // namespace

void bind_pictures(nb::module_& module) { module.def("picture_of", picture_of_field); }

}  // namespace undula::python
